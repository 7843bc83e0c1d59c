/* Small statistics on plain arrays. */
#pragma once

#include <stddef.h>

/* Ascending. The values must not be NaN. */
void sort_doubles(double *values, size_t count);
/* Interpolates between order statistics; `count` is at least 1. */
double sorted_quantile(const double *sorted, size_t count, double level);

double dot_product(const double *a, const double *b, size_t count);
/* The mean of |x[t] - x[t - lag]| over the pairs that have both values; NaN if there are none. `pairs`,
 * unless NULL, receives their number. */
double mean_change(const double *values, size_t count, size_t lag, size_t *pairs);

double normal_cdf(double score);
double normal_density(double score);
/* The inverse of normal_cdf, for a level inside (0, 1). */
double normal_score(double level);
