#include "core/series/track.h"

#include <math.h>
#include <string.h>

#include "core/base/memory.h"

static double fold(Aggregate aggregate, const double *values, size_t count)
{
    double result = values[0];
    for (size_t k = 1; k < count; k++) {
        if (aggregate == AGGREGATE_LAST)
            result = values[k];
        else if (aggregate == AGGREGATE_MIN)
            result = fmin(result, values[k]);
        else if (aggregate == AGGREGATE_MAX)
            result = fmax(result, values[k]);
        else
            result += values[k];
    }
    return aggregate == AGGREGATE_MEAN ? result / (double)count : result;
}

static void fill_cells(const Track *track, const Series *series, size_t from, const Layout *layout,
                       double *values)
{
    for (size_t k = 0; k < track->length; k++)
        values[k] = layout->absent_is_zero ? 0 : NAN;
    for (size_t point = from; point < series->count;) {
        int64_t index = grid_index(&track->grid, series->times[point]);
        if (index >= track_end(track))
            break;
        int64_t next_cell = grid_cell_start(&track->grid, index + 1);
        size_t count = 1;
        while (point + count < series->count && series->times[point + count] < next_cell)
            count++;
        if (index >= track->first)
            values[index - track->first] = fold(layout->aggregate, series->values + point, count);
        point += count;
    }
}

/* How many points lie before the cell of this index. */
static size_t points_before(const Grid *grid, const Series *series, int64_t index)
{
    return times_count_until(series->times, series->count, grid_cell_start(grid, index) - 1);
}

/* The last index to lay. False if no cell is full. */
static bool find_last(const Grid *grid, const Series *series, const Layout *layout, int64_t until,
                      int64_t *last)
{
    int64_t covered = layout_last_step(grid, until);
    size_t usable = grid->folds ? points_before(grid, series, covered + 1) : series->count;
    if (usable == 0)
        return false;
    *last = grid_index(grid, series->times[usable - 1]);
    if (layout->absent_is_zero)
        *last = MAX(*last, covered);
    return true;
}

/* A total over part of a period would read as a slump. */
static bool opens_in_mid_cell(const Grid *grid, const Series *series, const Layout *layout)
{
    if (!grid->folds || layout->aggregate != AGGREGATE_SUM || layout->absent_is_zero)
        return false;
    int64_t earlier = period_add(&grid->timeline, series->times[0], grid->native, -1);
    return grid_index(grid, earlier) == grid_index(grid, series->times[0]);
}

double *track_lay(Track *track, const Series *series, const Layout *layout, int64_t until, GError **error)
{
    track->grid = grid_align(&layout->grid, series);
    const Grid *grid = &track->grid;
    int64_t last;
    if (!find_last(grid, series, layout, until, &last))
        return TRY_NEW(double, 0, error);

    int64_t first = grid_index(grid, series->times[0]);
    if (first < last && opens_in_mid_cell(grid, series, layout))
        first++;
    first = MAX(first, last + 1 - (int64_t)track_longest(series->count));
    size_t from = points_before(grid, series, first);
    track->first = layout->absent_is_zero ? first : grid_index(grid, series->times[from]);
    track->length = (size_t)(last - track->first + 1);

    double *values = TRY_NEW(double, track->length, error);
    if (values)
        fill_cells(track, series, from, layout, values);
    track->values = values;
    return values;
}

void track_copy(const Track *track, int64_t from, size_t count, double *out)
{
    int64_t end = from + (int64_t)count;
    int64_t start = track ? CLAMP(track->first, from, end) : end;
    int64_t stop = track ? CLAMP(track_end(track), start, end) : end;
    for (int64_t index = from; index < start; index++)
        out[index - from] = NAN;
    if (stop > start)
        memcpy(out + (start - from), track->values + (start - track->first), (stop - start) * sizeof *out);
    for (int64_t index = stop; index < end; index++)
        out[index - from] = NAN;
}

void track_set_scale(Track *track, int64_t end)
{
    size_t length = (size_t)CLAMP(end - track->first, 1, (int64_t)track->length);
    /* Sums are taken about the first value, so that a huge level costs no precision. */
    double count = 0, sum = 0, squares = 0;
    for (size_t k = 0; k < length; k++) {
        double value = track->values[k] - track->values[0];
        if (isnan(value))
            continue;
        count++;
        sum += value;
        squares += value * value;
    }
    track->centre = track->values[0] + sum / count;
    track->scale = sqrt(fmax(squares / count - (sum / count) * (sum / count), 0));
    if (!isnormal(track->scale))
        track->scale = isnormal(track->centre) ? fabs(track->centre) : 1;
}
