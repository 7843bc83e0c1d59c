/* The columns of the additive model. First come the effects, which add to the trend or scale it: a cosine and
 * a sine for each wave. Then the trend's: a constant, the time, and a ramp from each changepoint. */
#pragma once

#include "core/models/local/local.h"

#define DESIGN_MAX_CYCLES (3 + GRID_MAX_SEASONS)
#define DESIGN_MAX_WAVES 64
#define DESIGN_MAX_CHANGEPOINTS 25
#define DESIGN_LINE_COLUMNS 2
#define DESIGN_MAX_COLUMNS (2 * DESIGN_MAX_WAVES + DESIGN_LINE_COLUMNS + DESIGN_MAX_CHANGEPOINTS)

typedef struct {
    int64_t length; /* in microseconds of the local clock, or else in steps */
    bool is_on_clock;
    double steps;
} Cycle;

/* A harmonic: `turns` periods to the cycle. */
typedef struct {
    size_t cycle, turns;
} Wave;

typedef struct {
    const Grid *grid;
    int64_t first; /* the trend's time runs from 0 at this index to 1 at the last of `span` steps */
    size_t span;
    Cycle cycles[DESIGN_MAX_CYCLES];
    Wave waves[DESIGN_MAX_WAVES]; /* by cycle, then turns */
    size_t cycle_count, wave_count, changepoints;
    size_t effects, columns;
} Design;

/* For a series of `span` steps from `first`, of which `present` have values. Borrows the grid. */
Design design_choose(const LocalSettings *settings, const Grid *grid, int64_t first, size_t span,
                     size_t present);

/* Fills out[columns][count] for the steps from the index `from`. */
void design_fill(const Design *design, int64_t from, size_t count, double *out);
