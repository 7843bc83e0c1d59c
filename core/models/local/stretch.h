/* Checks and cleaning of a Stretch. */
#pragma once

#include "core/models/local/local.h"
#include "core/series/spikes.h"

static inline Stretch stretch_with(Stretch series, const double *values)
{
    series.values = values;
    return series;
}

/* NaNs do not count. */
bool values_are_positive(Stretch series);

/* A copy for g_free, after spikes_blank. The first and the last value stay present, so a spike there gets a
 * stand-in. */
double *spikes_remove(const LocalSettings *settings, Stretch series);
