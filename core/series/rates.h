/* A counter's readings as rates of increase. */
#pragma once

#include "core/series/layout.h"

/* At each reading but the first, the increase per second since the one before, or per step where the timeline
 * counts steps. After a fall the counter is taken to have started again from 0. It needs two readings, and
 * borrows their names and times. The result is one block, for g_free. */
Series *rates_of(const Series *counter, const Timeline *timeline, GError **error);

/* The mean over time of `count` rates, two or more, from the `first` on. They share a step of the grid, and
 * are from rates_of. */
double rates_mean(const Series *rates, size_t first, size_t count, const Grid *grid);
