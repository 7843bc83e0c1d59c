#include "core/series/grid_sample.h"

#include "core/base/memory.h"
#include "core/series/grid_labels.h"

#define MOST_SERIES 2048
#define MOST_POINTS_OF_A_SERIES 1024
#define MOST_POINTS 65536

void grid_sample_clear(GridSample *sample)
{
    g_free(sample->runs);
    g_free(sample->newest);
    g_free(sample->scratch);
    g_free(sample->gaps);
}

bool grid_sample_take(GridSample *sample, const Series *const *series, size_t count, GError **error)
{
    size_t taken = MIN(count, MOST_SERIES), each = MIN(MOST_POINTS / MAX(taken, 1), MOST_POINTS_OF_A_SERIES);
    sample->runs = TRY_NEW(SampledRun, taken, error);
    sample->newest = TRY_NEW(int64_t, taken * GRID_LABEL_POINTS, error);
    sample->scratch = TRY_NEW(int64_t, taken * GRID_LABEL_POINTS, error);
    sample->gaps = TRY_NEW(int64_t, taken * each, error);
    if (!sample->runs || !sample->newest || !sample->scratch || !sample->gaps)
        return false;
    for (size_t i = 0; i < taken; i++) {
        const Series *one = series[i * count / taken];
        size_t length = MIN(one->count, each);
        if (length)
            sample->runs[sample->run_count++] = (SampledRun){one->times + one->count - length, length};
        for (size_t k = MIN(length, GRID_LABEL_POINTS); k > 0; k--)
            sample->newest[sample->newest_count++] = one->times[one->count - k];
    }
    return sample->run_count || FAIL(error, ERROR_UNPROCESSABLE, "there are no points yet; post some first");
}

Grid grid_sample_place(const GridSample *sample, Period period)
{
    Grid grid = grid_on_boundaries(sample->timeline, period, sample->newest[0]);
    grid_place_labels(&grid, sample->newest, sample->newest_count, sample->scratch);
    return grid;
}

Gaps grid_sample_gaps(const GridSample *sample, const Grid *grid)
{
    Gaps gaps = {sample->gaps, 0};
    for (const SampledRun *run = sample->runs; run < sample->runs + sample->run_count; run++) {
        for (size_t i = 1; i < run->count; i++) {
            int64_t from = run->times[i - 1], to = run->times[i];
            gaps.values[gaps.count++] = grid ? grid_index(grid, to) - grid_index(grid, from) : to - from;
        }
    }
    integers_sort(gaps.values, gaps.count);
    return gaps;
}
