/* The entries of a forecast. A series' quantiles come straight from its marginals; totals and the
 * probabilities of events come from joint sample paths. */
#include <stdlib.h>
#include <string.h>

#include "core/base/memory.h"
#include "core/base/statistics.h"
#include "core/compose/forecast_request.h"
#include "core/compose/outlook.h"
#include "core/compose/path_summary.h"
#include "core/evaluate/paths.h"

/* Paths behind a total or a probability: as many as this many draws allow, within these bounds. */
#define PATH_DRAWS 15000000
#define MOST_PATHS 4000
#define LEAST_PATHS 200
#define MOST_ENTRY_DRAWS 1000000
/* The share of absent rows above which a total depends on what they mean. */
#define MANY_ABSENT 0.1

typedef struct {
    const ForecastRequest *request;
    const ForecastQuery *query;
    const Snapshot *snapshot;
    Panel *panel;
    size_t count;
    Origin *origins;       /* [count] in the order of the entries */
    const Wanted **wanted; /* [count] */
    Outlook outlook;
    double *level_scores; /* [level_count] */
    Marginal *marginals;  /* [steps] of the series at hand */
    double *actuals;      /* [history] of the series at hand */
    PathSampler *sampler; /* NULL if no paths are needed */
    size_t path_count;
    double *paths; /* [steps][path_count] of the entry at hand */
} Assembly;

static void assembly_clear(Assembly *assembly)
{
    outlook_clear(&assembly->outlook);
    path_sampler_free(assembly->sampler);
    panel_free(assembly->panel);
    g_free(assembly->origins);
    g_free(assembly->wanted);
    g_free(assembly->level_scores);
    g_free(assembly->marginals);
    g_free(assembly->actuals);
    g_free(assembly->paths);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Assembly, assembly_clear)

static bool asks_event(const ForecastQuery *query)
{
    return !isnan(query->above) || !isnan(query->below);
}

static int64_t origin_index(const ForecastRequest *request, const Track *track)
{
    if (!request->aligned)
        return track_end(track) - 1;
    /* The series of a total share an index even where their labels differ, as Mondays and Thursdays do. */
    if (request->query->sum & (SUM_ITEMS | SUM_FIELDS))
        return request->start;
    /* A point that came a moment early is seen although its label is not. */
    return MAX(layout_last_step(&track->grid, request->until), track_end(track) - 1);
}

/* A series that was deleted since the catalog was read, or has no full step yet, is passed over. */
static bool find_origins(Assembly *assembly, GError **error)
{
    const ForecastRequest *request = assembly->request;
    assembly->origins = TRY_NEW(Origin, request->wanted_count, error);
    assembly->wanted = TRY_NEW(const Wanted *, request->wanted_count, error);
    if (!assembly->origins || !assembly->wanted)
        return false;
    int64_t issued = forecast_issue_time(request);
    for (const Wanted *wanted = request->wanted; wanted < request->wanted + request->wanted_count; wanted++) {
        const PanelItem *item = panel_item(assembly->panel, wanted->entry->item);
        const Track *track =
            item ? panel_track(assembly->panel, item - assembly->panel->items, wanted->channel) : NULL;
        if (!track)
            continue;
        assembly->wanted[assembly->count] = wanted;
        assembly->origins[assembly->count++] = (Origin){track, origin_index(request, track), issued};
    }
    return assembly->count > 0 || request->wanted_count == 0 ||
           FAIL(error, ERROR_UNPROCESSABLE, "the points do not yet fill one step of the model's frequency");
}

static bool start_paths(Assembly *assembly, GError **error)
{
    const ForecastQuery *query = assembly->query;
    const Version *version = assembly->request->version;
    size_t steps = assembly->request->steps;
    assembly->path_count = query->samples;
    if (query->sum || asks_event(query)) {
        size_t affordable = MIN(PATH_DRAWS / MAX(assembly->count, 1), MOST_ENTRY_DRAWS) / steps;
        assembly->path_count = MAX(query->samples, CLAMP(affordable, LEAST_PATHS, MOST_PATHS));
    }
    if (assembly->path_count == 0)
        return true;
    assembly->paths = TRY_NEW(double, steps * assembly->path_count, error);
    if (assembly->paths)
        assembly->sampler =
            path_sampler_new(&version->copula, version->seed, assembly->path_count, steps, error);
    return assembly->sampler != NULL;
}

static bool assembly_start(Assembly *assembly, GError **error)
{
    const ForecastRequest *request = assembly->request;
    const ForecastQuery *query = assembly->query;
    assembly->panel = version_lay_out(request->version, assembly->snapshot, request->until, error);
    if (!assembly->panel || !find_origins(assembly, error) ||
        !outlook_start(&assembly->outlook, request->version, assembly->panel, assembly->origins,
                       assembly->count, NULL, error))
        return false;
    assembly->level_scores = TRY_NEW(double, query->level_count, error);
    assembly->marginals = TRY_NEW(Marginal, request->steps, error);
    assembly->actuals = TRY_NEW(double, query->history, error);
    if (!assembly->level_scores || !assembly->marginals || !assembly->actuals)
        return false;
    for (size_t level = 0; level < query->level_count; level++)
        assembly->level_scores[level] = normal_score(query->levels[level]);
    return start_paths(assembly, error);
}

/* Leaving out absent rows that were really zeros would inflate a total without a sign of it. */
static bool check_absent_rows(const Assembly *assembly, GError **error)
{
    const Version *version = assembly->request->version;
    if (!assembly->query->sum || version->absent_is_stated)
        return true;
    double steps = 0, absent = 0;
    for (size_t o = 0; o < assembly->count; o++) {
        const Track *track = assembly->origins[o].track;
        size_t recent = MIN(track->length, calibration_lookback(&version->main.calibration));
        for (size_t k = track->length - recent; k < track->length; k++)
            absent += isnan(track->values[k]) != 0;
        steps += (double)recent;
    }
    return absent <= MANY_ABSENT * steps || FAIL(error, ERROR_UNPROCESSABLE,
                                                 "%.0f%% of the recent steps have no row, so a total depends "
                                                 "on what that means; set absent to zero "
                                                 "or missing in the model's spec",
                                                 100 * absent / steps);
}

/* Names the entry after its first series, and makes room for its numbers. */
static bool entry_start(ForecastEntry *entry, const Assembly *assembly, size_t first, size_t end,
                        GError **error)
{
    const ForecastQuery *query = assembly->query;
    const Origin *origin = &assembly->origins[first];
    size_t steps = entry->steps = query->sum & SUM_TIME ? 1 : assembly->request->steps;
    entry->item = query->sum & SUM_ITEMS ? NULL : g_strdup(assembly->wanted[first]->entry->item);
    entry->field = query->sum & SUM_FIELDS ? NULL : g_strdup(assembly->wanted[first]->entry->field);
    for (size_t o = first; o < end; o++) {
        size_t known = (size_t)(origin->index + 1 - assembly->origins[o].track->first);
        entry->history_count = MAX(entry->history_count, MIN(query->history, known));
    }
    entry->times = TRY_NEW(int64_t, steps, error);
    entry->mean = TRY_NEW(double, steps, error);
    entry->quantiles = TRY_NEW(double, (query->level_count * steps), error);
    entry->history_times = TRY_NEW(int64_t, entry->history_count, error);
    entry->history_values = TRY_NEW(double, entry->history_count, error);
    entry->samples = query->samples ? TRY_NEW(double, (query->samples * steps), error) : NULL;
    if (!entry->times || !entry->mean || !entry->quantiles || !entry->history_times ||
        !entry->history_values || (query->samples && !entry->samples))
        return false;

    const Grid *grid = end - first > 1 ? &assembly->panel->layout->grid : &origin->track->grid;
    for (size_t step = 0; step < steps; step++)
        entry->times[step] =
            grid_time(grid, origin->index + (int64_t)(assembly->request->steps - steps + step + 1));
    for (size_t k = 0; k < entry->history_count; k++) {
        entry->history_times[k] = grid_time(grid, origin->index - (int64_t)(entry->history_count - 1 - k));
        entry->history_values[k] = NAN;
    }
    int64_t last = origin->index + (int64_t)assembly->request->steps;
    return grid_time(grid, last + 1) > grid_time(grid, last) ||
           FAIL(error, ERROR_UNPROCESSABLE,
                "the forecast would run past the year 9999; ask for a shorter horizon");
}

/* A total's history adds up the values that are there. */
static void add_history(ForecastEntry *entry, const Assembly *assembly, const Origin *origin)
{
    origin_history(assembly->panel, origin, origin->track->channel, entry->history_count, assembly->actuals);
    for (size_t k = 0; k < entry->history_count; k++) {
        double *total = &entry->history_values[k], value = assembly->actuals[k];
        *total = isnan(*total) ? value : *total + (isnan(value) ? 0 : value);
    }
}

static bool series_has_ended(const Assembly *assembly, const CatalogEntry *entry)
{
    const ForecastRequest *request = assembly->request;
    if (!assembly->query->has_as_of)
        return forecast_has_ended(request->version, entry->first, entry->last, entry->count, request->until);
    const Series *seen = snapshot_find(assembly->snapshot, entry->item, entry->field);
    return forecast_has_ended(request->version, seen->times[0], seen->times[seen->count - 1], seen->count,
                              request->until);
}

/* A total is not known yet at the steps that one of its series has still to report. */
static void blank_awaited_history(ForecastEntry *entry, const Assembly *assembly, size_t position)
{
    const Origin *origin = &assembly->origins[position];
    int64_t awaited = MIN(origin->index + 1 - track_end(origin->track), (int64_t)entry->history_count);
    if (awaited > 0 && !series_has_ended(assembly, assembly->wanted[position]->entry))
        for (size_t k = entry->history_count - (size_t)awaited; k < entry->history_count; k++)
            entry->history_values[k] = NAN;
}

static void add_series(ForecastEntry *entry, Assembly *assembly, size_t position)
{
    const ForecastQuery *query = assembly->query;
    const Origin *origin = &assembly->origins[position];
    size_t steps = assembly->request->steps;
    Bounds bounds = outlook_marginals(&assembly->outlook, position, steps, assembly->marginals);
    for (size_t step = 0; step < steps; step++) {
        const Marginal *marginal = &assembly->marginals[step];
        entry->mean[MIN(step, entry->steps - 1)] += marginal_mean(marginal);
        for (size_t level = 0; level < query->level_count && !query->sum; level++)
            entry->quantiles[level * steps + step] =
                marginal_quantile(marginal, bounds, assembly->level_scores[level]);
    }
    if (assembly->sampler)
        path_sampler_add(assembly->sampler, assembly->panel, origin->track, assembly->marginals, bounds,
                         assembly->paths);
    add_history(entry, assembly, origin);
    if (assembly->outlook.fell_back[position])
        entry->fallback = assembly->request->version->fallback.model.kind->name;
    if (entry->item && entry->field)
        entry->ended = series_has_ended(assembly, assembly->wanted[position]->entry);
}

static bool fill_entry(ForecastEntry *entry, Assembly *assembly, size_t first, size_t end, GError **error)
{
    const ForecastQuery *query = assembly->query;
    size_t count = assembly->path_count, cells = assembly->request->steps * count;
    if (!entry_start(entry, assembly, first, end, error))
        return false;
    if (assembly->paths)
        memset(assembly->paths, 0, cells * sizeof *assembly->paths);
    for (size_t o = first; o < end; o++)
        add_series(entry, assembly, o);
    for (size_t o = first; o < end; o++)
        blank_awaited_history(entry, assembly, o);
    if (!assembly->paths)
        return true;

    for (size_t row = count; row < cells && (query->sum & SUM_TIME); row += count)
        for (size_t k = 0; k < count; k++)
            assembly->paths[k] += assembly->paths[row + k];
    summarise_samples(entry, query, assembly->paths, count);
    if (asks_event(query) && !summarise_event(entry, query, assembly->paths, count, error))
        return false;
    if (query->sum)
        summarise_quantiles(entry, query, assembly->paths, count);
    return true;
}

Forecast *forecast_compute(const ForecastRequest *request, const Snapshot *snapshot, GError **error)
{
    g_auto(Assembly) assembly = {request, request->query, .snapshot = snapshot};
    g_autoptr(Forecast) forecast = g_new0(Forecast, 1);
    forecast->timeline = request->timeline;
    forecast->more = request->more;
    period_format(request->version->layout.grid.period, forecast->frequency);
    if (!assembly_start(&assembly, error) || !check_absent_rows(&assembly, error) ||
        !(forecast->entries = TRY_NEW(ForecastEntry, assembly.count, error)))
        return NULL;
    for (size_t first = 0, end = 0; first < assembly.count; first = end) {
        while (end < assembly.count && assembly.wanted[end]->group == assembly.wanted[first]->group)
            end++;
        if (!fill_entry(&forecast->entries[forecast->count++], &assembly, first, end, error))
            return NULL;
    }
    return g_steal_pointer(&forecast);
}

void forecast_free(Forecast *forecast)
{
    if (!forecast)
        return;
    for (size_t e = 0; e < forecast->count; e++) {
        ForecastEntry *entry = &forecast->entries[e];
        void *owned[] = {entry->item,          entry->field,          entry->times,
                         entry->mean,          entry->quantiles,      entry->samples,
                         entry->probability,   entry->probability_by, entry->history_times,
                         entry->history_values};
        for (size_t k = 0; k < G_N_ELEMENTS(owned); k++)
            g_free(owned[k]);
    }
    g_free(forecast->entries);
    g_free(forecast);
}
