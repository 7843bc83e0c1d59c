#include "core/base/random.h"
#include "core/series/spacing.h"
#include "core/series/track.h"
#include "core/series/zone.h"
#include "tests/series/grids.h"

#define MOST_POINTS 16384

/* Open on the weekdays marked x, from Monday on, between those hours; `to` may pass midnight. */
typedef struct {
    const char *days;
    double from, to;
} Shift;

typedef struct {
    int64_t step;
    Shift shifts[2];
    size_t seasons[2];
} Calendar;

static const Calendar calendars[] = {
    {HOUR, {{"xxxxx..", 9, 17}}, {8, 40}},
    {HOUR, {{"xxxxxxx", 9, 17}}, {8, 56}},
    {30 * MINUTE, {{"xxxxx..", 8, 12}, {"xxxxx..", 13, 17}}, {16, 80}},
    {HOUR, {{"xxxxx..", 9, 18}, {".....x.", 9, 13}}, {49, 2557}},
    {15 * MINUTE, {{"xxxxxxx", 22, 30}}, {32, 224}},
    {HOUR, {{"xxxxxx.", 22, 30}}, {8, 48}},
    {5 * MINUTE, {{"xxxxx..", 9.5, 16}}, {78, 390}},
    {2 * HOUR, {{".xxxxxx", 0, 24}}, {12, 72}},
    {DAY, {{"xxxxxx.", 0, 24}}, {6, 313}},
    {DAY, {{"xxxx..x", 0, 24}}, {5, 261}},
    {DAY, {{"x.x.x..", 0, 24}}, {3, 157}},
    {DAY, {{".....xx", 0, 24}}, {2, 104}},
};

static bool is_open(const Calendar *calendar, int64_t clock)
{
    for (const Shift *shift = calendar->shifts; shift < calendar->shifts + 2 && shift->days; shift++) {
        int64_t since = clock - (int64_t)(shift->from * HOUR);
        if (shift->days[day_to_weekday(floor_divide(since, DAY))] == 'x' &&
            (double)floor_modulo(since, DAY) < (shift->to - shift->from) * HOUR)
            return true;
    }
    return false;
}

/* The open times of the days from `day` on that the clock shows. */
static Series open_times(const Calendar *calendar, const Timeline *timeline, int64_t day, int64_t days,
                         int64_t *times)
{
    Series series = {.times = times};
    for (int64_t clock = day * DAY, both[2]; clock < (day + days) * DAY; clock += calendar->step) {
        if (is_open(calendar, clock) && (zone_instants(timeline->zone, clock, both) || calendar->step == DAY))
            times[series.count++] = both[0];
    }
    return series;
}

static Grid grid_of(const Timeline *timeline, const Series *series, const Period *stated)
{
    Grid grid;
    assert_succeeds(grid_infer(timeline, &series, 1, stated, &grid, &error));
    return grid;
}

/* Drops a holiday and a point in fifty, and delays the others. */
static void roughen(Series *series, Random *random, int64_t jitter)
{
    int64_t holiday = series->times[random_below(random, series->count)] / DAY;
    size_t kept = 0;
    for (size_t k = 0; k < series->count; k++)
        if (random_below(random, 50) && series->times[k] / DAY != holiday)
            series->times[kept++] = series->times[k] + (int64_t)random_below(random, jitter);
    series->count = kept;
}

static void calendars_are_found_and_round_trip(void **state G_GNUC_UNUSED)
{
    static const char *const zones[] = {"UTC", "Europe/Berlin", "America/New_York", "Asia/Kolkata",
                                        "America/Sao_Paulo"};
    static int64_t times[MOST_POINTS];
    Random random = {4};
    for (size_t round = 0; round < 180; round++) {
        const Calendar *calendar = &calendars[round % G_N_ELEMENTS(calendars)];
        Timeline timeline = in_zone(zones[round % G_N_ELEMENTS(zones)]);
        int64_t day = (int64_t)random_below(&random, 23000) - 3000, jitter = round / 60 == 1 ? 5 * SECOND : 1;
        Series series = open_times(calendar, &timeline, day, 84, times);
        roughen(&series, &random, jitter);
        Grid grid = saved_and_loaded(grid_of(&timeline, &series, NULL));
        size_t seasons[GRID_MAX_SEASONS];
        grid_seasons(&grid, seasons);
        assert_int_equal(seasons[0], calendar->seasons[0]);
        assert_int_equal(seasons[1], calendar->seasons[1]);
        series = open_times(calendar, &timeline, day + 84, 182, times);
        int64_t first = grid_index(&grid, times[0]), last = grid_index(&grid, times[series.count - 1]);
        assert_in_range(last + 1 - first, series.count, series.count + HOUR / calendar->step + 1);
        for (int64_t index = first; index <= last; index++)
            assert_round_trips(&grid, index);
        for (size_t k = 0; k < series.count; k++) {
            int64_t index = grid_index(&grid, times[k]);
            assert_true(times[k] < grid_cell_end(&grid, index));
            assert_near(grid_time(&grid, index), times[k],
                        calendar->step == 2 * HOUR ? HOUR + jitter : jitter);
        }
        assert_true(grid_index_until(&grid, TIME_EARLIEST) < 0 && grid_index_until(&grid, TIME_LATEST) > 0);
        assert_true(grid_time(&grid, INT64_MIN) < CALENDAR_FIRST &&
                    grid_time(&grid, INT64_MAX) > CALENDAR_LAST);
    }
}

static void gaps_and_outages_close_nothing(void **state G_GNUC_UNUSED)
{
    static int64_t times[MOST_POINTS];
    Random random = {5};
    size_t closed = 0;
    for (size_t round = 0; round < 1000; round++) {
        int64_t step = round % 2 ? HOUR : DAY,
                steps = (28 + (int64_t)random_below(&random, 100)) * DAY / step;
        size_t absent = random_below(&random, 70), at_night = round % 4 == 1 ? 85 : absent;
        Series series = {.times = times};
        for (int64_t k = 0; k < steps; k++)
            if (random_below(&random, 100) >= (k % 24 < 7 ? at_night : absent))
                times[series.count++] = k * step + (round % 3 == 0 && k > steps - 5 ? 30 * DAY : 0);
        Grid grid = grid_of(&(Timeline){0}, &series, NULL);
        closed += grid_skips(&grid);
    }
    assert_in_range(closed, 0, 10);
}

static void three_cycles_in_all_targets_close_a_slot(void **state G_GNUC_UNUSED)
{
    static int64_t times[MOST_POINTS];
    Timeline utc = {0};
    static const struct {
        int64_t days, open;
    } spans[] = {{2, 0}, {3, 56}, {14, 56}, {21, 40}};
    Series series;
    Grid grid;
    for (size_t i = 0; i < G_N_ELEMENTS(spans); i++) {
        series = open_times(calendars, &utc, 4, spans[i].days, times);
        grid = grid_of(&utc, &series, NULL);
        assert_int_equal(grid.timetable.open, spans[i].open);
    }
    assert_true(grid_steps_in(&grid, (Period){PERIOD_DAYS, 1}) == 8);
    assert_true(grid_steps_in(&grid, (Period){PERIOD_BUSINESS_DAYS, 2}) == 16);
    assert_true(grid_steps_in(&grid, (Period){PERIOD_DAYS, 7}) == 40);
    assert_time(&utc, grid_time(&grid, grid_index_of_moment(&grid, at(&utc, "1970-01-10T12:00"))),
                "1970-01-12T09:00:00Z");

    Series saturdays = open_times(&calendars[3], &utc, 4, 21, times + series.count);
    assert_succeeds(grid_infer(&utc, (const Series *[]){&series, &saturdays}, 2, NULL, &grid, &error));
    g_autofree char *open = grid_describe_open(&grid);
    assert_true(g_str_has_prefix(open, "Mon 09:00 to Mon 17:00, Tue") &&
                g_str_has_suffix(open, ", Sat 09:00 to Sat 12:00"));
    grid = grid_of(&utc, &series, &(Period){PERIOD_MICROSECONDS, HOUR});
    assert_false(grid_skips(&grid));
}

static void old_hours_and_old_strays_stay_closed(void **state G_GNUC_UNUSED)
{
    static int64_t times[MOST_POINTS];
    Timeline utc = {0};
    Series series = open_times(&calendars[3], &utc, 4, 70, times);
    for (int64_t week = 10; week < 24; week++) {
        series.count += open_times(calendars, &utc, 4 + 7 * week, 7, times + series.count).count;
        if (week < 20)
            times[series.count++] = (9 + 7 * week) * DAY + (week + 4) * HOUR;
    }
    assert_int_equal(grid_of(&utc, &series, NULL).timetable.open, 40);
}

static void assert_laid(const Series *series, const Layout *layout, size_t length, double value)
{
    Track track = {0};
    g_autofree double *values = track_lay(&track, series, layout, series->times[series->count - 1], NULL);
    assert_int_equal(track.length, length);
    for (size_t k = 0; k < length; k++)
        assert_true(values[k] == value);
}

static void closed_points_and_unfinished_weeks_are_left_out(void **state G_GNUC_UNUSED)
{
    static const Calendar weekdays = {DAY, {{"xxxxx..", 0, 24}}, {0}};
    const Calendar *const cases[] = {calendars, &weekdays, &calendars[8]};
    static int64_t times[MOST_POINTS];
    static double values[MOST_POINTS];
    Timeline utc = {0};
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        Series series = open_times(cases[i], &utc, 4, 28, times);
        size_t count = series.count;
        series.values = values;
        for (size_t k = 0; k <= count; k++)
            values[k] = k < count ? 1 : 1000;
        Layout layout = {grid_of(&utc, &series, NULL), .channel_count = 1, .target_count = 1};
        Layout weeks = {grid_of(&utc, &series, &(Period){PERIOD_DAYS, 7}), AGGREGATE_SUM, .channel_count = 1,
                        .target_count = 1};
        Track track = {0};
        g_free(track_lay(&track, &series, &weeks, times[count - 1], NULL));
        assert_true(track_end(&track) == grid_index(&weeks.grid, times[count - 1]) + 1);
        series.count = count - 1;
        assert_laid(&series, &weeks, track.length - 1, (double)count / 4);
        times[count] = times[count - 1] + cases[i]->step;
        series.count = count + 1;
        assert_laid(&series, &layout, count, 1);
    }
}

static size_t open_with_extra(const Calendar *calendar, const int64_t *extra, size_t count)
{
    static int64_t times[MOST_POINTS];
    Timeline utc = {0};
    Series series = open_times(calendar, &utc, 4, 70, times);
    memcpy(times + series.count, extra, count * sizeof *extra);
    series.count += count;
    integers_sort(times, series.count);
    Grid grid = grid_of(&utc, &series, NULL);
    return grid.period.unit == PERIOD_BUSINESS_DAYS ? 5 : grid.timetable.open;
}

static void a_stray_opens_nothing_but_new_hours_do(void **state G_GNUC_UNUSED)
{
    static const Calendar weekdays = {DAY, {{"xxxxx..", 0, 24}}, {0}};
    const int64_t saturdays[] = {72 * DAY, 65 * DAY};
    for (size_t k = 0; k < 2; k++) {
        assert_int_equal(open_with_extra(calendars, saturdays + k, 1), 40);
        assert_int_equal(open_with_extra(&weekdays, saturdays + k, 1), 5);
    }
    assert_int_equal(open_with_extra(&weekdays, saturdays, 2), 6);
    const int64_t evenings[] = {69 * DAY + 17 * HOUR, 70 * DAY + 17 * HOUR, 71 * DAY + 17 * HOUR};
    assert_int_equal(open_with_extra(calendars, evenings, 3), 43);
}

static void folds_skip_closed_cells(void **state G_GNUC_UNUSED)
{
    static const struct {
        Calendar calendar;
        Period period;
        size_t open;
        double sum;
    } cases[] = {
        {{HOUR, {{"xxxxx..", 9, 17}}, {0}}, {PERIOD_DAYS, 1}, 5, 8},
        {{HOUR, {{"xxxxxx.", 0, 12}}, {0}}, {PERIOD_DAYS, 1}, 6, 12},
        {{10 * MINUTE, {{"xxxxx..", 9, 17}}, {0}}, {PERIOD_MICROSECONDS, HOUR}, 40, 6},
        {{HOUR, {{"xxxxxx.", 8, 20}}, {0}}, {PERIOD_MICROSECONDS, 4 * HOUR}, 18, 4},
    };
    static int64_t times[MOST_POINTS];
    static double values[MOST_POINTS];
    for (size_t k = 0; k < MOST_POINTS; k++)
        values[k] = 1;
    Timeline berlin = in_zone("Europe/Berlin");
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        /* From a Monday in March, across the change of the clocks. */
        Series series = open_times(&cases[i].calendar, &berlin, 19786, 42, times);
        series.values = values;
        Grid grid = grid_of(&berlin, &series, &cases[i].period);
        grid_skip_closed(&grid, (const Series *[]){&series}, 1);
        Layout layout = {saved_and_loaded(grid), AGGREGATE_SUM, .channel_count = 1, .target_count = 1};
        assert_int_equal(layout.grid.timetable.open, cases[i].open);
        assert_laid(&series, &layout, 6 * cases[i].open, cases[i].sum);
        series.count--;
        assert_laid(&series, &layout, 6 * cases[i].open - 1, cases[i].sum);
    }
}

static void an_outage_in_a_steady_stream_is_no_slump(void **state G_GNUC_UNUSED)
{
    static int64_t times[MOST_POINTS];
    static double values[MOST_POINTS];
    Series series = {.times = times, .values = values};
    for (int64_t hour = 0; hour < 720; hour++) {
        values[series.count] = 1;
        if (hour < 700 || hour > 705)
            times[series.count++] = hour * HOUR;
    }
    Layout days = {grid_of(&(Timeline){0}, &series, &(Period){PERIOD_DAYS, 1}), AGGREGATE_SUM,
                   .channel_count = 1, .target_count = 1};
    assert_laid(&series, &days, 29, 24);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(calendars_are_found_and_round_trip),
        cmocka_unit_test(gaps_and_outages_close_nothing),
        cmocka_unit_test(three_cycles_in_all_targets_close_a_slot),
        cmocka_unit_test(old_hours_and_old_strays_stay_closed),
        cmocka_unit_test(closed_points_and_unfinished_weeks_are_left_out),
        cmocka_unit_test(a_stray_opens_nothing_but_new_hours_do),
        cmocka_unit_test(folds_skip_closed_cells),
        cmocka_unit_test(an_outage_in_a_steady_stream_is_no_slump),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
