#include "core/compose/forecast/scope.h"

#include "core/base/account.h"
#include "core/base/memory.h"
#include "core/features/document_notes.h"
#include "core/series/local_clock.h"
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

int64_t scope_origin_step(const Scope *scope, size_t position)
{
    const Origin *origin = &scope->origins[position];
    const Grid *grid = scope_grid(scope, position);
    int64_t last = local_clock_step(grid, origin->index + 1) - 1;
    int64_t first = MIN(local_clock_step(grid, origin->index), last);
    if (first == last)
        return last;
    /* The cell lasts while the clocks repeat an hour, and the data may end anywhere in it. */
    Grid steps = local_clock_steps(grid);
    bool is_cut = scope->request->query->has_as_of || scope->panel->layout->absent_is_zero;
    int64_t seen = is_cut ? scope->request->until : scope_start_time(scope, position);
    int64_t step = is_cut || grid->folds ? layout_last_step(&steps, seen) : grid_index(&steps, seen);
    return CLAMP(step, first, last);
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
        return forecast_has_ended(request->version, entry->first, entry->last, entry->count,
                                  request->present);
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

/* Counts the times of a series, and keeps what it has room for. */
typedef struct {
    int64_t *places, *times; /* either may be NULL */
    bool distinct;           /* a place that stands for several times is listed once */
    size_t count;
    int64_t last_place;
} Listing;

static void listing_add(Listing *listing, int64_t place, int64_t time)
{
    if (listing->distinct && listing->count > 0 && place == listing->last_place)
        return;
    if (listing->places)
        listing->places[listing->count] = place;
    if (listing->times)
        listing->times[listing->count] = time;
    listing->last_place = place;
    listing->count++;
}

static void list_at(const Scope *scope, size_t position, Listing *listing)
{
    const ForecastQuery *query = scope->request->query;
    const Grid *grid = scope_grid(scope, position);
    Grid steps = local_clock_steps(grid);
    bool irregular = scope->panel->layout->irregular;
    for (const int64_t *at = query->at; at < query->at + query->at_count; at++) {
        int64_t place = irregular ? *at : grid_index(grid, *at);
        /* A time off the grid stays in, for the checks to refuse. */
        bool is_label = irregular || grid_time(&steps, grid_index(&steps, *at)) == *at;
        if (!query->imputes || !is_label || !is_observed(scope, position, place))
            listing_add(listing, place, *at);
    }
}

/* Stops counting once there are too many. */
static void list_unobserved(const Scope *scope, size_t position, Listing *listing)
{
    const ForecastQuery *query = scope->request->query;
    const CatalogEntry *entry = scope->wanted[position]->entry;
    const Grid *grid = &scope->origins[position].track->grid;
    Grid steps = local_clock_steps(grid);
    int64_t first = query->from == TIME_EARLIEST ? grid_index(&steps, entry->first)
                                                 : grid_index_until(&steps, query->from - 1) + 1;
    int64_t last =
        query->to == TIME_LATEST ? grid_index(&steps, entry->last) : grid_index_until(&steps, query->to);
    for (int64_t step = first; step <= last && listing->count <= FORECAST_MAX_TIMES; step++) {
        int64_t place = local_clock_cell(grid, step);
        if (!is_observed(scope, position, place))
            listing_add(listing, place, listing->times ? grid_time(&steps, step) : 0);
    }
}

static void list_ahead(const Scope *scope, size_t position, Listing *listing)
{
    const Grid *grid = scope_grid(scope, position);
    Grid steps = local_clock_steps(grid);
    int64_t first = scope_origin_step(scope, position) + 1;
    for (int64_t step = first; step < first + (int64_t)scope->request->steps; step++)
        listing_add(listing, local_clock_cell(grid, step), listing->times ? grid_time(&steps, step) : 0);
}

static void list_irregular(const Scope *scope, size_t position, Listing *listing)
{
    const Grid *grid = &scope->panel->layout->grid;
    for (int64_t step = 1; step <= (int64_t)scope->request->steps; step++) {
        int64_t time = period_add(&grid->timeline, scope_start_time(scope, position), grid->period, step);
        listing_add(listing, time, time);
    }
}

static size_t list(const Scope *scope, size_t position, Listing listing)
{
    const ForecastQuery *query = scope->request->query;
    if (query->at_count)
        list_at(scope, position, &listing);
    else if (query->imputes)
        list_unobserved(scope, position, &listing);
    else if (!listing.places && !listing.times)
        return scope->request->steps;
    else if (scope->panel->layout->irregular)
        list_irregular(scope, position, &listing);
    else
        list_ahead(scope, position, &listing);
    return listing.count;
}

size_t scope_places(const Scope *scope, size_t position, int64_t *out)
{
    return list(scope, position, (Listing){.places = out});
}

size_t scope_times(const Scope *scope, size_t position, int64_t *out)
{
    return list(scope, position, (Listing){.times = out});
}

size_t scope_model_steps(const Scope *scope, size_t position)
{
    int64_t steps = (int64_t)scope->request->steps;
    int64_t last = local_clock_cell(scope_grid(scope, position), scope_origin_step(scope, position) + steps);
    return (size_t)CLAMP(last - scope->origins[position].index, steps,
                         (int64_t)scope->request->version->horizon);
}

/* Times on a regular grid are picked from the whole forecast, so that both give the same numbers. */
static size_t places_asked(const void *context, size_t position, int64_t *out)
{
    const Scope *scope = context;
    if (scope->request->query->imputes || scope->panel->layout->irregular)
        return list(scope, position,
                    (Listing){.places = out, .distinct = scope->panel->layout->grid.on_clock});
    return places_after(&scope->origins[position], scope_model_steps(scope, position), out);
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
    size_t used = account_used();
    *scope = (Scope){request, version_lay_out(request->version, snapshot, request->until, error),
                     .more = request->more};
    scope->charged = account_used() - used;
    if (!scope->panel || !find_origins(scope, error))
        return false;
    scope->panel->notes = document_notes_new(scope->panel);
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
    if (scope->panel)
        document_notes_free(scope->panel->notes);
    panel_free(scope->panel);
    account_refund(scope->charged);
    g_free(scope->origins);
    g_free(scope->wanted);
}
