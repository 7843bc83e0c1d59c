#include <string.h>

#include "core/base/memory.h"
#include "core/base/statistics.h"
#include "core/evaluate/origin_blocks.h"
#include "core/evaluate/paths.h"
#include "core/evaluate/totals.h"

#define PATHS 100
#define MOST_STEPS 12000
#define FEWEST_TOTALS 30
#define ROUNDS 6
#define TIE_BONUS 0.3

/* A sample of the origins of which most steps are known. Totals run over those steps. */
typedef struct {
    const Replay *replay;
    const Copula *copula;
    size_t count;
    size_t *positions;
    Bounds *bounds;
    Marginal *marginals; /* [count][horizon] */
    double *covered;     /* [count] as share_covered last gave it */
    double *links;       /* [horizon] as they were fitted */
    double lasting;      /* likewise */
} Totals;

static void totals_clear(Totals *totals)
{
    void *owned[] = {totals->positions, totals->bounds, totals->marginals, totals->covered, totals->links};
    for (size_t k = 0; k < G_N_ELEMENTS(owned); k++)
        g_free(owned[k]);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Totals, totals_clear)

static size_t known_steps(const Backtest *backtest, size_t position)
{
    return count_present(backtest->actual + position * backtest->horizon, backtest->horizon);
}

static bool totals_gather(Totals *totals, GError **error)
{
    const Replay *replay = totals->replay;
    const Backtest *backtest = replay->backtest;
    size_t horizon = backtest->horizon, most = MOST_STEPS / horizon + 1, known = 0, fullest = 2;
    totals->positions = TRY_NEW(size_t, most, error);
    totals->bounds = TRY_NEW(Bounds, most, error);
    totals->marginals = TRY_NEW(Marginal, (most * horizon), error);
    totals->covered = TRY_NEW(double, most, error);
    if (!totals->positions || !totals->bounds || !totals->marginals || !totals->covered)
        return false;
    for (size_t o = 0; o < backtest->count; o++)
        fullest = MAX(fullest, known_steps(backtest, o));
    size_t enough = (3 * fullest + 3) / 4;
    for (size_t o = 0; o < backtest->count; o++)
        known += known_steps(backtest, o) >= enough;
    for (size_t o = 0, seen = 0; o < backtest->count; o++) {
        if (known_steps(backtest, o) < enough || seen++ * most < totals->count * known)
            continue;
        size_t n = totals->count++;
        totals->positions[n] = o;
        totals->bounds[n] = replay->marginals(replay->context, o, totals->marginals + n * horizon);
    }
    return true;
}

/* Whether the band holds the actual total. A total of counts ties with many paths, and so takes a range of
 * levels, which the band holds in part. Users count that as held, which makes such bands look wide; so it
 * counts for a little more than its part. */
static double share_covered(const double *paths, size_t horizon, const double *actual)
{
    double below = 0, up_to = 1;
    for (size_t k = 0; k < PATHS; k++) {
        double excess = 0;
        for (size_t step = 0; step < horizon; step++)
            excess += isnan(actual[step]) ? 0 : paths[step * PATHS + k] - actual[step];
        below += excess < 0;
        up_to += excess <= 0;
    }
    double low = (PATHS + 1) * (1 - BAND_COVERAGE) / 2, high = PATHS + 1 - low;
    double part = fmax(fmin(up_to, high) - fmax(below, low), 0) / (up_to - below);
    return part > 0 && up_to - below > 1 ? part + TIE_BONUS * (1 - part) : part;
}

/* A change of 1 makes every step alike, and one of -1 makes them independent. */
static void apply_change(Copula *copula, const Totals *totals, double change)
{
    copula->lasting = totals->lasting + change * (change > 0 ? 1 - totals->lasting : totals->lasting);
    for (size_t step = 0; step < copula->horizon; step++)
        copula->links[step] = totals->links[step] * (1 + fmin(change, 0));
}

static bool measure_block(void *context, OriginBlock block, GError **error)
{
    const Totals *totals = context;
    const Backtest *backtest = totals->replay->backtest;
    size_t horizon = backtest->horizon;
    g_autofree double *paths = TRY_NEW(double, (horizon * PATHS), error);
    if (!paths)
        return false;
    /* One series' own dependence between steps does not involve the common factors. */
    Copula alone = *totals->copula;
    alone.factors = 0;
    for (size_t n = block.first; n < block.end; n++) {
        g_autoptr(PathSampler) sampler = path_sampler_new(&alone, n, PATHS, horizon, error);
        if (!sampler)
            return false;
        memset(paths, 0, horizon * PATHS * sizeof *paths);
        const float *draws =
            path_sampler_draw(sampler, backtest->panel, backtest->origins[totals->positions[n]].track);
        for (size_t step = 0; step < horizon; step++)
            paths_add(&totals->marginals[n * horizon + step], totals->bounds[n], draws + step * PATHS, PATHS,
                      paths + step * PATHS);
        totals->covered[n] = share_covered(paths, horizon, backtest->actual + totals->positions[n] * horizon);
    }
    return true;
}

static bool measure(Totals *totals, double *coverage, GError **error)
{
    if (!origin_blocks_try(totals->replay->crew, totals->count, totals->copula->horizon, measure_block,
                           totals, error))
        return false;
    *coverage = 0;
    for (size_t n = 0; n < totals->count; n++)
        *coverage += totals->covered[n] / (double)totals->count;
    return true;
}

bool totals_tune_steps(Copula *copula, const Replay *replay, GError **error)
{
    double horizons = replay->backtest->independent / sqrt((double)copula->horizon), coverage;
    if (copula->horizon < 2 || horizons < FEWEST_TOTALS)
        return true;
    g_auto(Totals) totals = {replay, copula, .lasting = copula->lasting,
                             .links = g_memdup2(copula->links, copula->horizon * sizeof *copula->links)};
    if (!totals_gather(&totals, error) || !measure(&totals, &coverage, error))
        return false;
    double doubt = sqrt(BAND_COVERAGE * (1 - BAND_COVERAGE) / fmin(horizons, (double)totals.count));
    if (totals.count < FEWEST_TOTALS || fabs(coverage - BAND_COVERAGE) < 1.5 * doubt)
        return true;
    bool too_narrow = coverage < BAND_COVERAGE;
    double low = too_narrow ? 0 : -0.5, high = too_narrow ? 0.95 : 0;
    for (size_t round = 0; round < ROUNDS; round++) {
        apply_change(copula, &totals, (low + high) / 2);
        if (!measure(&totals, &coverage, error))
            return false;
        *(coverage < BAND_COVERAGE + (too_narrow ? 0 : doubt) ? &low : &high) = (low + high) / 2;
    }
    apply_change(copula, &totals, high);
    return true;
}
