/* Forecasts what is left of a series without its seasons. Exponential smoothing step by step sees the near
 * future, but mistakes wiggles within a cycle for a trend. So further ahead it is blended with the smoothing
 * of whole cycles' means (Kourentzes et al. 2014), by how well each did on the fitted values. */
#pragma once

#include "core/models/ets/smoothing.h"

/* Only doubles, so that it can lie in a record. */
typedef struct {
    double by_step[SMOOTHING_RECORD], by_cycle[SMOOTHING_RECORD];
    double cycle_share; /* the weight that `by_cycle` approaches; 0 if it is not fitted */
} Rest;

/* `cycle` is in steps, and 0 for none. In both functions only the last value must be present. */
bool rest_fit(Rest *rest, Stretch series, size_t cycle);
/* Fills mean[steps]. */
void rest_forecast(const Rest *rest, Stretch recent, size_t cycle, size_t steps, double *mean);
