/* The choice of lookback, logarithms, anchor and penalty on held-out steps. Each ladder is climbed from its
 * simple end, and left when it stops helping. */
#include "core/base/memory.h"
#include "core/models/linear/map.h"
#include "core/series/holdout.h"

#define MOST_ORIGINS 1500
#define MOST_STEPS 100000
#define LONGEST_LOOKBACK 1100
#define LONGEST_SEASON 2100
#define MOST_LOOKBACKS 16
#define PATIENCE 2
/* A longer lookback, or logarithms, must win by this much, since held-out losses are noisy. */
#define MARGIN 0.998
#define MOST_DOUBT 0.05
#define UNTESTED_PENALTY 0.1

static const double penalties[] = {3, 1, 0.3, 0.1, 0.03, 0.01, 1e-3, 1e-4, 1e-5, 1e-7};

typedef struct {
    const FitTask *task;
    Origin *origins;
    size_t count;
    double *actual, *mean; /* [count][horizon] */
    double *scales;        /* [track_count] */
    /* By what share luck alone can make one setting beat another. A map that never returns to the mean wins
     * whenever the held-out steps happen to drift, so it must win by more than this. */
    double doubt;
    LinearMap *best;
    double best_loss;
} Search;

static bool search_start(Search *search, GError **error)
{
    const FitTask *task = search->task;
    size_t horizon = task->shape.horizon,
           most = MIN(CLAMP(MOST_STEPS / horizon, 50, MOST_ORIGINS), 4 * shape_origins(&task->shape));
    search->origins = holdout_origins(task->panel, task->splits, most, &search->count, error);
    if (!search->origins)
        return false;
    search->actual = TRY_NEW(double, (search->count * horizon), error);
    search->mean = TRY_NEW(double, (search->count * horizon), error);
    search->scales = holdout_scales(task->panel, task->splits, task_season(task), error);
    if (!search->actual || !search->mean || !search->scales)
        return false;
    for (size_t o = 0; o < search->count; o++)
        track_copy(search->origins[o].track, search->origins[o].index + 1, horizon,
                   search->actual + o * horizon);
    double horizons = 1;
    for (size_t t = 0; t < task->panel->track_count; t++)
        if (panel_is_target(task->panel, &task->panel->tracks[t]))
            horizons += (double)(track_end(&task->panel->tracks[t]) - task->splits[t]) / (double)horizon;
    search->doubt = fmin(0.5 / sqrt(horizons), MOST_DOUBT);
    return true;
}

static void search_clear(Search *search)
{
    g_free(search->origins);
    g_free(search->actual);
    g_free(search->mean);
    g_free(search->scales);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Search, search_clear)

/* The sum of the scaled errors. An origin whose whole lookback is a gap counts as a bad miss. */
static double held_out_loss(Search *search, const LinearMap *map, const LinearInputs *inputs)
{
    if (search->count == 0)
        return 0;
    linear_map_apply(map, inputs, search->mean);
    bool squared = shape_is_sparse(&search->task->shape);
    double loss = 0;
    for (size_t o = 0; o < search->count; o++) {
        const Track *track = search->origins[o].track;
        double scale = squared ? track->scale : search->scales[track - search->task->panel->tracks];
        for (size_t k = o * map->horizon; k < (o + 1) * map->horizon && scale > 0; k++) {
            double miss =
                inputs->present[o] ? fmin(fabs(search->actual[k] - search->mean[k]) / scale, 1e6) : 3;
            loss += isnan(search->actual[k]) ? 0 : squared ? miss * miss : miss;
        }
    }
    return squared ? sqrt(loss) : loss;
}

static void keep_if_best(Search *search, const LinearMap *map, double loss)
{
    const LinearMap *best = search->best;
    double margin = map->lookback == best->lookback && map->logs == best->logs ? 1 : MARGIN;
    if (best->weights && !(loss < margin * search->best_loss))
        return;
    g_free(search->best->weights);
    *search->best = *map;
    search->best->weights = g_memdup2(map->weights, (map->lookback + 1) * map->horizon * sizeof(double));
    search->best_loss = loss;
}

static void try_penalties(Search *search, LinearMap *map, Ridge *ridge, const LinearInputs *inputs)
{
    double stated = param_or(&search->task->shape, LINEAR_PENALTY, search->count ? NAN : UNTESTED_PENALTY);
    double least = INFINITY;
    for (size_t k = 0, misses = 0; k < (isnan(stated) ? G_N_ELEMENTS(penalties) : 1) && misses < PATIENCE;
         k++) {
        map->penalty = isnan(stated) ? penalties[k] : stated;
        if (!ridge_solve(ridge, map->penalty, map->weights))
            return;
        double loss =
            held_out_loss(search, map, inputs) * (map->anchor == ANCHOR_LAST ? 1 + search->doubt : 1);
        keep_if_best(search, map, loss);
        misses = loss < least ? 0 : misses + 1;
        least = fmin(least, loss);
        if (work_signal(&search->task->work) != WORK_GO_ON)
            return;
    }
}

static bool try_map(Search *search, size_t lookback, bool logs, GError **error)
{
    const FitTask *task = search->task;
    LinearMap map = {
        .lookback = lookback, .horizon = task->shape.horizon, .season = task_season(task), .logs = logs};
    g_autofree double *weights = map.weights = TRY_NEW(double, (lookback + 1) * map.horizon, error);
    g_auto(Moments) moments = {0};
    g_auto(LinearInputs) inputs = {0};
    if (!weights || !linear_map_moments(&map, task, &moments, error) ||
        !linear_inputs_read(&inputs, &map, task->panel, search->origins, search->count, error))
        return false;
    for (int anchor = ANCHOR_LAST; anchor >= ANCHOR_MEAN; anchor--) {
        if (param_or(&task->shape, LINEAR_ANCHOR, anchor) != anchor)
            continue;
        g_auto(Ridge) ridge = {0};
        map.anchor = anchor;
        if (!ridge_start(&ridge, &moments, map.anchor, error))
            return false;
        try_penalties(search, &map, &ridge, &inputs);
    }
    return true;
}

static size_t count_windows(const FitTask *task, size_t lookback)
{
    size_t windows = 0;
    for (size_t t = 0; t < task->panel->track_count; t++) {
        int64_t spare =
            task->splits[t] - task->panel->tracks[t].first - (int64_t)(lookback + task->shape.horizon);
        windows +=
            panel_is_target(task->panel, &task->panel->tracks[t]) && spare >= 0 ? (size_t)spare + 1 : 0;
    }
    return windows;
}

/* Whole seasons and one step more, so that a change over a season is in view. */
static size_t list_lookbacks(const FitTask *task, size_t *lookbacks)
{
    static const size_t multiples[] = {1, 2, 4, 7, 14, 28, 56, 112, 224};
    if (task->shape.lookback) {
        lookbacks[0] = task->shape.lookback;
        return count_windows(task, lookbacks[0]) > 0;
    }
    size_t count = 0, unit = MAX(task_season(task), 3);
    for (size_t brief = 4; brief < unit && brief < LONGEST_LOOKBACK; brief *= 8)
        lookbacks[count++] = brief;
    for (size_t k = 0; k < G_N_ELEMENTS(multiples); k++) {
        size_t steps = multiples[k] * unit;
        bool is_season = k == 0 || (task->shape.season_count > 1 && steps == task->shape.seasons[1]);
        if (steps < (is_season ? LONGEST_SEASON : LONGEST_LOOKBACK))
            lookbacks[count++] = steps + 1;
    }
    while (count > 0 && count_windows(task, lookbacks[count - 1]) < lookbacks[count - 1] / 2)
        count--;
    return count;
}

static bool never_negative(const FitTask *task)
{
    for (size_t t = 0; t < task->panel->track_count; t++) {
        const Track *track = &task->panel->tracks[t];
        for (size_t k = 0; k < track->length && panel_is_target(task->panel, track); k++)
            if (track->values[k] < 0)
                return false;
    }
    return true;
}

static bool climb_lookbacks(Search *search, const size_t *lookbacks, size_t count, GError **error)
{
    const FitTask *task = search->task;
    bool logs = param_or(&task->shape, LINEAR_LOG, 0) != 0;
    size_t longest_season =
        task->shape.season_count ? task->shape.seasons[MIN(task->shape.season_count, 2) - 1] : 1;
    for (size_t k = 0, misses = 0; k < count; k++) {
        if (!try_map(search, lookbacks[k], logs, error))
            return false;
        misses = search->best->lookback == lookbacks[k] ? 0 : misses + 1;
        work_progress(&task->work, (double)(k + 1) / (double)(count + 1), NAN);
        if ((misses >= PATIENCE && lookbacks[k] > longest_season) || work_signal(&task->work) != WORK_GO_ON)
            break;
    }
    return true;
}

bool linear_map_search(LinearMap *map, const FitTask *task, GError **error)
{
    size_t lookbacks[MOST_LOOKBACKS], count = list_lookbacks(task, lookbacks);
    if (count == 0)
        return FAIL(
            error, ERROR_UNPROCESSABLE,
            "the series are too short for the kind linear, which needs more than the lookback and the "
            "horizon before the held-out steps; post more history, shorten those, or use the kind auto");
    bool may_take_logs = never_negative(task);
    if (param_or(&task->shape, LINEAR_LOG, 0) != 0 && !may_take_logs)
        return FAIL(error, ERROR_UNPROCESSABLE, "params.log needs targets that are never negative");

    g_auto(Search) search = {.task = task, .best = map};
    if (!search_start(&search, error) || !climb_lookbacks(&search, lookbacks, count, error))
        return false;
    if (!map->weights)
        return FAIL(error, ERROR_UNPROCESSABLE, "params.penalty is too small for this data; raise it");
    if (may_take_logs && !shape_is_sparse(&task->shape) && isnan(task->shape.params[LINEAR_LOG]) &&
        work_signal(&task->work) == WORK_GO_ON)
        return try_map(&search, map->lookback, true, error);
    return true;
}
