#include "core/compose/forecast_scope.h"

#include "core/base/memory.h"
#include "core/series/overlay.h"

static int64_t origin_index(const ForecastRequest *request, const Track *track)
{
    if (!request->aligned)
        return track_end(track) - 1;
    if (request->version->layout.irregular)
        return grid_index(&track->grid, request->start_time);
    /* The series of a total share an index even where their labels differ, as Mondays and Thursdays do. */
    if (request->shares_index)
        return request->start;
    /* A point that came a moment early is seen although its label is not. */
    return MAX(layout_last_step(&track->grid, request->until), track_end(track) - 1);
}

const Grid *scope_grid(const Scope *scope, size_t position)
{
    size_t group = scope->wanted[position]->group;
    bool shares_entry = (position > 0 && scope->wanted[position - 1]->group == group) ||
                        (position + 1 < scope->count && scope->wanted[position + 1]->group == group);
    return shares_entry ? &scope->panel->layout->grid : &scope->origins[position].track->grid;
}

int64_t scope_time(const Scope *scope, size_t position, int64_t place)
{
    return scope->panel->layout->irregular ? place : grid_time(scope_grid(scope, position), place);
}

int64_t scope_start_time(const Scope *scope, size_t position)
{
    const Series *series = scope->origins[position].track->series;
    return scope->request->aligned ? scope->request->start_time : series->times[series->count - 1];
}

bool scope_has_ended(const Scope *scope, size_t position)
{
    const ForecastRequest *request = scope->request;
    const CatalogEntry *entry = scope->wanted[position]->entry;
    if (!request->query->has_as_of)
        return forecast_has_ended(request->version, entry->first, entry->last, entry->count, request->until);
    const Series *seen = scope->origins[position].track->series;
    return forecast_has_ended(request->version, seen->times[0], seen->times[seen->count - 1], seen->count,
                              request->until);
}

static bool is_observed(const Scope *scope, size_t position, int64_t place)
{
    const Track *track = scope->origins[position].track;
    const Layout *layout = scope->panel->layout;
    if (layout->irregular) {
        size_t seen = times_count_until(track->series->times, track->series->count, place);
        return seen > 0 && track->series->times[seen - 1] == place;
    }
    if (place >= track_end(track))
        return false;
    /* The track may begin after a run of zeros that was too long to be read across. */
    if (layout->absent_is_zero)
        return place >= grid_index(&track->grid, scope->wanted[position]->entry->first);
    return place >= track->first && !isnan(track->values[place - track->first]);
}

static size_t add_place(int64_t *out, size_t count, int64_t place)
{
    if (out)
        out[count] = place;
    return count + 1;
}

static size_t places_at(const Scope *scope, size_t position, int64_t *out)
{
    const ForecastQuery *query = scope->request->query;
    const Grid *grid = scope_grid(scope, position);
    size_t count = 0;
    for (size_t k = 0; k < query->at_count; k++) {
        int64_t place = scope->panel->layout->irregular ? query->at[k] : grid_index(grid, query->at[k]);
        /* A time off the grid stays in, for the checks to refuse. */
        bool is_label = scope->panel->layout->irregular || grid_time(grid, place) == query->at[k];
        if (!query->imputes || !is_label || !is_observed(scope, position, place))
            count = add_place(out, count, place);
    }
    return count;
}

/* Stops counting once there are too many. */
static size_t places_unobserved(const Scope *scope, size_t position, int64_t *out)
{
    const ForecastQuery *query = scope->request->query;
    const Track *track = scope->origins[position].track;
    const CatalogEntry *entry = scope->wanted[position]->entry;
    const Grid *grid = &track->grid;
    int64_t first = query->from == TIME_EARLIEST ? grid_index(grid, entry->first)
                                                 : grid_index_until(grid, query->from - 1) + 1;
    int64_t last =
        query->to == TIME_LATEST ? grid_index(grid, entry->last) : grid_index_until(grid, query->to);
    size_t count = 0;
    for (int64_t index = first; index <= last && count <= FORECAST_MAX_TIMES; index++)
        if (!is_observed(scope, position, index))
            count = add_place(out, count, index);
    return count;
}

size_t scope_places(const Scope *scope, size_t position, int64_t *out)
{
    const ForecastRequest *request = scope->request;
    const Layout *layout = scope->panel->layout;
    if (request->query->at_count)
        return places_at(scope, position, out);
    if (request->query->imputes)
        return places_unobserved(scope, position, out);
    if (!layout->irregular)
        return places_after(&scope->origins[position], request->steps, out);
    for (size_t step = 0; out && step < request->steps; step++)
        out[step] = period_add(&layout->grid.timeline, scope_start_time(scope, position), layout->grid.period,
                               (int64_t)step + 1);
    return request->steps;
}

/* Times on a regular grid are picked from the whole forecast, so that both give the same numbers. */
static size_t places_asked(const void *context, size_t position, int64_t *out)
{
    const Scope *scope = context;
    if (scope->request->query->imputes || scope->panel->layout->irregular)
        return scope_places(scope, position, out);
    return places_after(&scope->origins[position], scope->request->steps, out);
}

static int64_t until_asked(const void *context, size_t position G_GNUC_UNUSED)
{
    const Scope *scope = context;
    return scope->until;
}

Asking scope_asking(const Scope *scope, size_t paths)
{
    return (Asking){places_asked, until_asked, scope, paths, scope->request->version->seed};
}

/* Taken over all series that were read, so that it does not depend on which of them are wanted. */
static int64_t newest_place_seen(const Scope *scope)
{
    const Panel *panel = scope->panel;
    if (scope->request->query->imputes)
        return INT64_MAX;
    if (panel->layout->irregular)
        return scope->request->until;
    int64_t newest = INT64_MIN;
    for (const Track *track = panel->tracks; track < panel->tracks + panel->track_count; track++)
        newest = panel_is_target(panel, track) ? MAX(newest, origin_index(scope->request, track)) : newest;
    return newest;
}

/* A series that was deleted since the catalog was read, or has no full step yet, is passed over. */
static bool find_origins(Scope *scope, GError **error)
{
    const ForecastRequest *request = scope->request;
    scope->origins = TRY_NEW(Origin, request->wanted_count, error);
    scope->wanted = TRY_NEW(const Wanted *, request->wanted_count, error);
    if (!scope->origins || !scope->wanted)
        return false;
    const Overlay *overlay = request->query->overlay;
    int64_t issued = forecast_issue_time(request);
    for (const Wanted *wanted = request->wanted; wanted < request->wanted + request->wanted_count; wanted++) {
        const PanelItem *item = panel_item(scope->panel, wanted->entry->item);
        const Track *track =
            item ? panel_track(scope->panel, item - scope->panel->items, wanted->channel) : NULL;
        if (!track && overlay && overlay->mask_count)
            return FAIL(error, ERROR_UNPROCESSABLE,
                        "the mask leaves no point of the field \"%s\" of the item \"%s\" to go on; hide "
                        "fewer of them, or leave it out with item= or field=",
                        wanted->entry->field, wanted->entry->item);
        if (!track)
            continue;
        scope->wanted[scope->count] = wanted;
        scope->origins[scope->count++] = (Origin){track, origin_index(request, track), issued};
    }
    return scope->count > 0 || request->wanted_count == 0 ||
           FAIL(error, ERROR_UNPROCESSABLE, "the points do not yet fill one step of the model's frequency");
}

/* Only the data tells which series have something to impute, so their page is taken here. */
static void take_imputed_page(Scope *scope)
{
    const ForecastQuery *query = scope->request->query;
    size_t kept = 0, skipped = 0;
    for (size_t o = 0; o < scope->count && !scope->more; o++) {
        if (scope_places(scope, o, NULL) == 0 || skipped++ < query->offset)
            continue;
        scope->more = kept == query->limit;
        if (scope->more)
            break;
        Origin origin = scope->origins[o];
        const Track *track = origin.track;
        int64_t from = query->at_count ? query->at[0] : query->from;
        origin.index = CLAMP(grid_index(&track->grid, from) - 1, track->first, track_end(track) - 1);
        scope->wanted[kept] = scope->wanted[o];
        scope->origins[kept++] = origin;
    }
    scope->count = kept;
}

bool scope_start(Scope *scope, const ForecastRequest *request, const Snapshot *snapshot, GError **error)
{
    *scope = (Scope){request, version_lay_out(request->version, snapshot, request->until, error),
                     .more = request->more};
    if (!scope->panel || !find_origins(scope, error))
        return false;
    if (request->query->imputes)
        take_imputed_page(scope);
    scope->until = newest_place_seen(scope);
    for (size_t o = 0; o < scope->count; o++) {
        size_t places = scope_places(scope, o, NULL);
        scope->places += places;
        scope->most_places = MAX(scope->most_places, places);
    }
    return true;
}

void scope_clear(Scope *scope)
{
    panel_free(scope->panel);
    g_free(scope->origins);
    g_free(scope->wanted);
}
