/* What a forecast from a backtest's origin is scored on: the grid steps of the horizon or, where the layout
 * is irregular, the points that fall in those steps, at their own times. */
#pragma once

#include "core/evaluate/backtest.h"
#include "core/evaluate/inquiry.h"

/* A burst of more points than this is thinned evenly. */
static inline size_t held_points_most(size_t horizon)
{
    return 4 * horizon;
}

/* Fills places and values, each [held_points_most] or NULL, and returns how many there are. A value is NaN
 * for a step that has none. */
size_t held_points(const Panel *panel, const Origin *origin, size_t horizon, int64_t *places, double *values);

/* Asks for those places, with nothing after the origin seen. Borrows the backtest, of which it reads the
 * panel, the horizon and the origins. */
Asking held_points_asking(const Backtest *backtest);
