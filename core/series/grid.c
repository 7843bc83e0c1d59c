/* Between the indices of a grid and times. grid_labels.c decides where the labels fall. */
#include "core/series/grid.h"

#include "core/series/grid_hours.h"
#include "core/series/local_clock.h"
#include "core/series/zone.h"

/* Far beyond every real time, and far enough from overflow. The ends of an open range are cut to this. */
#define REACH (INT64_C(1) << 61)

/* How early a point may come that is due twice a month. */
#define HALF_MONTH_LEAD_DAYS 6

static bool has_fixed_length(const Grid *grid)
{
    return grid->period.unit == PERIOD_STEPS || grid->period.unit == PERIOD_MICROSECONDS;
}

/* How far a cell begins before its label, in the period's unit. Months keep to the calendar's quarters and
 * years, so that a quarter's first and last day give the same index. */
static int64_t cell_lead(const Grid *grid)
{
    if (grid->second_day)
        return HALF_MONTH_LEAD_DAYS;
    return grid->folds ? 0 : grid->period.unit == PERIOD_MONTHS ? grid->phase : grid->period.count / 2;
}

static int64_t half_month_to_day(const Grid *grid, int64_t index)
{
    return month_to_day(floor_divide(index, 2), (int)(index % 2 ? grid->second_day : grid->day_of_month));
}

static int64_t day_to_half_month(const Grid *grid, int64_t day)
{
    int64_t latest = day + HALF_MONTH_LEAD_DAYS, first = 2 * date_to_month(date_of_day(latest));
    return first - (half_month_to_day(grid, first) > latest) + (half_month_to_day(grid, first + 1) <= latest);
}

int64_t grid_index(const Grid *grid, int64_t time)
{
    int64_t position = CLAMP(time, -REACH, REACH);
    if (local_clock_moves_labels(grid))
        position = zone_clock(grid->timeline.zone, position);
    if (!has_fixed_length(grid)) {
        position = floor_divide(zone_clock(grid->timeline.zone, position) - grid->day_start, DAY);
        if (grid->period.unit == PERIOD_BUSINESS_DAYS)
            position = day_to_business_day(position);
        else if (grid->period.unit == PERIOD_MONTHS)
            position = date_to_month(date_of_day(position - grid->month_start));
        else if (grid->second_day)
            return day_to_half_month(grid, position);
        else if (grid_skips(grid))
            return timetable_rank(&grid->timetable, position);
    } else if (grid_skips(grid)) {
        return grid_hours_index(grid, position);
    }
    position += cell_lead(grid) - grid->phase;
    int64_t index = grid->period.count == 1 ? position : floor_divide(position, grid->period.count);
    return grid->on_clock ? local_clock_cell(grid, index) : index;
}

int64_t grid_index_ahead(const Grid *grid, int64_t time)
{
    int64_t index = grid_index(grid, time);
    return index + (grid_skips(grid) && time >= grid_cell_end(grid, index));
}

int64_t grid_index_of_moment(const Grid *grid, int64_t time)
{
    Grid plain = *grid;
    plain.day_start = 0;
    return grid_index_ahead(&plain, time);
}

int64_t grid_index_until(const Grid *grid, int64_t time)
{
    Grid steps = local_clock_steps(grid);
    int64_t step = grid_index(&steps, time);
    return local_clock_cell(grid, step - (grid_time(&steps, step) > time));
}

static int64_t within_reach(const Grid *grid, int64_t index)
{
    int64_t most = (int64_t)(2.0 * REACH / grid_step_length(grid));
    return CLAMP(index, -most, most);
}

/* The label in the period's unit. */
static int64_t label_position(const Grid *grid, int64_t index)
{
    index = grid->on_clock ? local_clock_step(grid, index) : index;
    if (grid_skips(grid))
        return has_fixed_length(grid) ? grid_hours_time(grid, within_reach(grid, index))
                                      : timetable_slot(&grid->timetable, within_reach(grid, index));
    if (grid->second_day)
        return half_month_to_day(grid, CLAMP(index, -(1 << 21), 1 << 21));
    if (index > -(1 << 22) && index < 1 << 22 && grid->period.count <= 16)
        return grid->phase + index * grid->period.count;
    return grid->phase + within_reach(grid, index) * grid->period.count;
}

static int64_t position_to_day(const Grid *grid, int64_t position, int64_t day_of_month)
{
    if (grid->period.unit == PERIOD_MONTHS)
        return month_to_day(CLAMP(position, -(1 << 20), 1 << 20), (int)day_of_month);
    return grid->period.unit == PERIOD_BUSINESS_DAYS ? business_day_to_day(position) : position;
}

static int64_t position_to_time(const Grid *grid, int64_t position)
{
    return local_clock_moves_labels(grid) ? zone_first_instant(grid->timeline.zone, position) : position;
}

int64_t grid_time(const Grid *grid, int64_t index)
{
    int64_t position = label_position(grid, index);
    if (has_fixed_length(grid))
        return position_to_time(grid, position);
    int64_t day = position_to_day(grid, position, grid->day_of_month);
    return zone_first_instant(grid->timeline.zone, day * DAY + grid->time_of_day);
}

int64_t grid_cell_start(const Grid *grid, int64_t index)
{
    int64_t position = label_position(grid, index) - cell_lead(grid);
    if (has_fixed_length(grid))
        return position_to_time(grid, position);
    int64_t day = position_to_day(grid, position, 1) + grid->month_start;
    return zone_first_instant(grid->timeline.zone, day * DAY + grid->day_start);
}

int64_t grid_cell_end(const Grid *grid, int64_t index)
{
    bool skips_weekends =
        grid->period.unit == PERIOD_BUSINESS_DAYS && grid->period.count == 1 && !grid->folds;
    if (!grid_skips(grid) && !skips_weekends)
        return grid_cell_start(grid, index + 1);
    if (has_fixed_length(grid))
        return MIN(grid_cell_start(grid, index) + grid->period.count, grid_cell_start(grid, index + 1));
    int64_t day = position_to_day(grid, label_position(grid, index), 1);
    return zone_first_instant(grid->timeline.zone, (day + 1) * DAY + grid->day_start);
}

int64_t grid_due(const Grid *grid, int64_t time, int64_t points)
{
    const Timetable *timetable = &grid->arrivals;
    if (!timetable_closes(timetable))
        return period_add(&grid->timeline, time, grid->native, points);
    int64_t slot = timetable_slot_at(timetable, zone_clock(grid->timeline.zone, CLAMP(time, -REACH, REACH)));
    int64_t next = timetable_slot(timetable, timetable_rank(timetable, slot) + points);
    return period_add(&grid->timeline, time, grid->native, next - slot);
}

static bool grid_is_daily_or_coarser(const Grid *grid)
{
    return grid->period.unit != PERIOD_STEPS && period_length(grid->period) >= DAY;
}

int64_t grid_issue_time(const Grid *grid, int64_t index)
{
    int64_t label = grid_time(grid, index);
    if (!grid_is_daily_or_coarser(grid))
        return label;
    int64_t day = floor_divide(zone_clock(grid->timeline.zone, label), DAY);
    return zone_first_instant(grid->timeline.zone, (day + 1) * DAY) - 1;
}

static void period_transfer(Archive *archive, Period *period)
{
    ARCHIVE_ENUM(archive, period->unit, PERIOD_MONTHS);
    ARCHIVE_VALUE(archive, period->count);
    archive_require(archive, period->count > 0 && period_length(*period) < REACH / 4.0);
}

static bool within(int64_t value, int64_t limit)
{
    return value >= -limit && value <= limit;
}

static void transfer_calendar(Archive *archive, Grid *grid)
{
    archive_bool(archive, &grid->on_clock);
    ARCHIVE_VALUE(archive, grid->second_day);
    timetable_transfer(archive, &grid->timetable);
    timetable_transfer(archive, &grid->arrivals);
    archive_require(archive, !grid->on_clock || grid->period.unit == PERIOD_MICROSECONDS);
    archive_require(archive,
                    !grid->second_day || (grid->period.unit == PERIOD_DAYS && within(grid->second_day, 31)));
    archive_require(archive,
                    !grid_skips(grid) || period_length(grid->period) == (double)grid->timetable.length);
}

void grid_transfer(Archive *archive, Grid *grid)
{
    timeline_transfer(archive, &grid->timeline);
    period_transfer(archive, &grid->period);
    archive_bool(archive, &grid->folds);
    period_transfer(archive, &grid->native);
    ARCHIVE_VALUE(archive, grid->phase);
    ARCHIVE_VALUE(archive, grid->day_of_month);
    ARCHIVE_VALUE(archive, grid->time_of_day);
    ARCHIVE_VALUE(archive, grid->day_start);
    ARCHIVE_VALUE(archive, grid->month_start);
    if (archive->format >= 3)
        transfer_calendar(archive, grid);
    archive_require(archive, archive_ok(archive) && within(grid->phase / 4, grid->period.count) &&
                                 within(grid->day_of_month, 31) && within(grid->time_of_day, DAY) &&
                                 within(grid->day_start, DAY) && within(grid->month_start, 31));
}
