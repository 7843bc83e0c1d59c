#include "core/models/seasonal_naive.h"

#include <math.h>

#include "core/base/memory.h"

/* How many cycles back to look for a value that the last cycle lacks. */
#define CYCLES 4

typedef struct {
    size_t horizon, season;
} SeasonalNaive;

enum { SEASON };
static const Param params[] = {
    [SEASON] =
        {"season", PARAM_INTEGER, 1, MODEL_MAX_LOOKBACK, NULL,
         "Steps in a cycle; 1 repeats the last value. By default the shortest season that the data shows."},
};

static FitCost cost(const FitShape *shape)
{
    (void)shape;
    return (FitCost){0};
}

static bool fit(const FitTask *task, void *state, GError **error)
{
    (void)error;
    SeasonalNaive *model = state;
    model->horizon = task->shape.horizon;
    model->season = (size_t)param_or(&task->shape, SEASON, (double)task_season(task));
    return true;
}

static size_t lookback(const void *state)
{
    const SeasonalNaive *model = state;
    return CYCLES * model->season;
}

/* `history` ends with a value that is present; `ahead` counts from there. */
static double repeat(const double *history, size_t season, size_t ahead)
{
    size_t phase = (ahead - 1) % season;
    for (size_t cycle = CYCLES; cycle-- > 0;)
        if (!isnan(history[cycle * season + phase]))
            return history[cycle * season + phase];
    return history[CYCLES * season - 1];
}

static bool predict(const void *state, const Panel *panel, const Origin *origins, size_t count, double *mean,
                    GError **error)
{
    const SeasonalNaive *model = state;
    g_autofree double *history = TRY_NEW(double, lookback(model), error);
    if (!history)
        return false;
    for (size_t o = 0; o < count; o++) {
        Origin last;
        bool seen = origin_rewind(&origins[o], &last);
        origin_history(panel, &last, last.track->channel, lookback(model), history);
        size_t gap = (size_t)(origins[o].index - last.index);
        for (size_t step = 0; step < model->horizon; step++)
            mean[o * model->horizon + step] = seen ? repeat(history, model->season, gap + step + 1) : NAN;
    }
    return true;
}

static json_t *describe(const void *state)
{
    const SeasonalNaive *model = state;
    return json_pack("{sI}", params[SEASON].name, (json_int_t)model->season);
}

static void transfer(Archive *archive, void *state)
{
    SeasonalNaive *model = state;
    archive_horizon(archive, &model->horizon, MODEL_MAX_HORIZON);
    archive_positive(archive, &model->season, MODEL_MAX_LOOKBACK);
}

const ModelKind seasonal_naive_kind = {
    .name = "seasonal_naive",
    .summary = "Repeats the last cycle.",
    .params = params,
    .param_count = G_N_ELEMENTS(params),
    .model_size = sizeof(SeasonalNaive),
    .cost = cost,
    .fit = fit,
    .lookback = lookback,
    .predict = predict,
    .describe = describe,
    .transfer = transfer,
};
