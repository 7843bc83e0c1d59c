#include "core/compose/training/evaluation.h"

#include "core/base/memory.h"
#include "core/evaluate/totals.h"

static Bounds replay_marginals(const void *context, size_t position, Marginal *out)
{
    const Outlook *outlook = context;
    return outlook_marginals(outlook, position, outlook->version->horizon, out);
}

static bool calibrate_baseline(Version *version, const Backtest *held, GError **error)
{
    g_auto(Outlook) outlook = {0};
    return outlook_start_baseline(&outlook, version, held, error) &&
           outlook_calibrate(&outlook, &version->fallback, held, error);
}

/* The copula then serves only the series that fall back, and is not worth tuning. */
static bool draws_own_paths(const Version *version)
{
    return version->main.model.kind->infer;
}

static bool fit_held_out(Version *version, const Backtest *held, Crew *crew, Report *report, GError **error)
{
    g_auto(Outlook) outlook = {0};
    g_autofree float *scores = TRY_NEW(float, (held->count * held->horizon), error);
    if (!scores || !outlook_start(&outlook, version, held->panel, held->origins, held->count, crew, error) ||
        !outlook_calibrate(&outlook, &version->main, held, error))
        return false;
    if (outlook_is_stepwise(&outlook))
        outlook_choose_own_shares(&outlook, held->actual, version->own_shares);
    return report_add(report, &outlook, held->scales, scores, error) &&
           copula_fit(&version->copula, held, scores, error) &&
           (draws_own_paths(version) ||
            totals_tune_steps(&version->copula, &(Replay){held, replay_marginals, &outlook}, error));
}

static bool tune_totals_over_series(Version *version, const Backtest *held, Crew *crew, GError **error)
{
    g_autofree int64_t *splits = TRY_NEW(int64_t, held->panel->track_count, error);
    g_auto(Backtest) deep = {0};
    g_auto(Outlook) outlook = {0};
    return splits && totals_start_backtest(&deep, held, splits, error) &&
           (version->main.model.kind->memorises
                ? outlook_start_baseline(&outlook, version, &deep, error)
                : outlook_start(&outlook, version, held->panel, deep.origins, deep.count, crew, error)) &&
           totals_tune_series(&version->copula, &(Replay){&deep, replay_marginals, &outlook}, error);
}

bool evaluation_run(Version *version, const Backtest *held, Crew *crew, Report *report, GError **error)
{
    const Fitted *model = &version->main.model;
    bool together = model_reads(model) & USES_ALL_SERIES;
    g_auto(Backtest) shared = {held->panel, held->splits, held->horizon, .season = held->season};
    if (together && !backtest_roll_together(&shared, held, model, error))
        return false;
    const Backtest *own = together ? &shared : held;
    return calibrate_baseline(version, held, error) && fit_held_out(version, own, crew, report, error) &&
           (draws_own_paths(version) || tune_totals_over_series(version, own, crew, error));
}
