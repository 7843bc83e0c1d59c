/* Stand-ins for missing values, for the kinds whose arithmetic cannot skip them. */
#pragma once

#include <stddef.h>

/* Replaces each NaN with a forecast from the values before it, so that nothing leaks backwards: the recent
 * level, or with a season above 1 the previous cycle moved by the recent change between cycles. NaNs before
 * the first value repeat the first cycle. Returns how many values were present; with none it changes nothing.
 */
size_t gaps_fill(double *values, size_t count, size_t season);
