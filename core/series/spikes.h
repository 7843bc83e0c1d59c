/* Spikes so wild that they would swamp any fit by least squares, and pass for a season or a trend. */
#pragma once

#include <stddef.h>

typedef struct {
    double low, high;
} Bulk;

/* The range of the middle 90% of the values, from a sample. Unbounded if too few are present to tell. */
Bulk bulk_measure(const double *values, size_t count);

/* Puts NaN for each spike: up to three values in a row that lie far outside the bulk, and do not recur a
 * season apart. Two such values at the end are a new level. Returns where the newest spike ends; 0 if there
 * is none. */
size_t spikes_blank(double *values, size_t count, const size_t *seasons, size_t season_count);
