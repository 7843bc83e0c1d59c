/* Jumps in level so large that they would pass for a season or a trend. What recurs a season earlier or later
 * is no jump. */
#pragma once

#include "core/models/local/local.h"

/* How large one must be. Infinite if most changes are the same. */
double jumps_limit(Stretch series);

/* A copy for g_free, without spikes (see spikes_remove), and with the values before each jump moved to the
 * level after it. */
double *jumps_remove(double limit, const LocalSettings *settings, Stretch series);
