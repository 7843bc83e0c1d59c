#include "core/models/additive/carry.h"

#include <glib.h>
#include <math.h>

#define MOST_RESIDUALS 2000
/* In multiples of 1 / smoothing, after which a residual's weight is below 2%. */
#define REACH 4
/* A fitted curve's residuals have no level, but later ones will. So a level may remember only this share of
 * them. */
#define LONGEST_MEMORY 0.1
#define SLOWEST_DECAY 0.995

static inline double follow(double level, double residual, double smoothing)
{
    return isnan(residual) ? level : (1 - smoothing) * level + smoothing * residual;
}

/* Sets the best decay for the carry's smoothing, and returns the squared errors that remain. */
static double fit_decay(Carry *carry, const double *residuals, size_t count)
{
    double level = 0, misses = 0, crossed = 0, distances = 0;
    for (size_t t = 0; t + 1 < count; t++) {
        level = follow(level, residuals[t], carry->smoothing);
        double miss = residuals[t + 1] - level, distance = residuals[t] - level;
        if (isnan(miss))
            continue;
        misses += miss * miss;
        crossed += isnan(distance) ? 0 : miss * distance;
        distances += isnan(distance) ? 0 : distance * distance;
    }
    carry->decay = crossed > 0 ? fmin(crossed / distances, SLOWEST_DECAY) : 0;
    return misses - carry->decay * (2 * crossed - carry->decay * distances);
}

Carry carry_fit(const double *residuals, size_t count)
{
    double longest = fmin(LONGEST_MEMORY * (double)count, (double)CARRY_LOOKBACK / REACH), least = INFINITY;
    size_t used = MIN(count, MOST_RESIDUALS);
    Carry best = {1, 0};
    for (int memory = 1; memory <= longest; memory *= 2) {
        Carry carry = {.smoothing = 1.0 / memory};
        double squares = fit_decay(&carry, residuals + count - used, used);
        if (squares < least) {
            least = squares;
            best = carry;
        }
    }
    return best;
}

size_t carry_reach(Carry carry)
{
    return (size_t)fmax(fmin(REACH / carry.smoothing, CARRY_LOOKBACK), 1);
}

void carry_forward(Carry carry, const double *residuals, size_t count, size_t steps, double *mean)
{
    /* Dividing by the weight seen keeps the level whole where gaps leave few residuals. */
    double level = 0, weight = 0;
    for (size_t t = 0; t < count; t++) {
        level = follow(level, residuals[t], carry.smoothing);
        weight = follow(weight, isnan(residuals[t]) ? NAN : 1, carry.smoothing);
    }
    level /= weight;
    double distance = residuals[count - 1] - level;
    for (size_t step = 0; step < steps; step++) {
        distance *= carry.decay;
        mean[step] += level + distance;
    }
}
