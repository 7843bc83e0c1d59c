/* The Theta models of Fiorucci, Pellegrini, Louzada, Petropoulos and Koehler (2016), on a series without a
 * season. The forecast of step t is
 *
 *     level[t-1] + drift * ((1 - alpha)^(t-1) A + (1 - (1 - alpha)^t) / alpha B),
 *
 * where the level is simple exponential smoothing, drift is 1 - 1 / theta, and A + B t is the least-squares
 * line: through all values, or in a dynamic model through those before t. The first level is always the one
 * with the least squared error. A missing value corrects nothing. */
#pragma once

#include "core/models/local/local.h"

typedef struct {
    double alpha, drift;
} Theta;

/* The least squared errors one step ahead. A `drift` of NaN is estimated too. */
Theta lines_fit(Stretch series, bool is_dynamic, double drift);
/* Adds `weight` times the forecasts to mean[steps]. */
void lines_forecast(Theta theta, Stretch series, bool is_dynamic, double weight, size_t steps, double *mean);
