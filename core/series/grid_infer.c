/* Makes the grid for some series, from their own period or a stated one. */
#include <math.h>

#include "core/series/grid_hours.h"
#include "core/series/grid_labels.h"
#include "core/series/grid_period.h"

/* Whether more than a few points would share a cell. */
static bool crowds(const GridSample *sample, const Grid *grid)
{
    Gaps gaps = grid_sample_gaps(sample, grid);
    return gaps.count && gaps.values[gaps.count / 20] == 0;
}

static Grid stated_grid(const GridSample *sample, Period stated, Period native)
{
    Gaps gaps = grid_sample_gaps(sample, NULL);
    bool irregular = gaps.count && !native.count;
    if (irregular)
        native = (Period){PERIOD_MICROSECONDS, gaps_median(gaps)};
    Grid grid = grid_sample_place(sample, stated);
    /* Days are finer than business days only if some fall on weekends, and then they crowd. */
    bool are_days = stated.unit == PERIOD_BUSINESS_DAYS && native.unit == PERIOD_DAYS;
    bool finer = gaps.count && !are_days && period_length(stated) > 1.05 * period_length(native);
    if (irregular || finer || crowds(sample, &grid)) {
        grid = grid_on_boundaries(sample->timeline, stated, sample->newest[0]);
        grid.folds = true;
        grid.native = native;
    }
    return grid;
}

static bool check_stated(const Timeline *timeline, Period stated, GError **error)
{
    char text[PERIOD_TEXT_SIZE];
    if (stated.count <= 0)
        return FAIL(error, ERROR_UNPROCESSABLE, "the frequency must be more than 0");
    if (timeline->counts_steps == (stated.unit == PERIOD_STEPS))
        return true;
    return FAIL(error, ERROR_UNPROCESSABLE, "the frequency %s does not suit this dataset, which %s",
                period_format(stated, text),
                timeline->counts_steps ? "counts steps; give a whole number of them"
                                       : "has dates and times; give a unit, as in 5m, 1h or 1d");
}

bool grid_infer(const Timeline *timeline, const Series *const *series, size_t count, const Period *stated,
                Grid *grid, GError **error)
{
    g_auto(GridSample) sample = {.timeline = timeline};
    if ((stated && !check_stated(timeline, *stated, error)) ||
        !grid_sample_take(&sample, series, count, error))
        return false;
    bool may_halve = !stated || (stated->unit == PERIOD_DAYS && stated->count == HALF_MONTH_DAYS);
    if (may_halve && grid_find_twice_a_month(&sample, grid))
        return true;
    Period native = grid_find_current_period(&sample);
    if (!stated && !native.count)
        return FAIL(error, ERROR_UNPROCESSABLE, "%s",
                    sample.newest_count > sample.run_count
                        ? "the times show no regular spacing; state a frequency, such as 1h or 1d, to fold "
                          "them into steps, or the frequency \"irregular\" to use each at its own time"
                        : "one point does not show how far apart points are; state a frequency, such as 1h "
                          "or 1d");
    *grid = stated ? stated_grid(&sample, *stated, native) : grid_sample_place(&sample, native);
    if (!stated) {
        grid_skip_closed(grid, series, count);
    } else if (grid->folds && native.count && native.unit != PERIOD_BUSINESS_DAYS) {
        Grid fine = grid_sample_place(&sample, native);
        grid->arrivals = grid_find_timetable(&fine, series, count);
    }
    return true;
}

/* Points that do keep a spacing get that one, however odd. The sample must have a gap. */
static Period usual_period(const GridSample *sample)
{
    Period native = grid_find_period(sample);
    Gaps gaps = grid_sample_gaps(sample, NULL);
    double usual = gaps_usual_length(gaps);
    bool is_kept = native.unit >= PERIOD_DAYS || native.count == gaps_exact_spacing(gaps);
    if (is_kept && native.count && fabs(log(usual / period_length(native))) < log(1.5))
        return native;
    return period_round(usual, sample->timeline->counts_steps);
}

bool grid_infer_irregular(const Timeline *timeline, const Series *const *series, size_t count,
                          const Period *stated, Grid *grid, GError **error)
{
    g_auto(GridSample) sample = {.timeline = timeline};
    if (!grid_sample_take(&sample, series, count, error))
        return false;
    if (!stated && sample.newest_count == sample.run_count)
        return FAIL(error, ERROR_UNPROCESSABLE,
                    "one point does not show how far apart points are; post more");
    *grid = grid_on_boundaries(timeline, stated ? *stated : usual_period(&sample), sample.newest[0]);
    grid->folds = true;
    return true;
}
