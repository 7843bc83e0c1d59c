/* The distribution of one series at one step: its quantiles at fixed levels, joined by straight lines when
 * drawn against normal scores, and continued straight beyond the outer ones. A normal distribution is one
 * line. */
#pragma once

#include <math.h>
#include <stdbool.h>
#include <stddef.h>

#define MARGINAL_KNOTS 21
#define MARGINAL_MEDIAN (MARGINAL_KNOTS / 2)
/* The knots of the 0.1 and 0.9 quantiles. */
#define MARGINAL_LOW 5
#define MARGINAL_HIGH (MARGINAL_KNOTS - 1 - MARGINAL_LOW)
/* The share of values between those two. */
#define BAND_COVERAGE 0.8

/* marginal_mean rounds a count only over a narrower range than this. Over a wider one that hardly matters. */
#define MARGINAL_ROUNDED_RANGE 32

extern const double marginal_levels[MARGINAL_KNOTS];

typedef struct {
    double knots[MARGINAL_KNOTS]; /* ascending */
    bool whole; /* a count: the knots are of a continuous value, and the count is that value rounded */
} Marginal;

/* Either may be infinite. */
typedef struct {
    double low, high;
} Bounds;

/* [MARGINAL_KNOTS] the normal scores of the levels. */
const double *marginal_scores(void);

/* The quantile at marginal_levels[knot]. */
static inline double marginal_at(const Marginal *marginal, size_t knot)
{
    return marginal->whole ? floor(marginal->knots[knot] + 0.5) : marginal->knots[knot];
}

/* The sum over the nine deciles of twice the pinball loss, divided by nine. */
double marginal_pinball(const Marginal *marginal, double actual);

/* Makes the knots finite and brings them inside the bounds. */
void marginal_bound(Marginal *marginal, Bounds bounds);
/* The quantile at the level whose normal score this is. */
double marginal_quantile(const Marginal *marginal, Bounds bounds, double score);
/* The same for many scores. */
void marginal_quantiles(const Marginal *marginal, Bounds bounds, const float *scores, size_t count,
                        double *out);
/* The inverse, kept within the outer knots. A value that several knots share gets the middle of their scores.
 */
double marginal_score(const Marginal *marginal, double value);
double marginal_mean(const Marginal *marginal);
/* Approximate. `gain` receives the value's covariance with its normal score. */
double marginal_variance(const Marginal *marginal, double *gain);

/* cumulative[k] is the probability of k or less, for k below `count`; the rest lies at `count`. */
Marginal marginal_of_counts(const double *cumulative, size_t count);
