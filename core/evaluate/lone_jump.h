/* A move to a new level that dwarfs every other move of its series, as when a disk takes one large file.
 * Every forecast across it misses by its size, whatever the model. One such event would make most of a short
 * backtest's error, and tells nothing of the errors to come. Jumps that recur are not lone, and do count. */
#pragma once

#include "core/evaluate/backtest.h"

/* [count] for g_free: how many of the first steps from each origin come before such a jump. That is the whole
 * horizon where there is none, or the new level has settled. */
size_t *lone_jump_clear_steps(const Backtest *backtest, GError **error);

/* Moves the values before such a jump most of the way to the new level, once that has held for a few steps.
 * Otherwise each change over a season would repeat the jump. Values may be NaN. */
void lone_jump_shrink(double *values, size_t count);

/* Whether the steps shortly before the origin hold such a jump, and the new level has settled. */
bool lone_jump_is_recent(const Origin *origin);
