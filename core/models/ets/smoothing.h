/* Automatic exponential smoothing without a season, for other kinds to use on what is left of a series once
 * they have taken its seasons out. Both functions are pure; `Stretch.grid` is not read. */
#pragma once

#include "core/models/local/local.h"

#define SMOOTHING_RECORD 64

/* Chooses among no trend, a damped one and a straight one, with additive errors. False without any value. */
bool smoothing_fit(Stretch series, double record[SMOOTHING_RECORD]);
/* Fills mean[steps] for the steps after `recent`, which may start and end anywhere. */
void smoothing_forecast(const double record[SMOOTHING_RECORD], Stretch recent, size_t steps, double *mean);
