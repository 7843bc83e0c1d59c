/* The newest points of some series, from which a grid is inferred. Private to the grid's own files. */
#pragma once

#include "core/series/grid.h"
#include "core/series/spacing.h"

typedef struct {
    const int64_t *times;
    size_t count;
} SampledRun;

typedef struct {
    const Timeline *timeline;
    SampledRun *runs; /* the newest points of each sampled series; none is empty */
    size_t run_count;
    int64_t *newest; /* those of them that place the labels */
    size_t newest_count;
    int64_t *scratch, *gaps; /* as long as `newest`, and as all runs */
} GridSample;

void grid_sample_clear(GridSample *sample);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(GridSample, grid_sample_clear)

bool grid_sample_take(GridSample *sample, const Series *const *series, size_t count, GError **error);
Grid grid_sample_place(const GridSample *sample, Period period);
/* In cells of `grid`, or in time if it is NULL. They last until the next call. */
Gaps grid_sample_gaps(const GridSample *sample, const Grid *grid);
