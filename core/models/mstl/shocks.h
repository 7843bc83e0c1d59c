/* Spikes and jumps in level so large that they would swamp any fit by least squares, and pass for a season or
 * a trend. What recurs a season earlier or later is neither. */
#pragma once

#include "core/models/local/local.h"

/* How large each must be. Infinite if the bulk of the values is constant, for then the exceptions are all
 * there is to forecast. */
typedef struct {
    double spike, jump;
} Shocks;

Shocks shocks_measure(Stretch series);

/* A copy for g_free, with NaN for each spike, and with the values before each jump moved to the level after
 * it. The first value stays present, and the last one as it is. */
double *shocks_remove(Shocks limits, const LocalSettings *settings, Stretch series);
