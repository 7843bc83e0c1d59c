/* Cleaning that the per-series kinds share. */
#pragma once

#include "core/models/local/local.h"
#include "core/series/spikes.h"

/* A copy for g_free, after spikes_blank. The first and the last value stay present, so a spike there gets a
 * stand-in. */
double *spikes_remove(const LocalSettings *settings, Stretch series);
