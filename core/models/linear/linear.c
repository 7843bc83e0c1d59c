#include "core/models/linear/linear.h"

#include <string.h>

#include "core/base/memory.h"
#include "core/models/effects/adjusted.h"
#include "core/models/linear/map.h"

#define USUAL_LOOKBACK 700
/* In horizons. */
#define LONGEST_BRIDGE 10
/* Explanations set the last season apart from earlier steps, or at least this many. */
#define LEAST_NEWEST 4

static const char *const anchors[] = {[ANCHOR_MEAN] = "mean", [ANCHOR_LAST] = "last", NULL};

static const Param params[] = {
    [LINEAR_PENALTY] =
        {"penalty", PARAM_NUMBER, 1e-12, 1e6, NULL,
         "The ridge penalty, relative to an input's sum of squares. Chosen on held-out steps."},
    [LINEAR_ANCHOR] =
        {"anchor", PARAM_CHOICE, 0, 0, anchors,
         "What the penalty pulls forecasts toward: the lookback's mean, or its last value. Chosen "
         "on held-out steps."},
    [LINEAR_LOG] = {"log", PARAM_BOOLEAN, 0, 0, NULL,
                    "Whether to work on logarithms. Chosen on held-out steps where no target is negative."},
};

static FitCost cost(const FitShape *shape)
{
    double longest = (double)shape->steps / (double)MAX(shape->series, 1);
    double lookback =
        shape->lookback ? (double)MIN(shape->lookback, shape->steps) : fmin(USUAL_LOOKBACK, longest);
    double width = lookback + (double)shape->horizon;
    double operations = 16 * (double)shape->steps * width + 30 * lookback * lookback * width;
    return (FitCost){.bytes = 64 * lookback * width + 12000 * width + 16 * longest,
                     .seconds = operations / 2.5e10 + (double)shape->steps * 1e-7};
}

static bool refit(const FitTask *task, LinearMap *map, GError **error)
{
    const LinearMap *previous = task->previous;
    *map = *previous;
    map->weights = g_memdup2(previous->weights, (map->lookback + 1) * map->horizon * sizeof(double));
    g_auto(Moments) moments = {0};
    g_auto(Ridge) ridge = {0};
    if (!linear_map_moments(map, task, &moments, error) || !ridge_start(&ridge, &moments, map->anchor, error))
        return false;
    /* Where this fails, the weights of the first fit stay. */
    ridge_solve(&ridge, map->penalty, map->weights);
    return true;
}

static bool fit(const FitTask *task, void *state, GError **error)
{
    return task->previous ? refit(task, state, error) : linear_map_search(state, task, error);
}

static size_t lookback(const void *state)
{
    const LinearMap *map = state;
    return map->lookback;
}

static bool apply(const LinearMap *map, const Panel *panel, const Origin *origins, size_t count, double *mean,
                  GError **error)
{
    g_auto(LinearInputs) inputs = {0};
    if (!linear_inputs_read(&inputs, map, panel, origins, count, error))
        return false;
    linear_map_apply(map, &inputs, mean);
    size_t needed = MAX(MIN(map->lookback / 2, MAX(map->season, 8)), 1);
    for (size_t o = 0; o < count; o++)
        if (inputs.present[o] < needed)
            mean[o * map->horizon] = NAN;
    return true;
}

/* Where the newest values are missing, the map's own forecasts of them carry a trend across the gap. */
static bool bridge_gap(const LinearMap *map, const Panel *panel, Origin last, size_t gap, double *mean,
                       GError **error)
{
    g_autofree double *values = TRY_NEW(double, map->lookback + gap, error);
    if (!values)
        return false;
    origin_history(panel, &last, last.track->channel, map->lookback, values);
    Track bridged = *last.track;
    bridged.values = values;
    bridged.first = last.index + 1 - (int64_t)map->lookback;
    bridged.length = map->lookback;
    for (last.track = &bridged; apply(map, panel, &last, 1, mean, error);) {
        size_t steps = MIN(gap, map->horizon);
        if (steps == 0 || isnan(mean[0]))
            return true;
        memcpy(values + bridged.length, mean, steps * sizeof *mean);
        bridged.length += steps;
        last.index += (int64_t)steps;
        gap -= steps;
    }
    return false;
}

static bool predict(const void *state, const Panel *panel, const Origin *origins, size_t count, double *mean,
                    GError **error)
{
    const LinearMap *map = state;
    if (!apply(map, panel, origins, count, mean, error))
        return false;
    for (size_t o = 0; o < count; o++) {
        Origin last;
        size_t gap = origin_rewind(&origins[o], &last) ? (size_t)(origins[o].index - last.index) : 0;
        if (gap > LONGEST_BRIDGE * map->horizon)
            continue;
        if (gap > 0 && !bridge_gap(map, panel, last, gap, mean + o * map->horizon, error))
            return false;
    }
    return true;
}

/* Takes the inputs away group by group, down to their mean. */
static bool explain_inputs(const LinearMap *map, const Explanation *explanation, size_t position,
                           GError **error)
{
    size_t horizon = map->horizon, newest = MIN(MAX(map->season, LEAST_NEWEST), map->lookback);
    g_auto(LinearInputs) inputs = {0};
    g_autofree double *level = TRY_NEW(double, 3 * horizon, error);
    if (!level ||
        !linear_inputs_read(&inputs, map, explanation->panel, &explanation->origins[position], 1, error))
        return false;
    double *of_newest = level + horizon, *of_all = level + 2 * horizon;
    inputs.features[map->lookback] = 0;
    linear_map_apply(map, &inputs, of_all);
    memset(inputs.features, 0, (map->lookback - newest) * sizeof *inputs.features);
    linear_map_apply(map, &inputs, of_newest);
    memset(inputs.features, 0, map->lookback * sizeof *inputs.features);
    linear_map_apply(map, &inputs, level);

    g_autofree char *name = g_strdup_printf("last %zu steps", newest);
    explain_level(explanation, position, level[0]);
    explain_difference(explanation, position, name, of_newest, level);
    explain_difference(explanation, position, "earlier steps", of_all, of_newest);
    explain_difference(explanation, position, "drift", explanation->accounts[position].point, of_all);
    return true;
}

/* A forecast across a gap rests on the map's own forecasts, which these parts would not tell. */
static bool explain(const void *state, const Explanation *explanation, GError **error)
{
    for (size_t o = 0; o < explanation->count; o++) {
        Origin last;
        bool has_gap =
            !origin_rewind(&explanation->origins[o], &last) || last.index < explanation->origins[o].index;
        if (!has_gap && !explain_inputs(state, explanation, o, error))
            return false;
    }
    return true;
}

static json_t *describe(const void *state)
{
    const LinearMap *map = state;
    return json_pack("{sf ss sb}", params[LINEAR_PENALTY].name, map->penalty, params[LINEAR_ANCHOR].name,
                     anchors[map->anchor], params[LINEAR_LOG].name, map->logs);
}

static void transfer(Archive *archive, void *state)
{
    LinearMap *map = state;
    archive_positive(archive, &map->lookback, MODEL_MAX_LOOKBACK);
    archive_horizon(archive, &map->horizon, MODEL_MAX_HORIZON);
    archive_size(archive, &map->season, MODEL_MAX_LOOKBACK);
    archive_bool(archive, &map->logs);
    ARCHIVE_ENUM(archive, map->anchor, ANCHOR_LAST);
    ARCHIVE_VALUE(archive, map->penalty);
    ARCHIVE_ARRAY(archive, map->weights, (map->lookback + 1) * map->horizon);
}

static void clear(void *state)
{
    LinearMap *map = state;
    g_free(map->weights);
}

const ModelKind plain_linear_kind = {
    .model_size = sizeof(LinearMap),
    .cost = cost,
    .fit = fit,
    .lookback = lookback,
    .predict = predict,
    .describe = describe,
    .explain = explain,
    .transfer = transfer,
    .clear = clear,
};

ADJUSTED_KIND(linear_kind, plain_linear_kind, true, .name = "linear",
              .summary = "One ridge regression from the last steps to the next, shared by all series.",
              .params = params, .param_count = G_N_ELEMENTS(params),
              .uses = USES_PAST_COVARIATES | USES_DOCUMENTS | USES_KNOWN_COVARIATES);
