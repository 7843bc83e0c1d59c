#include "core/compose/training/evaluation.h"

#include "core/base/memory.h"
#include "core/evaluate/origin_blocks.h"
#include "core/evaluate/totals.h"

static Bounds replay_marginals(const void *context, size_t position, Marginal *out)
{
    const Outlook *outlook = context;
    return outlook_marginals(outlook, position, outlook->version->horizon, out);
}

/* The model or its fallback, with its forecasts of a backtest. */
typedef struct {
    Forecaster *forecaster;
    const Outlook *outlook;
    const Backtest *backtest;
} Calibrating;

static bool calibrate_one(void *context, size_t index, GError **error)
{
    const Calibrating *one = (const Calibrating *)context + index;
    return outlook_calibrate(one->outlook, one->forecaster, one->backtest, error);
}

static void squeeze_one(void *context, size_t index)
{
    const Calibrating *one = (const Calibrating *)context + index;
    one->forecaster->squeeze = outlook_fit_squeeze(one->outlook, one->forecaster, one->backtest);
}

/* In two rounds, since a squeeze reads the version's lookback, and so the model's calibration. */
static bool calibrate(Version *version, const Outlook *outlook, const Backtest *own, const Backtest *held,
                      GError **error)
{
    Crew *helpers = origin_blocks_count(own->count, own->horizon) > 1 ? outlook->crew : NULL;
    g_auto(Outlook) baseline = {0};
    Calibrating both[] = {{&version->main, outlook, own}, {&version->fallback, &baseline, held}};
    if (!outlook_start_baseline(&baseline, version, held, helpers, error) ||
        !crew_try(helpers, G_N_ELEMENTS(both), calibrate_one, both, error))
        return false;
    crew_run(helpers, G_N_ELEMENTS(both), squeeze_one, both);
    return true;
}

/* The copula then serves only the series that fall back, and is not worth tuning. */
static bool draws_own_paths(const Version *version)
{
    return version->main.model.kind->infer;
}

static bool fit_held_out(Version *version, const Backtest *own, const Backtest *held, Crew *crew,
                         Report *report, GError **error)
{
    g_auto(Outlook) outlook = {0};
    g_autofree float *scores = TRY_NEW(float, (own->count * own->horizon), error);
    return scores && outlook_start(&outlook, version, own->panel, own->origins, own->count, crew, error) &&
           calibrate(version, &outlook, own, held, error) &&
           (!outlook_is_stepwise(&outlook) ||
            outlook_choose_own_shares(&outlook, own->actual, version->own_shares, error)) &&
           report_add(report, &outlook, own->scales, scores, error) &&
           copula_fit(&version->copula, own, scores, error) &&
           (draws_own_paths(version) ||
            totals_tune_steps(&version->copula, &(Replay){own, replay_marginals, &outlook, crew}, error));
}

static bool tune_totals_over_series(Version *version, const Backtest *held, Crew *crew, GError **error)
{
    g_autofree int64_t *splits = TRY_NEW(int64_t, held->panel->track_count, error);
    g_auto(Backtest) deep = {0};
    g_auto(Outlook) outlook = {0};
    return splits && totals_start_backtest(&deep, held, splits, error) &&
           (version->main.model.kind->memorises
                ? outlook_start_baseline(&outlook, version, &deep, crew, error)
                : outlook_start(&outlook, version, held->panel, deep.origins, deep.count, crew, error)) &&
           totals_tune_series(&version->copula, &(Replay){&deep, replay_marginals, &outlook, crew}, error);
}

bool evaluation_run(Version *version, const Backtest *held, Crew *crew, Report *report, GError **error)
{
    const Fitted *model = &version->main.model;
    bool together = model_reads(model) & USES_ALL_SERIES;
    g_auto(Backtest) shared = {held->panel, held->splits, held->horizon, .season = held->season};
    if (together && !backtest_roll_together(&shared, held, model, error))
        return false;
    const Backtest *own = together ? &shared : held;
    return fit_held_out(version, own, held, crew, report, error) &&
           (draws_own_paths(version) || tune_totals_over_series(version, own, crew, error));
}
