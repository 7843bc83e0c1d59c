#include "core/series/track.h"

#include <math.h>
#include <string.h>

#include "core/base/account.h"
#include "core/base/memory.h"
#include "core/series/local_clock.h"
#include "core/series/rates.h"

/* Sums of squares must stay finite. */
#define LARGEST_VALUE 1e140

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

/* How many points lie before the cell of this index. */
static size_t points_before(const Grid *grid, const Series *series, int64_t index)
{
    return times_count_until(series->times, series->count, grid_cell_start(grid, index) - 1);
}

/* A total over part of a period would read as a slump. */
static bool sums_need_every_point(const Grid *grid, const Layout *layout)
{
    return grid->folds && layout->aggregate == AGGREGATE_SUM && !layout->absent_is_zero;
}

/* The fewest points that make a cell's value. Only a steady stream of points tells that some are lacking:
 * where they are events, such as orders, a cell with few of them is simply a quiet one. */
static double fewest_points(const Grid *grid, const Series *series, const Layout *layout)
{
    if (!sums_need_every_point(grid, layout))
        return 0;
    double spacing = period_length(grid->native);
    double density =
        (double)series->count / ((double)(series->times[series->count - 1] - series->times[0]) / spacing + 1);
    if (density <= 0.75 || density >= 1.05)
        return 0;
    double due = period_length(grid->period) / spacing;
    /* The steadier the stream, the smaller the loss that stands out. Holidays and short days are none. */
    bool never_rests =
        density > 0.95 && grid->native.unit != PERIOD_BUSINESS_DAYS && !timetable_closes(&grid->arrivals);
    return fmax(0.55 * due, never_rests ? floor(0.9 * due) : 0);
}

/* In units of time, if all cells are equally long and adjoin; else 0. */
static int64_t even_cell_length(const Grid *grid)
{
    if (grid_skips(grid) || grid->on_clock || grid->second_day)
        return 0;
    if (grid->period.unit == PERIOD_DAYS && !grid->timeline.zone)
        return grid->period.count * DAY;
    return grid->period.unit == PERIOD_STEPS || grid->period.unit == PERIOD_MICROSECONDS ? grid->period.count
                                                                                         : 0;
}

static void fill_cells(const Track *track, const Series *series, const Layout *layout, double *values)
{
    double fewest = fewest_points(&track->grid, series, layout);
    bool is_mean_rate = layout_is_rate(layout, track->channel) &&
                        (layout->aggregate == AGGREGATE_MEAN || layout->aggregate == AGGREGATE_SUM);
    for (size_t k = 0; k < track->length; k++)
        values[k] = layout->absent_is_zero ? 0 : NAN;
    int64_t length = even_cell_length(&track->grid), index = 0, cell_end = INT64_MIN;
    for (size_t point = points_before(&track->grid, series, track->first); point < series->count;) {
        bool is_next = length > 0 && series->times[point] < cell_end + length;
        index = is_next ? index + 1 : grid_index(&track->grid, series->times[point]);
        if (index >= track_end(track))
            break;
        cell_end = is_next ? cell_end + length : grid_cell_end(&track->grid, index);
        size_t count = 0;
        while (point + count < series->count && series->times[point + count] < cell_end)
            count++;
        /* A point in closed time is left out. */
        if (count > 0 && index >= track->first && (double)count >= fewest)
            values[index - track->first] = is_mean_rate && count > 1
                                               ? rates_mean(series, point, count, &track->grid)
                                               : fold(layout->aggregate, series->values + point, count);
        point += MAX(count, 1);
    }
}

/* Only a cell that is still filling is left out. No point is due in irregular data, and a known covariate
 * is stated ahead rather than measured. */
static int64_t last_index(const Track *track, const Series *series, const Layout *layout, int64_t until)
{
    const Grid *grid = &track->grid;
    int64_t newest = series->times[series->count - 1];
    if (grid->folds && !layout->irregular && !layout_is_known(layout, track->channel))
        return layout_last_step(grid, layout->absent_is_zero ? until : newest);
    return MAX(grid_index(grid, newest), layout->absent_is_zero ? layout_last_step(grid, until) : INT64_MIN);
}

static int64_t first_index(const Grid *grid, const Series *series, const Layout *layout, int64_t last)
{
    int64_t first = grid_index(grid, series->times[0]);
    /* The first cell is whole if its first point is the first that was due in it. */
    if (first < last && sums_need_every_point(grid, layout))
        first += grid_index(grid, grid_due(grid, series->times[0], -1)) == first;
    return MAX(first, last + 1 - (int64_t)track_longest(series->count));
}

static bool check_magnitude(const Series *series, GError **error)
{
    for (size_t k = 0; k < series->count; k++)
        if (fabs(series->values[k]) > LARGEST_VALUE)
            return FAIL(
                error, ERROR_UNPROCESSABLE,
                "the field \"%s\" of the item \"%s\" holds %g, and values beyond %g cannot be forecast; "
                "delete that point, or post in larger units",
                series->field, series->item, series->values[k], LARGEST_VALUE);
    return true;
}

double *track_lay_steps(Track *track, const Series *series, const Layout *layout, int64_t until,
                        GError **error)
{
    Grid steps = local_clock_steps(&layout->grid);
    track->grid = grid_align(&steps, series);
    int64_t last = last_index(track, series, layout, until);
    track->first = first_index(&track->grid, series, layout, last);
    track->length = (size_t)MAX(last + 1 - track->first, 0);
    bool is_sound = check_magnitude(series, error) && account_charge(track->length * sizeof(double), error);
    double *values = is_sound ? TRY_NEW(double, track->length, error) : NULL;
    if (!values)
        return NULL;
    fill_cells(track, series, layout, values);
    for (track->values = values; track->length > 0 && isnan(track->values[0]); track->length--) {
        track->values++;
        track->first++;
    }
    while (track->length > 0 && isnan(track->values[track->length - 1]))
        track->length--;
    return values;
}

/* A cell takes the newest value of its steps. The hour that the clocks skip is a gap in a target, which is
 * then never scored. A covariate must have no gap, and holds its value. */
static void fill_from_steps(const Track *track, const Track *steps, bool is_target, double *values)
{
    size_t filled = 0;
    for (size_t k = 0; k < steps->length; k++) {
        size_t cell =
            (size_t)MAX(local_clock_cell(&track->grid, steps->first + (int64_t)k) - track->first, 0);
        for (; filled <= cell && filled < track->length; filled++)
            values[filled] = is_target || filled == cell ? NAN : values[filled - 1];
        if (!isnan(steps->values[k]))
            values[filled - 1] = steps->values[k];
    }
}

double *track_lay(Track *track, const Series *series, const Layout *layout, int64_t until, GError **error)
{
    g_autofree double *laid = track_lay_steps(track, series, layout, until, error);
    if (!laid || !local_clock_has_steps(&layout->grid) || track->length == 0)
        return g_steal_pointer(&laid);
    Track steps = *track;
    track->grid.on_clock = true;
    track->first = local_clock_cell(&track->grid, steps.first);
    track->length = (size_t)MAX(local_clock_cell(&track->grid, track_end(&steps) - 1) + 1 - track->first, 1);
    double *values = TRY_NEW(double, track->length, error);
    if (values)
        fill_from_steps(track, &steps, track->channel < layout->target_count, values);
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
