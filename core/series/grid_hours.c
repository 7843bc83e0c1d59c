#include "core/series/grid_hours.h"

#include "core/series/timetable_infer.h"
#include "core/series/zone.h"

/* How long a change of the clocks can be felt. */
#define AFTERMATH (WEEK + DAY)

static int64_t label_clock(const Grid *grid, int64_t index)
{
    return grid->phase + timetable_slot(&grid->timetable, index) * grid->period.count;
}

/* How far a cell begins before its label. */
static int64_t slot_lead(const Grid *grid)
{
    return grid->folds ? 0 : grid->period.count / 2;
}

/* Of the last label at or before this clock. */
static int64_t index_until_clock(const Grid *grid, int64_t clock)
{
    return timetable_rank(&grid->timetable, floor_divide(clock - grid->phase, grid->period.count));
}

/* Every week has the same steps. So an hour that the clocks repeat is closed the second time, and open slots
 * that they skip push the following ones on, into the next closed time. */
int64_t grid_hours_time(const Grid *grid, int64_t index)
{
    GTimeZone *zone = grid->timeline.zone;
    int64_t clock = label_clock(grid, index);
    if (!zone)
        return clock;
    int64_t time = zone_first_instant(zone, clock);
    int64_t before = zone_offset(zone, time - AFTERMATH), after = zone_offset(zone, time);
    if (before >= after)
        return time;
    int64_t jump = zone_find_change(zone, time - AFTERMATH, time);
    int64_t first = index_until_clock(grid, jump + before - 1) + 1, skipped = label_clock(grid, first);
    return skipped < jump + after ? MAX(time, skipped - before + (index - first) * grid->period.count) : time;
}

int64_t grid_hours_index(const Grid *grid, int64_t time)
{
    GTimeZone *zone = grid->timeline.zone;
    int64_t latest = time + slot_lead(grid), offset = zone_offset(zone, latest);
    int64_t index = index_until_clock(grid, latest + offset);
    if (offset == zone_offset(zone, latest - AFTERMATH))
        return index;
    while (grid_hours_time(grid, index) > latest)
        index--;
    while (grid_hours_time(grid, index + 1) <= latest)
        index++;
    return index;
}

Timetable grid_find_timetable(const Grid *grid, const Series *const *series, size_t count)
{
    GTimeZone *zone = grid->timeline.zone;
    if (grid->period.unit != PERIOD_MICROSECONDS) {
        bool of_days = grid->period.unit == PERIOD_DAYS || grid->period.unit == PERIOD_BUSINESS_DAYS;
        return of_days && grid->period.count == 1 ? timetable_infer(zone, DAY, grid->day_start, series, count)
                                                  : (Timetable){0};
    }
    int64_t newest = CALENDAR_FIRST, length = grid->period.count;
    for (size_t s = 0; s < count; s++)
        newest = series[s]->count ? MAX(newest, series[s]->times[series[s]->count - 1]) : newest;
    int64_t start = floor_modulo(grid->phase + zone_offset(zone, newest), length) - slot_lead(grid);
    return timetable_infer(zone, length, start, series, count);
}

void grid_skip_closed(Grid *grid, const Series *const *series, size_t count)
{
    Timetable timetable = grid_find_timetable(grid, series, count);
    if (!timetable_closes(&timetable))
        return;
    if (grid->period.unit == PERIOD_MICROSECONDS) {
        grid->timetable = timetable;
        grid->phase = timetable.start + slot_lead(grid);
        return;
    }
    if (grid->folds) {
        /* Business days that fold take in the weekend's points, and so cannot leave others out. */
        if (grid->period.unit == PERIOD_DAYS)
            grid->timetable = timetable;
        return;
    }
    /* Mondays to Fridays have a period of their own. Day 0 was a Thursday. */
    static const Timetable weekdays = {.run_count = 2, .runs = {{0, 2}, {4, 3}}};
    if (timetable_equals(&timetable, &weekdays)) {
        grid->period = grid->native = (Period){PERIOD_BUSINESS_DAYS, 1};
    } else if (grid->period.unit == PERIOD_DAYS || timetable.open < 5) {
        grid->period = grid->native = (Period){PERIOD_DAYS, 1};
        grid->timetable = timetable;
    }
}

static void append_slot(GString *text, const Grid *grid, int64_t slot)
{
    static const char *const weekdays[] = {"Mon", "Tue", "Wed", "Thu", "Fri", "Sat", "Sun"};
    bool of_days = grid->period.unit == PERIOD_DAYS;
    int64_t clock = of_days ? slot * DAY : grid->phase + slot * grid->period.count;
    int second = (int)(floor_modulo(clock, DAY) / SECOND);
    g_string_append(text, weekdays[day_to_weekday(floor_divide(clock, DAY))]);
    if (!of_days)
        g_string_append_printf(text, " %02d:%02d", second / 3600, second / 60 % 60);
    if (second % 60)
        g_string_append_printf(text, ":%02d", second % 60);
}

char *grid_describe_open(const Grid *grid)
{
    if (!grid_skips(grid))
        return NULL;
    const Timetable *timetable = &grid->timetable;
    /* From the first run that begins on or after a Monday's midnight. */
    int64_t rank =
        timetable_rank(timetable, timetable_slot_at(timetable, 4 * DAY + timetable->length / 2 - 1) - 1) + 1;
    while (timetable_slot(timetable, rank - 1) + 1 == timetable_slot(timetable, rank))
        rank++;
    GString *text = g_string_new(NULL);
    for (int64_t end = rank + timetable->open; rank < end; rank++) {
        int64_t first = timetable_slot(timetable, rank), last = first;
        for (; timetable_slot(timetable, rank + 1) == last + 1; rank++)
            last++;
        append_slot(g_string_append(text, text->len ? ", " : ""), grid, first);
        if (last > first)
            append_slot(g_string_append(text, " to "), grid, last);
    }
    return g_string_free(text, false);
}
