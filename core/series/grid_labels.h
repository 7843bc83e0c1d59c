/* Where a grid's labels and cells fall. Private to the grid's own files. */
#pragma once

#include "core/series/grid.h"

/* How many of a series' newest points place its labels. */
#define GRID_LABEL_POINTS 16

/* With labels on natural boundaries: the hour as it is at `time`, local midnight, Monday, the 1st. */
Grid grid_on_boundaries(const Timeline *timeline, Period period, int64_t time);
/* Gives a grid of 15 days the two days of the month on which most of these times fall. */
void grid_place_twice_a_month(Grid *grid, const int64_t *times, size_t count);
/* Moves the labels to where these times fall. `scratch` holds `count` numbers, and `count` is not 0. */
void grid_place_labels(Grid *grid, const int64_t *times, size_t count, int64_t *scratch);
