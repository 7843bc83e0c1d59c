/* The distribution of one series at one step: its quantiles at fixed levels, joined by straight lines when
 * drawn against normal scores, and continued straight beyond the outer ones. A normal distribution is one
 * line. */
#pragma once

#include <stddef.h>

#define MARGINAL_KNOTS 21
#define MARGINAL_MEDIAN (MARGINAL_KNOTS / 2)
/* The knots of the 0.1 and 0.9 quantiles. */
#define MARGINAL_LOW 5
#define MARGINAL_HIGH (MARGINAL_KNOTS - 1 - MARGINAL_LOW)

extern const double marginal_levels[MARGINAL_KNOTS];

typedef struct {
    double knots[MARGINAL_KNOTS]; /* ascending */
} Marginal;

/* Either may be infinite. */
typedef struct {
    double low, high;
} Bounds;

/* [MARGINAL_KNOTS] the normal scores of the levels. */
const double *marginal_scores(void);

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

/* The quantiles of a count plus a uniform draw from -0.5 to 0.5, so that rounding one gives the count's own.
 * cumulative[k] is the probability of k or less, for k below `count`; the rest lies at `count`. */
Marginal marginal_of_counts(const double *cumulative, size_t count);
