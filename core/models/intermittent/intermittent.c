#include "core/models/intermittent/intermittent.h"

#include "core/models/intermittent/classic.h"
#include "core/models/intermittent/hurdle.h"
#include "core/models/intermittent/newcomers.h"

#define USUAL_LOOKBACK 400
#define CYCLES_READ 8
#define USUAL_RATE 0.1
/* Each origin of a backtest is read for its mean, and twice for its quantiles. */
#define BACKTEST_READS 3
#define BACKTEST_ORIGINS 20000

typedef enum { METHOD_HURDLE, METHOD_CROSTON, METHOD_TSB } Method;

typedef struct {
    Method method;
    size_t horizon;
    HistorySettings settings;
    SmoothingRates rates;
    Hurdle hurdle;
    Newcomers newcomers;
} Intermittent;

static const char *const method_names[] = {"hurdle", "croston", "tsb", NULL};

enum { METHOD, ALPHA, BETA };
static const Param params[] = {
    [METHOD] =
        {"method", PARAM_CHOICE, 0, 0, method_names,
         "By default hurdle, a regression over all series. croston and tsb smooth each series by itself."},
    [ALPHA] = {"alpha", PARAM_NUMBER, 0, 1, NULL,
               "How fast croston and tsb follow the size of sales. By default 0.1."},
    [BETA] = {"beta", PARAM_NUMBER, 0, 1, NULL,
              "How fast croston follows the interval between sales, and tsb their chance. By default 0.1."},
};

static Method method_of(const FitShape *shape)
{
    return (Method)param_or(shape, METHOD, METHOD_HURDLE);
}

/* Keeps the shortest and the longest of the seasons that are short enough. */
static HistorySettings choose_settings(const FitShape *shape, const size_t *seasons, size_t count)
{
    HistorySettings settings = {.lookback = USUAL_LOOKBACK};
    for (size_t s = 0; s < count && seasons[s] <= HISTORY_LONGEST_SEASON && method_of(shape) == METHOD_HURDLE;
         s++) {
        settings.season_count = MIN(s + 1, HISTORY_SEASONS);
        settings.seasons[settings.season_count - 1] = seasons[s];
        settings.lookback = MAX(settings.lookback, CYCLES_READ * seasons[s]);
    }
    settings.lookback = shape->lookback ? shape->lookback : settings.lookback;
    return settings;
}

static FitCost cost(const FitShape *shape)
{
    size_t steps = choose_settings(shape, shape->seasons, shape->season_count).lookback;
    FitCost total = method_of(shape) == METHOD_HURDLE ? hurdle_cost(shape, steps) : (FitCost){0};
    double read = fmin((double)steps, (double)shape->steps / (double)MAX(shape->series, 1));
    double origins = fmin((double)shape->steps / 5, BACKTEST_ORIGINS);
    total.seconds += BACKTEST_READS * origins * (read * 1.1e-8 + (double)shape->horizon * 2.5e-7);
    return total;
}

/* A season that no sparse series shows by itself may still show in all of them together. 0 if unknown. */
static size_t shared_period(const FitTask *task)
{
    size_t calendar[GRID_MAX_SEASONS], period = task_season(task);
    if (period == 1)
        period = grid_seasons(&task->panel->layout->grid, calendar) > 0 ? calendar[0] : 0;
    return method_of(&task->shape) == METHOD_HURDLE && period <= HISTORY_LONGEST_SEASON ? period : 1;
}

static bool fit(const FitTask *task, void *state, GError **error)
{
    Intermittent *model = state;
    const Intermittent *previous = task->previous;
    const FitShape *shape = &task->shape;
    *model = (Intermittent){method_of(shape),
                            shape->horizon,
                            choose_settings(shape, shape->seasons, shape->season_count),
                            {param_or(shape, ALPHA, USUAL_RATE), param_or(shape, BETA, USUAL_RATE)},
                            .hurdle = previous ? previous->hurdle : hurdle_prior};
    size_t period = previous ? previous->settings.shared.period : shared_period(task);
    model->settings.shared = shared_profile_fit(task, period, MAX(USUAL_LOOKBACK, CYCLES_READ * period));
    if (model->method != METHOD_HURDLE)
        return true;
    model->newcomers = newcomers_fit(task);
    return hurdle_fit(&model->hurdle, &model->settings, task, error);
}

static size_t lookback(const void *state)
{
    const Intermittent *model = state;
    return model->settings.lookback;
}

/* Fills demands[horizon]. */
static void forecast(const Intermittent *model, const History *history, const Origin *origin, Demand *demands)
{
    /* Zeros that fill the lookback may follow sales that have ended. */
    size_t zeros = history->count < model->settings.lookback ? (size_t)history->present : SIZE_MAX;
    Demand flat = newcomers_demand(&model->newcomers, zeros);
    if (history->sales > 0 && model->method != METHOD_HURDLE)
        flat = (model->method == METHOD_CROSTON ? croston_demand : tsb_demand)(history, model->rates);
    for (size_t step = 0; step < model->horizon; step++)
        demands[step] =
            history->sales > 0 && model->method == METHOD_HURDLE
                ? hurdle_demand(&model->hurdle, history, origin->index + 1 + (int64_t)step, model->horizon)
                : flat;
}

static bool predict(const void *state, const Panel *panel, const Origin *origins, size_t count, double *mean,
                    GError **error)
{
    (void)panel;
    (void)error;
    const Intermittent *model = state;
    g_auto(History) history = history_new(&model->settings);
    g_autofree Demand *demands = g_new(Demand, model->horizon);
    for (size_t o = 0; o < count; o++, mean += model->horizon) {
        mean[0] = NAN;
        if (!history_read(&history, &origins[o]))
            continue;
        forecast(model, &history, &origins[o], demands);
        for (size_t step = 0; step < model->horizon; step++)
            mean[step] = demand_mean(demands[step]);
    }
    return true;
}

static bool distribute(const void *state, const Panel *panel, const Origin *origin, Marginal *out)
{
    (void)panel;
    const Intermittent *model = state;
    g_auto(History) history = history_new(&model->settings);
    /* Far from zero, and from a single value, calibrated errors tell more. */
    if (!history_read(&history, origin) || (history.sales > 0 && history.steady) || history.present < 2)
        return false;
    g_autofree Demand *demands = g_new(Demand, model->horizon);
    forecast(model, &history, origin, demands);
    for (size_t step = 0; step < model->horizon; step++)
        out[step] = demand_marginal(demands[step]);
    return true;
}

static json_t *describe(const void *state)
{
    const Intermittent *model = state;
    return json_pack("{ss sf sf}", params[METHOD].name, method_names[model->method], params[ALPHA].name,
                     model->rates.size, params[BETA].name, model->rates.occurrence);
}

static void transfer_settings(Archive *archive, HistorySettings *settings)
{
    archive_positive(archive, &settings->lookback, MODEL_MAX_LOOKBACK);
    archive_size(archive, &settings->season_count, HISTORY_SEASONS);
    for (size_t s = 0; s < settings->season_count; s++)
        archive_positive(archive, &settings->seasons[s], HISTORY_LONGEST_SEASON);
    archive_positive(archive, &settings->shared.period, HISTORY_LONGEST_SEASON);
    ARCHIVE_ARRAY(archive, settings->shared.odds, settings->shared.period);
    ARCHIVE_ARRAY(archive, settings->shared.sizes, settings->shared.period);
}

static void transfer(Archive *archive, void *state)
{
    Intermittent *model = state;
    ARCHIVE_ENUM(archive, model->method, METHOD_TSB);
    archive_horizon(archive, &model->horizon, MODEL_MAX_HORIZON);
    transfer_settings(archive, &model->settings);
    ARCHIVE_VALUE(archive, model->rates.size);
    ARCHIVE_VALUE(archive, model->rates.occurrence);
    ARCHIVE_VALUE(archive, model->hurdle.chance);
    ARCHIVE_VALUE(archive, model->hurdle.amount);
    ARCHIVE_VALUE(archive, model->hurdle.variance);
    ARCHIVE_VALUE(archive, model->newcomers.chance);
    ARCHIVE_VALUE(archive, model->newcomers.size);
    ARCHIVE_VALUE(archive, model->newcomers.deviation);
}

static void clear(void *state)
{
    Intermittent *model = state;
    g_free(model->settings.shared.odds);
    g_free(model->settings.shared.sizes);
}

const ModelKind intermittent_kind = {
    .name = "intermittent",
    .summary =
        "For demand with many zeros: the chance of a sale and its size, learned from all series together.",
    .params = params,
    .param_count = G_N_ELEMENTS(params),
    .model_size = sizeof(Intermittent),
    .cost = cost,
    .fit = fit,
    .lookback = lookback,
    .predict = predict,
    .distribute = distribute,
    .describe = describe,
    .transfer = transfer,
    .clear = clear,
};
