#include "core/base/random.h"
#include "core/series/calendar.h"
#include "core/series/grid.h"
#include "core/series/spacing.h"
#include "tests/series/grids.h"

#define MOST_POINTS 400

static bool infer(const Timeline *timeline, int64_t *times, size_t count, const char *stated, Grid *grid,
                  GError **error)
{
    Period period;
    const Series series = {.count = count, .times = times};
    return (!stated || period_parse(stated, &period, error)) &&
           grid_infer(timeline, (const Series *[]){&series}, 1, stated ? &period : NULL, grid, error);
}

static Grid grid_of(const Timeline *timeline, const char *list, const char *stated)
{
    g_auto(GStrv) texts = g_strsplit(list, " ", -1);
    int64_t times[MOST_POINTS];
    size_t count = 0;
    for (; texts[count]; count++)
        times[count] = at(timeline, texts[count]);
    Grid grid;
    assert_succeeds(infer(timeline, times, count, stated, &grid, &error));
    return grid;
}

static void assert_period(const Grid *grid, const char *expected)
{
    char text[PERIOD_TEXT_SIZE];
    assert_string_equal(period_format(grid->period, text), expected);
}

static void a_series_goes_on_as_it_came(void **state G_GNUC_UNUSED)
{
    static const struct {
        const char *times, *stated, *period, *next;
    } cases[] = {
        {"2024-01-03", NULL, "1d", "2024-01-04T00:00:00Z"},
        {"2024-02-01", NULL, "1mo", "2024-03-01T00:00:00Z"},
        {"2024-07-01 2024-08-01", NULL, "1mo", "2024-09-01T00:00:00Z"},
        {"2023-11-30 2023-12-31 2024-01-31", NULL, "1mo", "2024-02-29T00:00:00Z"},
        {"2023-12-30 2024-01-30 2024-02-29", NULL, "1mo", "2024-03-30T00:00:00Z"},
        {"2024-01-01 2024-01-31 2024-03-01 2024-04-02 2024-05-01", NULL, "1mo", "2024-06-01T00:00:00Z"},
        {"2024-01-01 2024-01-29 2024-02-26 2024-03-25", NULL, "4w", "2024-04-22T00:00:00Z"},
        {"1959-03-31 1959-06-30 1959-12-31", NULL, "1q", "1960-03-31T00:00:00Z"},
        {"2020-07-01 2021-07-01 2023-07-01", NULL, "1y", "2024-07-01T00:00:00Z"},
        {"2024-01-05 2024-01-12 2024-01-18 2024-01-26", NULL, "1w", "2024-02-02T00:00:00Z"},
        {"2024-01-01 2024-01-04 2024-01-09 2024-01-13 2024-01-20", NULL, "1d", "2024-01-21T00:00:00Z"},
        {"2024-01-01 2024-01-02 2024-01-03 2024-01-04 2024-01-05", NULL, "1d", "2024-01-06T00:00:00Z"},
        {"2024-01-01T07:00 2024-01-02T21:30 2024-01-03T12:10 2024-01-04T19:00", NULL, "1d",
         "2024-01-05T00:00:00Z"},
        {"2024-01-01T00:00 2024-01-02T12:00 2024-01-04T00:00", NULL, "36h", "2024-01-05T12:00:00Z"},
        {"2024-01-31 2024-02-29 2024-03-29 2024-04-30 2024-05-31 2024-06-28", NULL, "1mo",
         "2024-07-31T00:00:00Z"},
        {"2022-11-29 2022-12-29 2023-01-29 2023-02-28", NULL, "1mo", "2023-03-29T00:00:00Z"},
        {"2024-01-12 2024-02-09 2024-03-14 2024-04-12 2024-05-08 2024-06-12", NULL, "1mo",
         "2024-07-12T00:00:00Z"},
        {"2024-01-01 2024-01-15 2024-02-01 2024-02-15 2024-03-01 2024-03-15", NULL, "15d",
         "2024-04-01T00:00:00Z"},
        {"2023-11-15 2023-11-30 2023-12-15 2023-12-29 2024-01-15 2024-01-31 2024-02-15", "15d", "15d",
         "2024-02-29T00:00:00Z"},
        {"2024-01-01 2024-01-16 2024-01-31 2024-02-15 2024-03-01 2024-03-16", NULL, "15d",
         "2024-03-31T00:00:00Z"},
        {"2024-01-01T00:20 2024-01-01T01:20", "30m", "30m", "2024-01-01T01:50:00Z"},
        {"2024-01-01T00:20 2024-01-01T00:50", "1h", "1h", "2024-01-01T01:00:00Z"},
        {"2024-01-06 2024-01-07", "1w", "1w", "2024-01-08T00:00:00Z"},
        {"2024-02-28 2024-02-29", "1q", "1q", "2024-04-01T00:00:00Z"},
    };
    Timeline utc = {0};
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        Grid grid = grid_of(&utc, cases[i].times, cases[i].stated);
        const char *space = strrchr(cases[i].times, ' ');
        assert_period(&grid, cases[i].period);
        assert_time(&utc,
                    grid_time(&grid, grid_index(&grid, at(&utc, space ? space + 1 : cases[i].times)) + 1),
                    cases[i].next);
    }
}

static const char *const periods[] = {"100ms", "1s", "1m", "15m", "1h", "6h", "1d",
                                      "1bd",   "1w", "2w", "1mo", "1q", "1y"};
static const char *const zones[] = {"UTC", "Europe/Berlin", "America/Sao_Paulo", "Asia/Kolkata",
                                    "Australia/Sydney"};

/* A tenth of the points are absent. Each may be late by up to `jitter`. */
static size_t draw_times(Random *random, const Timeline *timeline, Period period, int64_t jitter,
                         int64_t *times)
{
    int64_t start = at(timeline, "1965-01-01") + (int64_t)random_below(random, DAY / SECOND * 22000) * SECOND;
    size_t count = 0;
    for (int64_t k = 1, end = 40 + (int64_t)random_below(random, MOST_POINTS - 40); k < end; k++)
        if (random_below(random, 10))
            times[count++] = period_add(timeline, start, period, k) + (int64_t)random_below(random, jitter);
    return count;
}

static void the_period_is_found_despite_gaps_and_jitter(void **state G_GNUC_UNUSED)
{
    Random random = {1};
    for (size_t round = 0; round < 1300; round++) {
        const char *name = periods[round % G_N_ELEMENTS(periods)];
        Timeline timeline = in_zone(zones[round % G_N_ELEMENTS(zones)]);
        Period period;
        Grid grid;
        int64_t times[MOST_POINTS];
        assert_succeeds(period_parse(name, &period, &error));
        int64_t jitter = round % 2 ? 0 : (int64_t)fmin(period_length(period) / 10, 10 * MINUTE);
        size_t count = draw_times(&random, &timeline, period, jitter, times);
        assert_succeeds(infer(&timeline, times, count, NULL, &grid, &error));
        assert_period(&grid, name);
        for (size_t i = 1; i < count; i++)
            assert_true(grid_index(&grid, times[i]) > grid_index(&grid, times[i - 1]));
        assert_near(grid_time(&grid, grid_index(&grid, times[count - 1])), times[count - 1],
                    jitter ? jitter + SECOND : 0);
    }
}

static void index_and_time_round_trip_on_every_grid(void **state G_GNUC_UNUSED)
{
    Random random = {2};
    for (size_t round = 0; round < 1300; round++) {
        Timeline timeline = in_zone(zones[round % G_N_ELEMENTS(zones)]);
        Period period;
        Grid grid;
        int64_t times[MOST_POINTS];
        assert_succeeds(period_parse(periods[random_below(&random, G_N_ELEMENTS(periods))], &period, &error));
        size_t count = draw_times(&random, &timeline, period, 0, times);
        assert_succeeds(
            infer(&timeline, times, count, periods[round % G_N_ELEMENTS(periods)], &grid, &error));
        Grid loaded = saved_and_loaded(grid);
        for (int64_t index = grid_index(&grid, times[0]), end = index + 400; index < end; index++)
            assert_round_trips(&loaded, index);
        assert_true(grid_time(&loaded, 1000) == grid_time(&grid, 1000));
        assert_true(grid_index_until(&grid, TIME_EARLIEST) < 0 && grid_index_until(&grid, TIME_LATEST) > 0);
        assert_true(grid_time(&grid, INT64_MIN) < CALENDAR_FIRST &&
                    grid_time(&grid, INT64_MAX) > CALENDAR_LAST);
    }
}

static void half_months_round_trip(void **state G_GNUC_UNUSED)
{
    Timeline berlin = in_zone("Europe/Berlin");
    Grid grid = grid_of(&berlin, "1965-01-15 1965-01-31 1965-02-15 1965-02-28 1965-03-15 1965-03-31", NULL);
    int64_t first = grid_index(&grid, at(&berlin, "1965-01-15"));
    for (int64_t index = first; index < first + 1500; index++)
        assert_round_trips(&grid, index);
    assert_time(&berlin, grid_time(&grid, first + 243), "1975-02-28T00:00:00+01:00");
    assert_true(grid_steps_in(&grid, (Period){PERIOD_MONTHS, 12}) == 24);
}

static void a_change_of_frequency_is_followed(void **state G_GNUC_UNUSED)
{
    static const char *const changes[][2] = {{"1d", "1w"},  {"1w", "1d"},  {"1d", "1mo"},
                                             {"1q", "1mo"}, {"1h", "15m"}, {"1m", "5m"}};
    Timeline utc = {0};
    for (size_t i = 0; i < G_N_ELEMENTS(changes); i++) {
        int64_t times[MOST_POINTS] = {0};
        Period period;
        for (size_t k = 1; k < MOST_POINTS; k++) {
            assert_succeeds(period_parse(changes[i][k >= MOST_POINTS - 14], &period, &error));
            times[k] = period_add(&utc, times[k - 1], period, 1);
        }
        Grid grid;
        assert_succeeds(infer(&utc, times, MOST_POINTS, NULL, &grid, &error));
        assert_true(grid_time(&grid, grid_index(&grid, times[MOST_POINTS - 1]) + 1) ==
                    period_add(&utc, times[MOST_POINTS - 1], period, 1));
    }
}

static void a_folded_day_is_the_local_one(void **state G_GNUC_UNUSED)
{
    Timeline berlin = in_zone("Europe/Berlin");
    Grid grid = grid_of(&berlin, "2024-10-27T10:00 2024-10-27T11:00", "1d");
    int64_t index = grid_index(&grid, at(&berlin, "2024-10-27T23:59"));
    assert_true(grid.folds && grid.native.count == HOUR);
    assert_false(grid_of(&berlin, "2024-01-04 2024-01-05 2024-01-08", "1bd").folds);
    assert_true(grid_time(&grid, index + 1) - grid_time(&grid, index) == 25 * HOUR);
    assert_time(&berlin, grid_issue_time(&grid, index), "2024-10-27T23:59:59.999999+01:00");
}

static void each_series_keeps_its_own_labels(void **state G_GNUC_UNUSED)
{
    Timeline utc = {0};
    Grid shared = grid_of(&utc, "2024-01-01 2024-04-01 2024-07-01", NULL);
    int64_t ends[] = {at(&utc, "2024-03-31"), at(&utc, "2024-06-30")};
    Grid own = grid_align(&shared, &(Series){.count = 2, .times = ends});
    assert_time(&utc, grid_time(&own, grid_index(&shared, at(&utc, "2024-10-01"))), "2024-12-31T00:00:00Z");
}

static void irregular_times_need_a_stated_frequency(void **state G_GNUC_UNUSED)
{
    Timeline utc = {0};
    Random random = {3};
    int64_t times[MOST_POINTS] = {0};
    for (size_t i = 1; i < MOST_POINTS; i++)
        times[i] = times[i - 1] + SECOND * (1 + (int64_t)(-600 * log(random_uniform(&random))));
    Grid grid;
    assert_fails(infer(&utc, times, MOST_POINTS, NULL, &grid, &error), ERROR_UNPROCESSABLE,
                 "state a frequency");
    assert_fails(infer(&utc, times + 1, 1, NULL, &grid, &error), ERROR_UNPROCESSABLE, "state a frequency");
    assert_fails(infer(&utc, times, MOST_POINTS, "5", &grid, &error), ERROR_UNPROCESSABLE, "give a unit");
    assert_succeeds(infer(&utc, times, MOST_POINTS, "1h", &grid, &error));
    assert_true(grid.folds);
}

static void seasons_come_from_the_calendar(void **state G_GNUC_UNUSED)
{
    static const struct {
        const char *period;
        size_t seasons[GRID_MAX_SEASONS];
    } cases[] = {
        {"1h", {24, 168, 8766}}, {"1d", {7, 365}}, {"1bd", {5, 261}}, {"1w", {52}}, {"1q", {4}}, {"1y", {0}}};
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        size_t seasons[GRID_MAX_SEASONS] = {0};
        Grid grid = grid_of(&(Timeline){0}, "2024-01-01", cases[i].period);
        grid_seasons(&grid, seasons);
        assert_memory_equal(seasons, cases[i].seasons, sizeof seasons);
    }
    size_t seasons[GRID_MAX_SEASONS];
    Grid steps = grid_of(&(Timeline){.counts_steps = true}, "-7 3 8 23", NULL);
    assert_int_equal(grid_seasons(&steps, seasons), 0);
    assert_int_equal(grid_time(&steps, grid_index(&steps, 23) + 1), 28);
}

static void gaps_are_sorted_around_the_usual_one(void **state)
{
    (void)state;
    int64_t gaps[] = {9, 5, 2, 5, 5, 7, 1, 5, 9}, sorted[] = {1, 2, 5, 5, 5, 5, 7, 9, 9};
    integers_sort(gaps, G_N_ELEMENTS(gaps));
    assert_memory_equal(gaps, sorted, sizeof gaps);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(gaps_are_sorted_around_the_usual_one),
        cmocka_unit_test(a_series_goes_on_as_it_came),
        cmocka_unit_test(the_period_is_found_despite_gaps_and_jitter),
        cmocka_unit_test(index_and_time_round_trip_on_every_grid),
        cmocka_unit_test(half_months_round_trip),
        cmocka_unit_test(a_change_of_frequency_is_followed),
        cmocka_unit_test(a_folded_day_is_the_local_one),
        cmocka_unit_test(each_series_keeps_its_own_labels),
        cmocka_unit_test(irregular_times_need_a_stated_frequency),
        cmocka_unit_test(seasons_come_from_the_calendar),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
