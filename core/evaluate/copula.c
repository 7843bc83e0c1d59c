#include "core/evaluate/copula.h"

#include <math.h>

#include "core/base/memory.h"
#include "core/evaluate/factors.h"
#include "core/models/model.h"

#define USUAL_LINK 0.6
#define STRONGEST_LINK 0.9995
#define ERRORS_PER_LINK 100

/* Sums over origins, by step. */
typedef struct {
    double count;                       /* origins that have this step and the one before */
    double product;                     /* of the two scores */
    double power;                       /* the mean of their squares */
    double with_earlier, earlier_count; /* of this score with each earlier one */
} StepSums;

/* Returns the scores' mean square. */
static double sum_steps(const Backtest *backtest, const float *scores, StepSums *sums)
{
    double squares = 0, count = 0;
    for (size_t o = 0; o < backtest->count; o++) {
        const float *path = scores + o * backtest->horizon;
        double earlier = 0, earlier_count = 0;
        for (size_t step = 0; step < backtest->horizon; step++) {
            if (isnan(path[step]))
                continue;
            if (step > 0 && !isnan(path[step - 1])) {
                sums[step].count++;
                sums[step].product += path[step] * path[step - 1];
                sums[step].power += (path[step] * path[step] + path[step - 1] * path[step - 1]) / 2;
            }
            sums[step].with_earlier += path[step] * earlier;
            sums[step].earlier_count += earlier_count;
            earlier += path[step];
            earlier_count++;
            squares += path[step] * path[step];
            count++;
        }
    }
    return squares > 0 ? squares / count : 1;
}

/* The correlation of each step with the one before, from as many neighbouring steps as it takes. */
static void estimate_neighbours(const StepSums *sums, size_t horizon, double independent, double *neighbours)
{
    double total = 0;
    for (size_t step = 1; step < horizon; step++)
        total += sums[step].count;
    double worth = total > 0 ? fmin(independent * sqrt((double)horizon) / total, 1) : 0;
    for (size_t step = 1; step < horizon; step++) {
        StepSums near = sums[step];
        for (size_t reach = 1; reach < horizon && near.count * worth < ERRORS_PER_LINK; reach++) {
            const StepSums none = {0}, *before = reach < step ? &sums[step - reach] : &none;
            const StepSums *after = step + reach < horizon ? &sums[step + reach] : &none;
            near.count += before->count + after->count;
            near.product += before->product + after->product;
            near.power += before->power + after->power;
        }
        double seen = near.count * worth, weight = near.power > 0 ? seen / (seen + 3) : 0;
        neighbours[step] = USUAL_LINK + (weight > 0 ? weight * (near.product / near.power - USUAL_LINK) : 0);
    }
}

/* Sets the chain that keeps these neighbour correlations beside a lasting part, or with `strength` below 0
 * that weakens them. Returns the variance of a path's sum. */
static double set_chain(Copula *copula, const double *neighbours, double strength)
{
    copula->lasting = fmax(strength, 0);
    double horizon = (double)copula->horizon, with_earlier = 0, variance = horizon;
    for (size_t step = 1; step < copula->horizon; step++) {
        double link = (neighbours[step] - copula->lasting) / (1 - copula->lasting) * (1 + fmin(strength, 0));
        copula->links[step] = CLAMP(link, -STRONGEST_LINK, STRONGEST_LINK);
        with_earlier = copula->links[step] * (with_earlier + 1);
        variance += 2 * with_earlier;
    }
    return copula->lasting * horizon * horizon + (1 - copula->lasting) * variance;
}

/* Matches the correlation of neighbouring steps and the variance of a path's sum, and returns that variance.
 */
static double fit_steps(Copula *copula, const StepSums *sums, double power, double independent,
                        double *neighbours)
{
    size_t horizon = copula->horizon;
    estimate_neighbours(sums, horizon, independent, neighbours);
    double seen = (double)horizon, correlation = USUAL_LINK;
    for (size_t step = 1; step < horizon; step++) {
        if (sums[step].earlier_count > 0)
            correlation = sums[step].with_earlier / sums[step].earlier_count / power;
        seen += 2 * (double)step * correlation;
    }
    double paths = independent / sqrt((double)horizon), chain_alone = set_chain(copula, neighbours, 0);
    double wanted = chain_alone + paths / (paths + 2) * (seen - chain_alone);
    double low = wanted > chain_alone ? 0 : -1, high = wanted > chain_alone ? 0.99 : 0;
    for (int round = 0; round < 24; round++)
        *(set_chain(copula, neighbours, (low + high) / 2) < wanted ? &low : &high) = (low + high) / 2;
    return set_chain(copula, neighbours, low);
}

bool copula_fit(Copula *copula, const Backtest *backtest, const float *scores, GError **error)
{
    size_t horizon = backtest->horizon;
    *copula = (Copula){.horizon = horizon, .track_count = backtest->panel->track_count};
    copula->links = TRY_NEW(double, horizon, error);
    g_autofree StepSums *sums = TRY_NEW(StepSums, horizon, error);
    g_autofree double *neighbours = TRY_NEW(double, horizon, error);
    if (!copula->links || !sums || !neighbours)
        return false;
    double power = sum_steps(backtest, scores, sums);
    double variance = fit_steps(copula, sums, power, backtest->independent, neighbours);
    return factors_fit(copula, backtest, scores, fmax(variance / (double)horizon, 1), error);
}

void copula_transfer(Archive *archive, Copula *copula)
{
    archive_horizon(archive, &copula->horizon, MODEL_MAX_HORIZON);
    archive_count(archive, &copula->track_count);
    archive_size(archive, &copula->factors, COPULA_MAX_FACTORS);
    ARCHIVE_VALUE(archive, copula->lasting);
    ARCHIVE_ARRAY(archive, copula->links, copula->horizon);
    ARCHIVE_ARRAY(archive, copula->loadings, (copula->track_count + 1) * copula->factors);
}

void copula_clear(Copula *copula)
{
    g_free(copula->links);
    g_free(copula->loadings);
    *copula = (Copula){0};
}
