/* How much of a backtest's bias may be the luck of its dates: many series that miss one holiday are one
 * witness. */
#pragma once

#include <stddef.h>
#include <stdint.h>

/* The variance of the mean of errors[count] that comes from what those at the same one of indices[count]
 * share. Such a shock is taken to last a horizon. 0 if they share nothing. */
double drift_variance(const double *errors, const int64_t *indices, size_t count, size_t horizon);
