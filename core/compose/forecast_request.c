/* Which series a forecast covers. */
#include "core/compose/forecast_request.h"

#include <stdlib.h>
#include <string.h>

#include "core/base/memory.h"
#include "core/compose/forecast_checks.h"
#include "core/compose/resolve.h"

#define USUAL_GAPS 10

const char *const *forecast_targets(const Version *version)
{
    return (const char *const *)version->targets;
}

bool forecast_reads_documents(const Version *version)
{
    return version->reads_documents;
}

bool forecast_reads_all_series(const Version *version)
{
    return model_reads(&version->main.model) & USES_ALL_SERIES;
}

bool forecast_has_ended(const Version *version, int64_t first, int64_t last, size_t count, int64_t newest)
{
    double step = period_length(version->layout.grid.period), behind = (double)(newest - last);
    double gap = count > 1 ? (double)(last - first) / (double)(count - 1) : step;
    return behind > (double)version->horizon * step && behind > USUAL_GAPS * gap;
}

/* A set of the names, in which each that is met gets a value. NULL for no filter. */
static GHashTable *filter_new(const char *const *names)
{
    GHashTable *filter = names ? g_hash_table_new(g_str_hash, g_str_equal) : NULL;
    for (; names && *names; names++)
        g_hash_table_insert(filter, (char *)*names, NULL);
    return filter;
}

static bool filter_admits(GHashTable *filter, char *name)
{
    if (!filter || !g_hash_table_contains(filter, name))
        return !filter;
    g_hash_table_insert(filter, name, name);
    return true;
}

static bool filter_check(GHashTable *filter, const char *const *names, const char *what, GError **error)
{
    for (; names && *names; names++)
        if (!g_hash_table_lookup(filter, *names))
            return FAIL(error, ERROR_NOT_FOUND, "the model has no target series with the %s \"%s\"", what,
                        *names);
    return true;
}

static bool choose_series(ForecastRequest *request, const Catalog *catalog, GHashTable *channels,
                          GError **error)
{
    const ForecastQuery *query = request->query;
    g_autoptr(GHashTable) items = filter_new(query->items), fields = filter_new(query->fields);
    size_t matched = 0;
    for (const CatalogEntry *entry = catalog->entries; entry < catalog->entries + catalog->count; entry++) {
        size_t channel = layout_channel(channels, entry->field);
        if (channel >= request->version->layout.target_count || !filter_admits(items, entry->item) ||
            !filter_admits(fields, entry->field))
            continue;
        matched++;
        bool left_out = query->has_as_of ? entry->first > query->as_of
                                         : forecast_totals_series(query) &&
                                               forecast_has_ended(request->version, entry->first, entry->last,
                                                                  entry->count, request->until);
        if (!left_out)
            request->wanted[request->wanted_count++] = (Wanted){entry, channel, 0};
    }
    if (!filter_check(items, query->items, "item", error) ||
        !filter_check(fields, query->fields, "field", error))
        return false;
    if (request->wanted_count > 0)
        return true;
    return FAIL(error, ERROR_UNPROCESSABLE, "there is nothing to forecast: %s",
                !matched           ? "the dataset no longer has points of the model's targets"
                : query->has_as_of ? "as_of is before the first point"
                                   : "every series of this total has ended; give as_of");
}

static int compare_by_channel(const void *left, const void *right)
{
    const Wanted *a = left, *b = right;
    if (a->channel != b->channel)
        return a->channel < b->channel ? -1 : 1;
    return (a->entry > b->entry) - (a->entry < b->entry);
}

static bool share_entry(const Wanted *a, const Wanted *b, unsigned sum)
{
    return ((sum & SUM_ITEMS) || strcmp(a->entry->item, b->entry->item) == 0) &&
           ((sum & SUM_FIELDS) || a->channel == b->channel);
}

static void number_groups(ForecastRequest *request)
{
    const ForecastQuery *query = request->query;
    Wanted *wanted = request->wanted;
    if (query->sum & SUM_ITEMS)
        qsort(wanted, request->wanted_count, sizeof *wanted, compare_by_channel);
    for (size_t w = 1; w < request->wanted_count; w++)
        wanted[w].group = wanted[w - 1].group + !share_entry(&wanted[w - 1], &wanted[w], query->sum);
}

/* Keeps the groups of the page, unless their reply would be too large. */
static bool take_page(ForecastRequest *request, GError **error)
{
    const ForecastQuery *query = request->query;
    Wanted *wanted = request->wanted;
    size_t kept = 0;
    for (size_t w = 0; w < request->wanted_count; w++) {
        if (wanted[w].group < query->offset)
            continue;
        request->more = wanted[w].group - query->offset >= query->limit;
        if (!request->more)
            wanted[kept++] = wanted[w];
    }
    request->wanted_count = kept;
    size_t entries = kept ? wanted[kept - 1].group - wanted[0].group + 1 : 0;
    size_t places = query->at_count ? query->at_count : request->steps;
    return forecast_check_size(query, entries, entries * (query->sum & SUM_TIME ? 1 : places),
                               MAX(places, request->steps), error);
}

int64_t forecast_issue_time(const ForecastRequest *request)
{
    const Layout *layout = &request->version->layout;
    const ForecastQuery *query = request->query;
    if (!query->has_as_of)
        return layout->grid.timeline.counts_steps ? TIME_LATEST : query->now;
    return MAX(query->as_of,
               layout_issue_time(layout, &layout->grid, layout_last_step(&layout->grid, query->as_of)));
}

/* A total continues from the newest of its own series. */
static void align(ForecastRequest *request)
{
    const ForecastQuery *query = request->query;
    request->aligned = query->has_as_of || forecast_totals_series(query);
    const Layout *layout = &request->version->layout;
    request->start = layout_last_step(&layout->grid, request->until);
    request->start_time = request->until;
    if (query->has_as_of || layout->absent_is_zero)
        return;
    int64_t newest = TIME_EARLIEST;
    for (size_t w = 0; w < request->wanted_count; w++)
        newest = MAX(newest, request->wanted[w].entry->last);
    request->start_time = newest;
    int64_t index = grid_index(&layout->grid, newest);
    request->start = layout->grid.folds ? MIN(index, request->start) : index;
}

ForecastRequest *forecast_select(const Version *version, const Catalog *catalog, int64_t newest,
                                 const ForecastQuery *query, GError **error)
{
    const Grid *grid = &version->layout.grid;
    if (catalog->count > 0 && catalog->timeline.counts_steps != grid->timeline.counts_steps)
        return FAIL_NULL(error, ERROR_CONFLICT,
                         "the dataset's kind of time has changed since this version; train again");
    if (!forecast_check_query(version, query, error))
        return NULL;
    int64_t expected = MAX(version->newest, query->now),
            reach = (int64_t)(period_length(grid->period) * USUAL_GAPS);
    if (!query->has_as_of && !resolve_check_stray(&grid->timeline, newest, expected, reach, error))
        return NULL;
    g_autoptr(ForecastRequest) request = g_new(ForecastRequest, 1);
    *request = (ForecastRequest){version, query, .until = query->has_as_of ? query->as_of : newest,
                                 .selection = g_new0(Selection, 1)};
    if (!resolve_steps(query->horizon, &grid->timeline, grid->period, "horizon", version->horizon,
                       &request->steps, error))
        return NULL;
    request->steps = request->steps ? request->steps : version->horizon;
    request->timeline = catalog->timeline;

    g_autoptr(GHashTable) channels = layout_index_channels(&version->layout);
    request->wanted = TRY_NEW(Wanted, catalog->count, error);
    if (!request->wanted || !choose_series(request, catalog, channels, error))
        return NULL;
    align(request);
    number_groups(request);
    if ((!query->imputes && !take_page(request, error)) || !forecast_select_ranges(request, catalog, channels, error))
        return NULL;
    return g_steal_pointer(&request);
}

const Selection *forecast_selection(const ForecastRequest *request)
{
    return request->selection;
}

void forecast_request_free(ForecastRequest *request)
{
    if (!request)
        return;
    selection_free(request->selection);
    g_free(request->wanted);
    g_free(request);
}
