#include "core/compose/auto/steadying.h"

#include "core/base/statistics.h"

#define RECENT_CYCLES 4
/* In stretches of recent steps. */
#define USUAL_STRETCHES 10
#define LONGEST_LOOKBACK 4000
/* It must win by this much, since held-out losses are noisy. */
#define MARGIN 0.999
#define LEAST_ITEMS 10
/* What the presumed strength may cost the series that do not need it. */
#define TOLERANCE 1.005

static const double strengths[] = {0, 1, 2, 4, 8, 16, 32}, echoes[] = {0, 0.25, 0.5, 0.75};
enum { ECHOES = G_N_ELEMENTS(echoes), SETTINGS = G_N_ELEMENTS(strengths) * ECHOES, PRESUMED = 2 * ECHOES };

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
    return steadying_acts(steadying) ? usual_steps(steadying) : 0;
}

/* What is usual from one origin. */
typedef struct {
    double recent;         /* how many such values there are */
    double *course, *rise; /* [horizon], in one allocation */
} Usual;

static void usual_clear(Usual *usual)
{
    g_free(usual->course);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Usual, usual_clear)

/* False if there is nothing to go by. */
static bool usual_read(Usual *usual, const Steadying *steadying, const Panel *panel, const Origin *origin)
{
    size_t count = usual_steps(steadying), horizon = steadying->horizon;
    g_autofree double *values = g_new(double, count);
    origin_history(panel, origin, origin->track->channel, count, values);
    *usual = (Usual){.course = g_new(double, 2 * horizon)};
    usual->rise = usual->course + horizon;
    for (size_t t = count - recent_steps(steadying); t < count; t++)
        usual->recent += !isnan(values[t]);
    last_year_rise(&steadying->last_year, origin, recent_steps(steadying), horizon, usual->rise);
    double unit = mean_change(values, count, steadying->peers.season, NULL);
    for (size_t step = 0; step < horizon; step++)
        usual->rise[step] *= isnan(unit) ? 0 : unit;
    return peers_expect(&steadying->peers, panel, origin, values, count, horizon, usual->course);
}

static double steadied(const Usual *usual, double strength, double echo, size_t step, double mean)
{
    double pull = strength > 0 ? strength / (strength + usual->recent) : 0;
    return mean + pull * (usual->course[step] - mean) + echo * usual->rise[step];
}

void steadying_apply(const Steadying *steadying, const Panel *panel, const Origin *origin, double *mean)
{
    g_auto(Usual) usual = {0};
    if (!steadying_acts(steadying) || !usual_read(&usual, steadying, panel, origin))
        return;
    for (size_t step = 0; step < steadying->horizon; step++) {
        bool is_declined = isnan(mean[step]) && steadying->strength > 0;
        mean[step] = steadied(&usual, steadying->strength, steadying->echo, step,
                              is_declined ? usual.course[step] : mean[step]);
    }
}

static void add_losses(const Steadying *steadying, const Backtest *backtest, size_t position,
                       const double *mean, bool squared, double losses[SETTINGS])
{
    g_auto(Usual) usual = {0};
    if (!usual_read(&usual, steadying, backtest->panel, &backtest->origins[position]))
        return;
    const double *actual = backtest->actual + position * steadying->horizon;
    double scale = backtest->scales[backtest_track(backtest, position)];
    for (size_t step = 0; step < steadying->horizon; step++)
        for (size_t s = 0; s < SETTINGS && isfinite((actual[step] - mean[step]) / scale); s++) {
            double moved = steadied(&usual, strengths[s / ECHOES], echoes[s % ECHOES], step, mean[step]);
            double miss = fabs(moved - actual[step]) / scale;
            losses[s] += squared ? miss * miss : miss;
        }
}

static bool learn(Steadying *steadying, const FitTask *task, GError **error)
{
    steadying->horizon = task->shape.horizon;
    return peers_learn(&steadying->peers, task, task_season(task), error) &&
           last_year_learn(&steadying->last_year, task, error);
}

bool steadying_choose(Steadying *steadying, const FitTask *task, const Backtest *backtest,
                      const double *blended, GError **error)
{
    if (!learn(steadying, task, error))
        return false;
    double losses[SETTINGS] = {0};
    for (size_t o = 0; o < backtest->count; o++)
        add_losses(steadying, backtest, o, blended + o * steadying->horizon, shape_is_sparse(&task->shape),
                   losses);
    size_t best = 0;
    for (size_t s = 1; s < SETTINGS; s++)
        best = losses[s] < fmin(losses[best], MARGIN * losses[0]) ? s : best;
    /* The series that need a pull most have too few values to be held out, so a slight one is presumed. */
    size_t presumed = PRESUMED + best % ECHOES;
    if (task->shape.items >= LEAST_ITEMS && best < presumed && losses[presumed] < TOLERANCE * losses[best])
        best = presumed;
    steadying->strength = strengths[best / ECHOES];
    steadying->echo = echoes[best % ECHOES];
    if (best == 0)
        steadying_clear(steadying);
    return true;
}

bool steadying_refit(Steadying *steadying, const Steadying *previous, const FitTask *task, GError **error)
{
    *steadying = (Steadying){previous->strength, .echo = previous->echo};
    return !steadying_acts(previous) || learn(steadying, task, error);
}

void steadying_transfer(Archive *archive, Steadying *steadying)
{
    ARCHIVE_VALUE(archive, steadying->strength);
    ARCHIVE_VALUE(archive, steadying->echo);
    if (!steadying_acts(steadying))
        return;
    archive_horizon(archive, &steadying->horizon, MODEL_MAX_HORIZON);
    peers_transfer(archive, &steadying->peers);
    last_year_transfer(archive, &steadying->last_year);
}

void steadying_clear(Steadying *steadying)
{
    peers_clear(&steadying->peers);
    last_year_clear(&steadying->last_year);
}
