/* The sums of products that least squares needs, over every window of a set of series.
 *
 * A window is `lookback` inputs followed by `horizon` targets. Consecutive windows overlap in all but one
 * value, so entry (i+1, j+1) of their Gram matrix is entry (i, j) plus a product from the end of the series,
 * less one from its start. That makes the cost steps x width, where forming the windows costs steps x
 * width^2. */
#pragma once

#include "core/base/error.h"

typedef struct {
    size_t lookback, width; /* width = lookback + horizon */
    double *gram;           /* [lookback][width]; valid after moments_finish */
    double *spread;         /* [width] each position times the deviation of its window's inputs */
    double spread_squared;
    double *edges; /* private: starts and ends of series that are not yet in `gram` */
    size_t edge_count;
} Moments;

bool moments_start(Moments *moments, size_t lookback, size_t horizon, GError **error);
/* Adds every window of these values, which hold no NaN. `scratch` has room for `count` values. */
void moments_add(Moments *moments, const double *values, size_t count, double *scratch);
void moments_finish(Moments *moments);
void moments_clear(Moments *moments);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Moments, moments_clear)
