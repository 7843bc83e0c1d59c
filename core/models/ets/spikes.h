/* Spikes so wild that they would swamp any fit by least squares, and pass for a season or a trend. */
#pragma once

#include "core/models/local/local.h"

typedef struct {
    double low, high;
} Bulk;

/* The range of the middle 90% of the values, from a sample. Unbounded if too few are present to tell. */
Bulk bulk_measure(const double *values, size_t count);

/* A copy for g_free, with NaN for each spike: up to three values in a row that lie far outside the bulk, and
 * do not recur a season apart. The first and the last value stay present, so a spike there gets a stand-in.
 * Two such values at the end are a new level. */
double *spikes_remove(const LocalSettings *settings, Stretch series);
