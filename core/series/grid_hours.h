/* Grids that skip closed time. Private to the grid's own files. */
#pragma once

#include "core/series/grid.h"

/* In slots that are the cells of `grid`. */
Timetable grid_find_timetable(const Grid *grid, const Series *const *series, size_t count);

/* For a fixed period, which then runs on the local clock. */
int64_t grid_hours_index(const Grid *grid, int64_t time);
int64_t grid_hours_time(const Grid *grid, int64_t index);
