#include "core/models/marginal.h"

#include <float.h>
#include <glib.h>
#include <math.h>
#include <pthread.h>

#include "core/base/simd.h"
#include "core/base/statistics.h"

#define LAST (MARGINAL_KNOTS - 1)
/* Leaves room to add up any number of series without overflow. */
#define LARGEST (DBL_MAX / 1e12)
#define SCORES_AT_ONCE 256

const double marginal_levels[MARGINAL_KNOTS] = {0.001, 0.005, 0.01, 0.025, 0.05, 0.1,   0.15,
                                                0.2,   0.3,   0.4,  0.5,   0.6,  0.7,   0.8,
                                                0.85,  0.9,   0.95, 0.975, 0.99, 0.995, 0.999};

static double knot_scores[MARGINAL_KNOTS];
static float least_scores[MARGINAL_KNOTS]; /* the least float that is not below the knot's score */
static double mean_weights[MARGINAL_KNOTS];
/* [first][last] the score of a value that these knots share. */
static double shared_scores[MARGINAL_KNOTS][MARGINAL_KNOTS];

/* Between two knots the quantile is linear in the score, so its integral against the density has a closed
 * form. */
static void build_tables(void)
{
    for (size_t k = 0; k <= LAST; k++) {
        knot_scores[k] = normal_score(marginal_levels[k]);
        float nearest = (float)knot_scores[k];
        least_scores[k] = nearest < knot_scores[k] ? nextafterf(nearest, INFINITY) : nearest;
        for (size_t last = k; last <= LAST; last++)
            shared_scores[k][last] =
                normal_score(((k ? marginal_levels[k] : 0) + (last == LAST ? 1 : marginal_levels[last])) / 2);
    }
    for (size_t k = 0; k < LAST; k++) {
        double from = k == 0 ? -INFINITY : knot_scores[k], to = k + 1 == LAST ? INFINITY : knot_scores[k + 1];
        double mass = normal_cdf(to) - normal_cdf(from), moment = normal_density(from) - normal_density(to);
        double upper = (moment - knot_scores[k] * mass) / (knot_scores[k + 1] - knot_scores[k]);
        mean_weights[k] += mass - upper;
        mean_weights[k + 1] += upper;
    }
}

const double *marginal_scores(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, build_tables);
    return knot_scores;
}

void marginal_bound(Marginal *marginal, Bounds bounds)
{
    double low = fmax(bounds.low, -LARGEST), high = fmin(bounds.high, LARGEST);
    marginal->whole &= ceil(low) <= floor(high);
    if (marginal->whole) {
        low = ceil(low) - 0.5;
        high = floor(high) + 0.499;
    }
    for (size_t k = 0; k <= LAST; k++) {
        low = marginal->knots[k] > low ? marginal->knots[k] : low;
        marginal->knots[k] = low < high ? low : high;
    }
}

double marginal_quantile(const Marginal *marginal, Bounds bounds, double score)
{
    const double *scores = marginal_scores(), *knots = marginal->knots;
    size_t k = 0;
    while (k + 1 < LAST && score >= scores[k + 1])
        k++;
    double value = knots[k] + (score - scores[k]) / (scores[k + 1] - scores[k]) * (knots[k + 1] - knots[k]);
    /* Rounding must not carry a value past the next knot, or quantiles would cross. */
    value = k + 1 < LAST ? fmin(value, knots[k + 1]) : value;
    return marginal->whole ? CLAMP(floor(value + 0.5), ceil(bounds.low), floor(bounds.high))
                           : CLAMP(value, bounds.low, bounds.high);
}

/* Three loops, since the compiler vectorises badly one that looks values up. */
VECTORISED void marginal_quantiles(const Marginal *marginal, Bounds bounds, const float *scores, size_t count,
                                   double *out)
{
    const double *at = marginal_scores(), *knots = marginal->knots;
    double slopes[LAST];
    for (size_t k = 0; k < LAST; k++)
        slopes[k] = (knots[k + 1] - knots[k]) / (at[k + 1] - at[k]);
    for (size_t done = 0; done < count; done += SCORES_AT_ONCE) {
        size_t part = MIN(count - done, SCORES_AT_ONCE);
        int segments[SCORES_AT_ONCE];
        for (size_t n = 0; n < part; n++) {
            int k = 0;
            UNROLL (20)
                for (size_t knot = 1; knot < LAST; knot++)
                    k += scores[done + n] >= least_scores[knot];
            segments[n] = k;
        }
        for (size_t n = 0; n < part; n++)
            out[done + n] = knots[segments[n]] + (scores[done + n] - at[segments[n]]) * slopes[segments[n]];
    }
    bool whole = marginal->whole;
    if (whole)
        bounds = (Bounds){ceil(bounds.low), floor(bounds.high)};
#pragma omp simd
    for (size_t n = 0; n < count; n++) {
        double value = whole ? floor(out[n] + 0.5) : out[n];
        value = value > bounds.low ? value : bounds.low;
        out[n] = value < bounds.high ? value : bounds.high;
    }
}

VECTORISED double marginal_score(const Marginal *marginal, double value)
{
    const double *scores = marginal_scores(), *knots = marginal->knots;
    size_t below = 0, not_above = 0;
    for (size_t k = 0; k <= LAST; k++) {
        below += knots[k] < value;
        not_above += knots[k] <= value;
    }
    if (not_above > below)
        return shared_scores[below][not_above - 1];
    if (below == 0 || below > LAST)
        return scores[below ? LAST : 0];
    double share = (value - knots[below - 1]) / (knots[below] - knots[below - 1]);
    return scores[below - 1] + share * (scores[below] - scores[below - 1]);
}

/* A count's mean is its least value plus the chances of exceeding that and each value after it. */
static double mean_of_count(const Marginal *marginal)
{
    double least = marginal_at(marginal, 0), mean = least;
    for (size_t k = 0; k < (size_t)(marginal_at(marginal, LAST) - least); k++)
        mean += normal_cdf(-marginal_score(marginal, least + (double)k + 0.5));
    return mean;
}

double marginal_mean(const Marginal *marginal)
{
    if (marginal->whole && marginal->knots[LAST] - marginal->knots[0] < MARGINAL_ROUNDED_RANGE)
        return mean_of_count(marginal);
    marginal_scores();
    double median = marginal->knots[MARGINAL_MEDIAN], offset = 0;
    for (size_t k = 0; k <= LAST; k++)
        offset += mean_weights[k] * (marginal->knots[k] - median);
    return CLAMP(median + offset, marginal->knots[0], marginal->knots[LAST]);
}

Marginal marginal_of_counts(const double *cumulative, size_t count)
{
    Marginal marginal = {.whole = true};
    for (size_t k = 0, value = 0; k <= LAST; k++) {
        while (value < count && cumulative[value] < marginal_levels[k])
            value++;
        double below = value ? cumulative[value - 1] : 0, up_to = value < count ? cumulative[value] : 1;
        marginal.knots[k] = (double)value - 0.5 + (marginal_levels[k] - below) / (up_to - below);
    }
    return marginal;
}

double marginal_pinball(const Marginal *marginal, double actual)
{
    static const size_t deciles[] = {5, 7, 8, 9, 10, 11, 12, 13, 15};
    double loss = 0;
    for (size_t d = 0; d < G_N_ELEMENTS(deciles); d++) {
        double over = actual - marginal_at(marginal, deciles[d]);
        loss += 2 * over * (marginal_levels[deciles[d]] - (over < 0));
    }
    return loss / 9;
}

double marginal_variance(const Marginal *marginal, double *gain)
{
    const double *scores = marginal_scores();
    double median = marginal_at(marginal, MARGINAL_MEDIAN), mean = 0, squares = 0, with_score = 0, unit = 0;
    for (size_t k = 0; k <= LAST; k++) {
        double offset = marginal_at(marginal, k) - median;
        mean += mean_weights[k] * offset;
        squares += mean_weights[k] * offset * offset;
        with_score += mean_weights[k] * offset * scores[k];
        unit += mean_weights[k] * scores[k] * scores[k];
    }
    *gain = with_score / unit;
    return fmax(squares - mean * mean, 0) / unit;
}
