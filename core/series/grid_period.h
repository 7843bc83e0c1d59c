/* Finds the period that points keep. Private to the grid's own files. */
#pragma once

#include "core/series/grid_sample.h"

#define HALF_MONTH_DAYS 15

/* With a count of 0 if the points show none. */
Period grid_find_period(const GridSample *sample);
/* The period of the newest points, where they have plainly left that of the older ones. The sample then
 * keeps only those. */
Period grid_find_current_period(GridSample *sample);
/* Sets `grid` if the points keep to two days of the month, give or take a long weekend. */
bool grid_find_twice_a_month(const GridSample *sample, Grid *grid);
