/* The entries of a forecast. A series' quantiles come straight from its marginals; totals and the
 * probabilities of events come from joint sample paths. */
#include <string.h>

#include "core/base/account.h"
#include "core/base/memory.h"
#include "core/base/random.h"
#include "core/base/statistics.h"
#include "core/compose/forecast/checks.h"
#include "core/compose/forecast/history.h"
#include "core/compose/forecast/mixture.h"
#include "core/compose/forecast/path_summary.h"
#include "core/evaluate/paths.h"

/* Paths behind a total or a probability: as many as this many draws allow, within these bounds. */
#define PATH_DRAWS 15000000
#define MOST_PATHS 4000
#define LEAST_PATHS 200
#define MOST_ENTRY_DRAWS 1000000
/* A kind's own draw costs about a nanosecond for each pair of unknowns. This many pairs are affordable. */
#define PATH_PAIRS 2e8
#define MOST_OWN_PATHS 2000
/* A number of a reply: as a double, and as text with room to grow. */
#define BYTES_PER_VALUE 24
/* A step of the outlook: its mean and doubt, and a copy of both in the order that the model takes. */
#define BYTES_PER_STEP (4 * sizeof(double))

typedef struct {
    const ForecastQuery *query;
    const Version *version;
    Scope scope;
    Outlook outlook;
    PeerForecasts peers;
    size_t most_places;   /* of any entry */
    double *level_scores; /* [level_count] */
    size_t place_count;   /* of the entry at hand */
    int64_t *places;      /* [place_count] */
    Marginal *marginals;  /* [place_count] of the series at hand */
    size_t path_count;    /* 0 if no paths are needed */
    size_t charged;       /* for what only the assembly holds */
    PathSampler *sampler; /* NULL if no series needs the copula */
    double *paths;        /* [place_count][path_count] of the entry at hand */
} Assembly;

/* The series of one entry: positions in the scope, and newcomers. */
typedef struct {
    size_t first, end;
    const Newcomer *newcomers, *newcomers_end;
} Members;

static void assembly_clear(Assembly *assembly)
{
    outlook_clear(&assembly->outlook);
    peer_forecasts_clear(&assembly->peers);
    path_sampler_free(assembly->sampler);
    scope_clear(&assembly->scope);
    g_free(assembly->level_scores);
    g_free(assembly->places);
    g_free(assembly->marginals);
    g_free(assembly->paths);
    account_refund(assembly->charged);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Assembly, assembly_clear)

static size_t count_paths(const Assembly *assembly)
{
    const ForecastQuery *query = assembly->query;
    const Scope *scope = &assembly->scope;
    if (!query->sum && !forecast_asks_event(query))
        return query->samples;
    size_t steps = MAX(assembly->most_places, query->imputes ? 1 : scope->request->steps);
    size_t affordable = MIN(PATH_DRAWS / MAX(scope->count, 1), MOST_ENTRY_DRAWS) / steps;
    if (assembly->version->main.model.kind->infer) {
        double unknowns = (double)(query->imputes ? scope->places : scope->count * steps);
        affordable = MIN(affordable, (size_t)fmin(PATH_PAIRS / (unknowns * unknowns + 1), MOST_OWN_PATHS));
    }
    return MAX(query->samples, CLAMP(affordable, LEAST_PATHS, MOST_PATHS));
}

static bool start_paths(Assembly *assembly, GError **error)
{
    const Version *version = assembly->version;
    if (assembly->path_count == 0)
        return true;
    assembly->paths = TRY_NEW(double, (assembly->most_places * assembly->path_count), error);
    if (!assembly->paths)
        return false;
    bool needs_copula = !version->main.model.kind->infer || assembly->scope.request->newcomer_count;
    for (size_t o = 0; o < assembly->scope.count; o++)
        needs_copula |= assembly->outlook.fell_back[o];
    if (!needs_copula)
        return true;
    assembly->sampler = path_sampler_new(&version->copula, version->seed, assembly->path_count,
                                         assembly->scope.request->steps, error);
    return assembly->sampler != NULL;
}

/* Before the model is asked, so that a request that will not fit has cost little. */
static bool admit(Assembly *assembly, GError **error)
{
    const ForecastQuery *query = assembly->query;
    const Scope *scope = &assembly->scope;
    size_t paths = assembly->path_count, series = scope->count + scope->request->newcomer_count;
    if (!forecast_check_work(assembly->version, series, assembly->most_places, paths, error))
        return false;
    size_t bytes =
        scope->count * assembly->version->horizon * BYTES_PER_STEP +
        paths * assembly->most_places * (sizeof(double) + (COPULA_MAX_FACTORS + 2) * sizeof(float));
    if (assembly->version->main.model.kind->infer)
        bytes += scope->places * (2 * sizeof(Marginal) + 2 * paths * sizeof(float));
    size_t shown = query->sum ? 0 : scope->places * (2 + query->level_count + query->samples);
    if (!account_expect(bytes + shown * BYTES_PER_VALUE, error) || !account_charge(bytes, error))
        return false;
    assembly->charged = bytes;
    return true;
}

static bool assembly_start(Assembly *assembly, GError **error)
{
    const ForecastQuery *query = assembly->query;
    const Scope *scope = &assembly->scope;
    assembly->most_places = MAX(scope->most_places, assembly->peers.scope.most_places);
    assembly->path_count = count_paths(assembly);
    assembly->outlook =
        (Outlook){assembly->version, scope->panel, scope->origins, scope->count, .imputes = query->imputes};
    Asking asking = scope_asking(scope, assembly->path_count);
    if (!admit(assembly, error) || !outlook_ask(&assembly->outlook, &asking, NULL, error))
        return false;
    assembly->level_scores = TRY_NEW(double, query->level_count, error);
    assembly->places = TRY_NEW(int64_t, assembly->most_places, error);
    assembly->marginals = TRY_NEW(Marginal, scope->most_places, error);
    if (!assembly->level_scores || !assembly->places || !assembly->marginals)
        return false;
    for (size_t level = 0; level < query->level_count; level++)
        assembly->level_scores[level] = normal_score(query->levels[level]);
    return start_paths(assembly, error);
}

/* Names the entry after one of its series, finds the places that they all have, and makes room for its
 * numbers. */
static bool entry_start(ForecastEntry *entry, Assembly *assembly, Members members, GError **error)
{
    const ForecastQuery *query = assembly->query;
    bool is_new = members.first == members.end;
    const Scope *scope = is_new ? &assembly->peers.scope : &assembly->scope;
    size_t first = is_new ? 0 : members.first;
    const Wanted *wanted = is_new ? &members.newcomers->wanted : scope->wanted[first];
    const CatalogEntry *series = wanted->entry;
    assembly->place_count = scope_places(scope, first, assembly->places);
    size_t steps = entry->steps = query->sum & SUM_TIME ? 1 : assembly->place_count;
    entry->item = query->sum & SUM_ITEMS ? NULL : g_strdup(series->item);
    entry->field = query->sum & SUM_FIELDS ? NULL : g_strdup(series->field);
    entry->category = wanted->by ? g_strdup(wanted->by->category) : NULL;
    entry->number = wanted->by ? wanted->by->number : NAN;
    entry->ended = entry->item && entry->field && !query->imputes && !is_new && scope_has_ended(scope, first);
    entry->is_rate = layout_is_rate(scope->panel->layout, wanted->channel);
    for (size_t member = members.first; member < members.end; member++)
        entry->is_rate &= layout_is_rate(scope->panel->layout, scope->wanted[member]->channel);
    size_t values = assembly->place_count + steps * (1 + query->level_count + query->samples);
    if (!account_charge(sizeof *entry + values * sizeof(double), error))
        return false;
    entry->times = TRY_NEW(int64_t, assembly->place_count, error);
    entry->mean = TRY_NEW(double, steps, error);
    entry->quantiles = TRY_NEW(double, (query->level_count * steps), error);
    entry->samples = query->samples ? TRY_NEW(double, (query->samples * steps), error) : NULL;
    if (!entry->times || !entry->mean || !entry->quantiles || (query->samples && !entry->samples))
        return false;
    if (query->wants_own_band && !query->sum && !is_new &&
        !(entry->own_band = TRY_NEW(double, 2 * steps, error)))
        return false;

    scope_times(scope, first, entry->times);
    entry->times[0] = entry->times[assembly->place_count - steps];
    return true;
}

/* The draws are the kind's own where it has any, and otherwise the copula's. */
static void add_paths(Assembly *assembly, size_t position, Bounds bounds)
{
    const Outlook *outlook = &assembly->outlook;
    size_t count = assembly->path_count;
    const float *copula =
        outlook_draws(outlook, position, assembly->places, 0)
            ? NULL
            : path_sampler_draw(assembly->sampler, outlook->panel, outlook->origins[position].track);
    for (size_t k = 0; k < assembly->place_count; k++) {
        size_t step =
            MIN(outlook_step(outlook, position, assembly->places[k]), assembly->scope.request->steps - 1);
        const float *draws =
            copula ? copula + step * count : outlook_draws(outlook, position, assembly->places, k);
        paths_add(&assembly->marginals[k], bounds, draws, count, assembly->paths + k * count);
    }
}

static void widen(ForecastEntry *entry, Assembly *assembly, size_t position, Bounds bounds)
{
    size_t count = assembly->place_count;
    for (size_t k = 0; k < count && entry->own_band; k++) {
        const Marginal *own = &assembly->marginals[k];
        entry->own_band[k] = marginal_quantile(own, bounds, marginal_scores()[MARGINAL_LOW]);
        entry->own_band[count + k] = marginal_quantile(own, bounds, marginal_scores()[MARGINAL_HIGH]);
    }
    outlook_widen(&assembly->outlook, assembly->query->widening, position, assembly->places, count, bounds,
                  assembly->marginals);
}

static void add_series(ForecastEntry *entry, Assembly *assembly, size_t position)
{
    const ForecastQuery *query = assembly->query;
    size_t count = assembly->place_count;
    Bounds bounds = outlook_at(&assembly->outlook, position, assembly->places, count, assembly->marginals);
    widen(entry, assembly, position, bounds);
    for (size_t k = 0; k < count; k++) {
        const Marginal *marginal = &assembly->marginals[k];
        entry->mean[MIN(k, entry->steps - 1)] += marginal_mean(marginal);
        for (size_t level = 0; level < query->level_count && !query->sum; level++)
            entry->quantiles[level * count + k] =
                marginal_quantile(marginal, bounds, assembly->level_scores[level]);
    }
    if (assembly->paths)
        add_paths(assembly, position, bounds);
    if (assembly->outlook.fell_back[position])
        entry->fallback = assembly->version->fallback.model.kind->name;
}

static void add_mixed_paths(Assembly *assembly, const Mixture *mixture, const char *item)
{
    const Outlook *outlook = &assembly->peers.outlook;
    size_t count = assembly->path_count, nearest = mixture->positions[0];
    const float *draws =
        path_sampler_draw_like(assembly->sampler, outlook->panel, outlook->origins[nearest].track, item);
    uint64_t seed = random_stream(assembly->version->seed, g_str_hash(item)).state;
    for (size_t k = 0; k < assembly->place_count; k++) {
        size_t step =
            MIN(outlook_step(outlook, nearest, assembly->places[k]), assembly->scope.request->steps - 1);
        mixture_add_paths(mixture, k, seed, draws + step * count, count, assembly->paths + k * count);
    }
}

static bool add_newcomer(ForecastEntry *entry, Assembly *assembly, const Newcomer *newcomer, GError **error)
{
    const ForecastQuery *query = assembly->query;
    g_auto(Mixture) mixture = {0};
    if (!mixture_start(&mixture, &assembly->peers, newcomer, assembly->places, assembly->place_count, error))
        return false;
    for (size_t k = 0; k < assembly->place_count; k++)
        entry->mean[MIN(k, entry->steps - 1)] += mixture_mean(&mixture, k);
    if (assembly->paths)
        add_mixed_paths(assembly, &mixture, newcomer->wanted.entry->item);
    entry->fallback = SIMILAR_ITEMS;
    return query->sum ||
           mixture_quantiles(&mixture, query->levels, query->level_count, entry->quantiles, error);
}

static bool fill_entry(ForecastEntry *entry, Assembly *assembly, Members members, GError **error)
{
    const ForecastQuery *query = assembly->query;
    size_t first = members.first, end = members.end;
    if (!entry_start(entry, assembly, members, error) ||
        (first < end && !forecast_add_history(entry, &assembly->scope, first, end, error)))
        return false;
    size_t count = assembly->path_count, cells = assembly->place_count * count;
    if (assembly->paths)
        memset(assembly->paths, 0, cells * sizeof *assembly->paths);
    for (size_t o = first; o < end; o++)
        add_series(entry, assembly, o);
    for (const Newcomer *newcomer = members.newcomers; newcomer < members.newcomers_end; newcomer++)
        if (!add_newcomer(entry, assembly, newcomer, error))
            return false;
    if (!assembly->paths)
        return true;

    for (size_t row = count; row < cells && (query->sum & SUM_TIME); row += count)
        for (size_t k = 0; k < count; k++)
            assembly->paths[k] += assembly->paths[row + k];
    summarise_samples(entry, query, assembly->paths, count);
    if (forecast_asks_event(query) && !summarise_event(entry, query, assembly->paths, count, error))
        return false;
    if (query->sum)
        summarise_quantiles(entry, query, assembly->paths, count);
    return true;
}

/* Moves on to the next entry. False if there is none. */
static bool next_members(const Scope *scope, Members *members)
{
    const ForecastRequest *request = scope->request;
    const Newcomer *last = request->newcomer_count ? request->newcomers + request->newcomer_count : NULL;
    members->first = members->end;
    members->newcomers = members->newcomers_end;
    size_t group = members->end < scope->count ? scope->wanted[members->end]->group : SIZE_MAX;
    if (members->newcomers != last)
        group = MIN(group, members->newcomers->wanted.group);
    while (members->end < scope->count && scope->wanted[members->end]->group == group)
        members->end++;
    while (members->newcomers_end != last && members->newcomers_end->wanted.group == group)
        members->newcomers_end++;
    return group != SIZE_MAX;
}

Forecast *forecast_compute(const ForecastRequest *request, const Snapshot *snapshot, GError **error)
{
    g_auto(Assembly) assembly = {request->query, .version = request->version};
    const Scope *scope = &assembly.scope;
    g_autoptr(Forecast) forecast = g_new0(Forecast, 1);
    if (!scope_start(&assembly.scope, request, snapshot, error) || !forecast_check_scope(scope, error) ||
        !peer_forecasts_start(&assembly.peers, request, snapshot, error) ||
        !assembly_start(&assembly, error) ||
        !(forecast->entries = TRY_NEW(ForecastEntry, scope->count + request->newcomer_count, error)))
        return NULL;
    forecast->timeline = request->timeline;
    forecast->more = scope->more;
    forecast->sample_groups = assembly.path_count ? MAX(assembly.outlook.inquiry.groups, 1) : 0;
    if (request->version->layout.irregular)
        g_strlcpy(forecast->frequency, "irregular", sizeof forecast->frequency);
    else
        period_format(request->version->layout.grid.period, forecast->frequency);
    for (Members members = {.newcomers_end = request->newcomers}; next_members(scope, &members);)
        if (!fill_entry(&forecast->entries[forecast->count++], &assembly, members, error))
            return NULL;
    return g_steal_pointer(&forecast);
}

void forecast_free(Forecast *forecast)
{
    if (!forecast)
        return;
    for (size_t e = 0; e < forecast->count; e++) {
        ForecastEntry *entry = &forecast->entries[e];
        void *owned[] = {entry->item,           entry->field,          entry->times,
                         entry->mean,           entry->quantiles,      entry->samples,
                         entry->probability,    entry->probability_by, entry->history_times,
                         entry->history_values, entry->category,       entry->mean_without,
                         entry->own_band};
        for (size_t k = 0; k < G_N_ELEMENTS(owned); k++)
            g_free(owned[k]);
    }
    g_free(forecast->entries);
    g_free(forecast);
}
