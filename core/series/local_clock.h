/* Grids of less than a day whose indices count the local clock, so that 9:00 is always a whole number of days
 * from 9:00 and no kind need know that clocks change.
 *
 * With a period of several hours, the labels move with the clock. With one that divides an hour they stay
 * evenly spaced, and are called steps, and an index is called a cell: the cells of a skipped hour have no
 * step, and the steps that repeat an hour fall to its last cell. */
#pragma once

#include "core/series/grid.h"

static inline bool local_clock_has_steps(const Grid *grid)
{
    return grid->on_clock && grid->period.count <= HOUR;
}

static inline bool local_clock_moves_labels(const Grid *grid)
{
    return grid->on_clock && grid->period.count > HOUR;
}

/* The grid whose indices are the steps. Any other grid is returned as it is. */
static inline Grid local_clock_steps(const Grid *grid)
{
    Grid steps = *grid;
    steps.on_clock = local_clock_moves_labels(grid);
    return steps;
}

/* The cell of a step, and the first step in or after a cell. Where there are no steps, both return what they
 * are given. */
int64_t local_clock_cell(const Grid *grid, int64_t step);
int64_t local_clock_step(const Grid *grid, int64_t cell);

/* Puts a grid that was inferred from these series on its zone's clock, if that clock changes and the series
 * have a daily season that does not plainly ignore it. */
void local_clock_choose(Grid *grid, const Series *const *series, size_t count, Period horizon);
