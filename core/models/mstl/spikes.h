/* Lone values so far from their neighbours that they would swamp any fit by least squares. */
#pragma once

#include "core/models/local/local.h"

/* How far a value must stand out to be a spike: several times the range of the bulk of these values. Infinite
 * if the bulk is constant, for then the exceptions are all there is to forecast. */
double spikes_limit(Stretch series);

/* A copy for g_free, with NaN for each value that lies over `limit` beyond both of its neighbours, unless it
 * recurs a season earlier or later. The first and the last value stay: they may belong to another level. */
double *spikes_drop(const LocalSettings *settings, Stretch series, double limit);
