/* Features of a past covariate, from its window as window_history gives it. */
#pragma once

#include <stddef.h>

#define COVARIATE_WIDTH 7

/* The window's newest values and their change over a season, then its values a horizon and a season before
 * the step to forecast. `window` is NULL where the item has no values. */
float *covariate_features(const float *window, size_t lookback, size_t season, size_t horizon, size_t step,
                          float *out);
