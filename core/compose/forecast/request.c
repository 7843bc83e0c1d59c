/* From a query to the page of series that it covers, and where they start. */
#include "core/compose/forecast/request.h"

#include "core/compose/forecast/checks.h"
#include "core/compose/forecast/choice.h"
#include "core/compose/forecast/newcomers.h"
#include "core/compose/spec/resolve.h"

/* As far ahead as a feed's times may be. */
#define CLOCK_SKEW G_TIME_SPAN_HOUR
#define USUAL_GAPS 10

const char *const *forecast_targets(const Version *version)
{
    return (const char *const *)version->targets;
}

bool forecast_reads_documents(const Version *version)
{
    return version->reads_documents;
}

bool forecast_has_ended(const Version *version, int64_t first, int64_t last, size_t count, int64_t newest)
{
    const Grid *grid = &version->layout.grid;
    double step = grid_step_length(grid), behind = (double)(newest - last);
    if (grid_skips(grid))
        behind = (double)(grid_index(grid, newest) - grid_index(grid, last)) * step;
    double gap = count > 1 ? (double)(last - first) / (double)(count - 1) : step;
    return behind > (double)version->horizon * step && behind > USUAL_GAPS * gap;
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
    request->shares_index = forecast_totals_series(query);
    request->aligned = query->has_as_of || request->shares_index;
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

/* One sender whose clock is ahead must not end the series of all the others. */
static int64_t present_time(const Timeline *timeline, int64_t newest, const ForecastQuery *query)
{
    if (query->has_as_of)
        return query->as_of;
    bool is_skew = !timeline->counts_steps && newest > query->now && newest <= query->now + CLOCK_SKEW;
    return is_skew ? query->now : newest;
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
                                 .present = present_time(&grid->timeline, newest, query),
                                 .selection = g_new0(Selection, 1)};
    if (!resolve_steps(query->horizon, grid, "horizon", version->horizon, &request->steps, error))
        return NULL;
    request->steps = request->steps ? request->steps : version->horizon;
    request->timeline = catalog->timeline;

    g_autoptr(GHashTable) channels = layout_index_channels(&version->layout);
    if (!forecast_choose_series(request, catalog, channels, error))
        return NULL;
    align(request);

    if ((!query->imputes && !take_page(request, error)) || !newcomers_find_peers(request, catalog, error) ||
        !forecast_select_ranges(request, catalog, channels, error))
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
    g_free(request->blanks);
    g_free(request->newcomers);
    g_free(request->peers);
    g_free(request);
}
