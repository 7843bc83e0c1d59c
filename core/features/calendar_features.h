/* Where a step lies in the local calendar. */
#pragma once

#include "core/series/grid.h"

size_t calendar_width(const Grid *grid);
/* The time of day on grids finer than a day, the weekday on those finer than a week, and the days of the
 * month and of the year on daily and weekly ones. Monthly and coarser grids give only the period's place in
 * its year, and numbered steps their place in `season`. */
float *calendar_features(const Grid *grid, int64_t index, size_t season, float *out);
/* One of those columns in words. */
const char *calendar_name(const Grid *grid, size_t column);
