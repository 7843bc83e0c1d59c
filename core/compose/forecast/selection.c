/* What a forecast must read. */
#include "core/base/memory.h"
#include "core/base/text_hash.h"
#include "core/compose/forecast/request.h"
#include "core/series/overlay.h"

/* How far back a series, or all series of an item, are needed. */
typedef struct {
    int64_t from;
    size_t at_least;
} Reach;

typedef struct {
    const ForecastRequest *request;
    const Layout *layout;
    unsigned reads;
    bool whole_items;
    GHashTable *reaches; /* of Reach: by item for a model that reads whole items, otherwise by entry */
    Reach *room;         /* the next unused one */
    Reach widest;
    int64_t earliest; /* the time of the earliest point that any series continues from */
} Needs;

/* Where a range must end to hold `steps` steps after the time `anchor`, or start if they are negative. */
static int64_t reach_out(const Grid *grid, int64_t anchor, int64_t steps)
{
    /* The clocks may skip or repeat an hour on the way. */
    if (grid->on_clock)
        steps += (steps < 0 ? -1 : 1) * (HOUR / grid->period.count);
    /* Two steps more cover a folded cell that is not full at either end. */
    steps += steps < 0 ? -2 : 2;
    return grid_is_uneven(grid) ? grid_time(grid, grid_index(grid, anchor) + steps)
                                : period_add(&grid->timeline, anchor, grid->period, steps);
}

/* How many steps should hold that many points of this series. */
static int64_t steps_holding(const Layout *layout, const CatalogEntry *entry, size_t points)
{
    if (!layout->irregular || entry->count < 2)
        return (int64_t)points;
    double gap = (double)(entry->last - entry->first) / (double)(entry->count - 1);
    return (int64_t)fmin(2 * (double)points * fmax(gap / period_length(layout->grid.period), 1), 1e9);
}

static const void *key_of(const Needs *needs, const CatalogEntry *entry)
{
    return needs->whole_items ? (const void *)entry->item : entry;
}

static Reach wider(Reach a, Reach b)
{
    return (Reach){MIN(a.from, b.from), MAX(a.at_least, b.at_least)};
}

static void need(Needs *needs, const CatalogEntry *entry, size_t span, int64_t no_later_than)
{
    int64_t newest = MIN(entry->last, needs->request->until);
    Reach reach = {MIN(reach_out(&needs->layout->grid, newest, -(int64_t)span), no_later_than), span};
    Reach *known = g_hash_table_lookup(needs->reaches, key_of(needs, entry));
    if (!known) {
        known = needs->room++;
        *known = reach;
        g_hash_table_insert(needs->reaches, (void *)key_of(needs, entry), known);
    }
    *known = wider(*known, reach);
    needs->widest = wider(needs->widest, reach);
    needs->earliest = MIN(needs->earliest, newest);
}

/* The same whichever series of a cohort are wanted. A series that trails by up to a horizon finds the others
 * beside it.
 */
static void need_all_series(Needs *needs, const Catalog *catalog, GHashTable *channels, const bool *skipped)
{
    const Version *version = needs->request->version;
    int64_t common = reach_out(&needs->layout->grid, needs->request->until,
                               -(int64_t)(model_lookback(&version->main.model) + version->horizon));
    for (const CatalogEntry *entry = catalog->entries; entry < catalog->entries + catalog->count; entry++)
        if (!skipped[entry - catalog->entries] &&
            layout_channel(channels, entry->field) < needs->layout->target_count)
            need(needs, entry, version_lookback(version), common);
}

/* How many steps the series' gaps can come to, as far as a track can hold them. */
static int64_t steps_missing(const Needs *needs, const CatalogEntry *entry)
{
    const Overlay *overlay = needs->request->query->overlay;
    const Grid *grid = &needs->layout->grid;
    double span = (double)(entry->last - entry->first);
    /* The count tells nothing of a mask, nor of where uneven points crowd. */
    if (!needs->layout->irregular && !(overlay && overlay->mask_count))
        span -=
            (double)(entry->count - 1) * (grid->folds ? period_length(grid->native) : grid_step_length(grid));
    return (int64_t)CLAMP(ceil(span / grid_step_length(grid)), 0, (double)track_longest(0) / 2);
}

/* The range to impute, and a lookback of points on either side of it, across any gap. */
static void surround(const Needs *needs, const CatalogEntry *entry, SeriesRange *range)
{
    const ForecastQuery *query = needs->request->query;
    const Grid *grid = &needs->layout->grid;
    int64_t steps = steps_holding(needs->layout, entry, range->at_least) + steps_missing(needs, entry);
    int64_t from = query->at_count ? query->at[0] : query->from;
    int64_t to = query->at_count ? query->at[query->at_count - 1] : query->to;
    range->from = reach_out(grid, CLAMP(from, entry->first, entry->last), -steps);
    /* Where absent rows are zeros, so would be all that is left unread. */
    range->to = needs->layout->absent_is_zero ? TIME_LATEST
                                              : reach_out(grid, CLAMP(to, entry->first, entry->last), steps);
}

static SeriesRange range_of(const Needs *needs, const CatalogEntry *entry, size_t channel, Reach reach)
{
    const ForecastRequest *request = needs->request;
    const ForecastQuery *query = request->query;
    bool known = (needs->reads & USES_KNOWN_COVARIATES) && layout_is_known(needs->layout, channel);
    SeriesRange range = {entry->item, entry->field, reach.from, TIME_LATEST, reach.at_least};
    if (query->imputes)
        surround(needs, entry, &range);
    else if (known)
        range.to = reach_out(&needs->layout->grid, request->until,
                             steps_holding(needs->layout, entry, request->version->horizon));
    /* The first rate needs the reading before it. */
    if (layout_is_rate(needs->layout, channel)) {
        range.from = reach_out(&needs->layout->grid, range.from, -1);
        range.at_least++;
    }
    if (query->has_as_of && !known) {
        range.to = MIN(range.to, query->as_of);
        range.from = MIN(range.from, range.to);
    }
    return range;
}

/* A live forecast admits documents up to now, but if its newest point is old, most of those are about times
 * that it does not reach. */
static void select_documents(const Needs *needs, Selection *selection)
{
    const ForecastRequest *request = needs->request;
    const Grid *grid = &needs->layout->grid;
    int64_t lookback = (int64_t)model_lookback(&request->version->main.model);
    int64_t issued = layout_issue_time(needs->layout, grid, layout_last_step(grid, request->until));
    selection->documents = selection->has_documents_end = true;
    selection->documents_from = reach_out(grid, needs->earliest, -lookback);
    selection->documents_to = forecast_issue_time(request);
    selection->documents_end =
        reach_out(grid, MAX(request->until, issued), (int64_t)request->version->horizon + lookback);
}

bool forecast_select_ranges(ForecastRequest *request, const Catalog *catalog, GHashTable *channels,
                            GError **error)
{
    const Version *version = request->version;
    Selection *selection = request->selection;
    g_autofree Reach *room = TRY_NEW(Reach, catalog->count + request->newcomer_count, error);
    selection->ranges = TRY_NEW(SeriesRange, catalog->count, error);
    g_autofree bool *skipped = TRY_NEW(bool, catalog->count, error);
    if (!room || !selection->ranges || !skipped)
        return false;

    unsigned reads = model_reads(&version->main.model);
    bool whole_items = reads & (USES_PAST_COVARIATES | USES_KNOWN_COVARIATES);
    g_autoptr(GHashTable) reaches =
        whole_items ? g_hash_table_new(string_hash, g_str_equal) : g_hash_table_new(NULL, NULL);
    Needs needs = {request, &version->layout, reads,         whole_items, reaches,
                   room,    {TIME_LATEST, 0}, request->until};
    size_t span = MAX(version_lookback(version), request->query->history);
    for (size_t w = 0; w < request->wanted_count; w++)
        need(&needs, request->wanted[w].entry, span, TIME_LATEST);
    for (size_t p = 0; p < request->peer_count; p++)
        need(&needs, request->peers[p].entry, version_lookback(version), TIME_LATEST);
    for (size_t n = 0; n < request->newcomer_count; n++)
        need(&needs, request->newcomers[n].wanted.entry, 1, TIME_LATEST);
    if (reads & USES_ALL_SERIES) {
        int64_t settled = reach_out(&version->layout.grid, request->until, -1);
        if (!forecast_skip_cohorts(request, catalog, channels, settled, skipped, error))
            return false;
        need_all_series(&needs, catalog, channels, skipped);
    }

    for (const CatalogEntry *entry = catalog->entries; entry < catalog->entries + catalog->count; entry++) {
        if (skipped[entry - catalog->entries])
            continue;
        size_t channel = layout_channel(channels, entry->field);
        bool is_shared = whole_items && !*entry->item && channel >= version->layout.target_count;
        const Reach *reach = is_shared ? &needs.widest : g_hash_table_lookup(reaches, key_of(&needs, entry));
        if (reach && channel != SIZE_MAX && request->wanted_count + request->peer_count > 0)
            selection->ranges[selection->count++] = range_of(&needs, entry, channel, *reach);
    }
    selection->attributes = model_reads(&version->main.model) & USES_ATTRIBUTES;
    selection->attribute_items =
        (reads & USES_ALL_SERIES) || request->peer_count ? NULL : request->query->items;
    if (version->reads_documents && selection->count > 0)
        select_documents(&needs, selection);
    return true;
}
