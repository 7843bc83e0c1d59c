/* Small statistics on plain arrays. */
#pragma once

#include <stddef.h>

/* Ascending. The values must not be NaN. */
void sort_doubles(double *values, size_t count);
/* Interpolates between order statistics; `count` is at least 1. */
double sorted_quantile(const double *sorted, size_t count, double level);
/* The same for values in any order, which it sorts; NaN if there are none. */
double quantile_of(double *values, size_t count, double level);

/* How many are not NaN. */
size_t count_present(const double *values, size_t count);
/* Weights that add up to 1, from their logarithms. */
void softmax(const double *logs, size_t count, double *weights);
double dot_product(const double *a, const double *b, size_t count);
/* The mean of |x[t] - x[t - lag]| over the pairs that have both values; NaN if there are none. `pairs`,
 * unless NULL, receives their number. */
double mean_change(const double *values, size_t count, size_t lag, size_t *pairs);

/* Solves a symmetric positive definite system, of which it reads and spoils the lower triangle of
 * matrix[size][size]. An unknown that the earlier ones make redundant gets 0. */
void solve_normal_equations(double *matrix, double *vector, size_t size);

double normal_cdf(double score);
double normal_density(double score);
/* The inverse of normal_cdf, for a level inside (0, 1). */
double normal_score(double level);
