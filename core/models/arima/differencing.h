/* How often a series must be differenced. The values have no gaps. */
#pragma once

#include <stddef.h>

/* The statistic of Kwiatkowski, Phillips, Schmidt and Shin (1992) against a stationary level. */
double kpss_statistic(const double *values, size_t count, size_t lags);
/* How many differences, up to `most`, make the values pass that test. */
size_t differences_needed(const double *values, size_t count, size_t most);
/* The share of the detrended values' variance that a slowly changing season explains (Wang, Smith and Hyndman
 * 2006). 0 with no more than two cycles. */
double seasonal_strength(const double *values, size_t count, size_t period);
