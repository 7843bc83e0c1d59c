#include "core/compose/steadying.h"

#include "core/base/memory.h"

#define RECENT_CYCLES 4
/* In stretches of recent steps. */
#define USUAL_STRETCHES 10
#define LONGEST_LOOKBACK 4000
/* It must win by this much, since held-out losses are noisy. */
#define MARGIN 0.999

static const double strengths[] = {0, 1, 2, 4, 8, 16, 32};

static size_t recent_steps(const Steadying *steadying)
{
    return MIN(MAX(steadying->horizon, RECENT_CYCLES * steadying->peers.season), LONGEST_LOOKBACK);
}

static size_t usual_steps(const Steadying *steadying)
{
    return MIN(USUAL_STRETCHES * recent_steps(steadying), LONGEST_LOOKBACK);
}

size_t steadying_lookback(const Steadying *steadying)
{
    return steadying->strength > 0 ? usual_steps(steadying) : 0;
}

/* Fills usual[horizon], and returns how many recent values there are; NaN if there is nothing to go by. */
static double read_usual(const Steadying *steadying, const Panel *panel, const Origin *origin, double *usual)
{
    size_t count = usual_steps(steadying);
    g_autofree double *values = g_new(double, count);
    origin_history(panel, origin, origin->track->channel, count, values);
    double recent = 0;
    for (size_t t = count - recent_steps(steadying); t < count; t++)
        recent += !isnan(values[t]);
    return peers_expect(&steadying->peers, panel, origin, values, count, steadying->horizon, usual) ? recent
                                                                                                    : NAN;
}

static double pull_of(double strength, double recent)
{
    return strength > 0 ? strength / (strength + recent) : 0;
}

void steadying_apply(const Steadying *steadying, const Panel *panel, const Origin *origin, double *mean)
{
    if (steadying->strength == 0)
        return;
    g_autofree double *usual = g_new(double, steadying->horizon);
    double recent = read_usual(steadying, panel, origin, usual);
    for (size_t step = 0; step < steadying->horizon && !isnan(recent); step++)
        mean[step] += pull_of(steadying->strength, recent) * (usual[step] - mean[step]);
}

static void add_losses(const Steadying *steadying, const Backtest *backtest, size_t position,
                       const double *mean, bool squared, double *losses)
{
    size_t horizon = steadying->horizon;
    const double *actual = backtest->actual + position * horizon;
    g_autofree double *usual = g_new(double, horizon);
    double recent = read_usual(steadying, backtest->panel, &backtest->origins[position], usual);
    double scale = backtest->scales[backtest_track(backtest, position)];
    for (size_t s = 0; s < G_N_ELEMENTS(strengths) && !isnan(recent); s++)
        for (size_t step = 0; step < horizon; step++) {
            double steadied = mean[step] + pull_of(strengths[s], recent) * (usual[step] - mean[step]);
            double miss = fabs(steadied - actual[step]) / scale;
            losses[s] += !isfinite(miss) ? 0 : squared ? miss * miss : miss;
        }
}

bool steadying_choose(Steadying *steadying, const FitTask *task, const Backtest *backtest,
                      const double *blended, GError **error)
{
    steadying->horizon = task->shape.horizon;
    if (!peers_learn(&steadying->peers, task, task_season(task), error))
        return false;
    double losses[G_N_ELEMENTS(strengths)] = {0};
    for (size_t o = 0; o < backtest->count; o++)
        add_losses(steadying, backtest, o, blended + o * steadying->horizon, shape_is_sparse(&task->shape),
                   losses);
    size_t best = 0;
    for (size_t s = 1; s < G_N_ELEMENTS(strengths); s++)
        best = losses[s] < fmin(losses[best], MARGIN * losses[0]) ? s : best;
    steadying->strength = strengths[best];
    if (best == 0)
        peers_clear(&steadying->peers);
    return true;
}

bool steadying_refit(Steadying *steadying, const Steadying *previous, const FitTask *task, GError **error)
{
    *steadying = (Steadying){previous->strength, .horizon = previous->horizon};
    return previous->strength == 0 || peers_learn(&steadying->peers, task, task_season(task), error);
}

void steadying_transfer(Archive *archive, Steadying *steadying)
{
    ARCHIVE_VALUE(archive, steadying->strength);
    if (steadying->strength == 0)
        return;
    archive_size(archive, &steadying->horizon, MODEL_MAX_HORIZON);
    peers_transfer(archive, &steadying->peers);
}
