/* Forecasts across changes of the clocks. Local hours are GLib's, and owe nothing to the code under test. */
#include "core/compose/explanation.h"
#include "core/compose/in_memory.h"
#include "core/compose/kinds.h"
#include "core/series/local_clock.h"
#include "tests/support/explanations.h"
#include "tests/support/made_up.h"

/* When Berlin's clocks changed in 2024. */
#define SPRING (1711846800 * SECOND)
#define AUTUMN (1729990800 * SECOND)

static const int64_t changes[] = {SPRING, AUTUMN};

static Timeline berlin(void)
{
    Timeline timeline = {0};
    assert_true(timeline_set_zone(&timeline, "Europe/Berlin", NULL));
    return timeline;
}

static int hour_in(GTimeZone *zone, int64_t time)
{
    g_autoptr(GDateTime) utc = g_date_time_new_from_unix_utc(time / SECOND);
    g_autoptr(GDateTime) local = zone ? g_date_time_to_timezone(utc, zone) : g_date_time_ref(utc);
    return g_date_time_get_hour(local);
}

/* In Berlin, from three weeks before the change up to `last`: 10, and 30 during the hour from 9:00 in `zone`.
 */
static Snapshot *make_peaks(GTimeZone *zone, int64_t change, int64_t last, int64_t spacing)
{
    Random random = {5};
    int64_t first = change - 21 * DAY;
    size_t count = (size_t)((last - first) / spacing) + 1;
    g_autofree double *values = g_new(double, count);
    for (size_t k = 0; k < count; k++)
        values[k] =
            (hour_in(zone, first + (int64_t)k * spacing) == 9 ? 30 : 10) + 0.2 * random_normal(&random);
    Snapshot *snapshot = snapshot_new(berlin());
    add_series(snapshot, "", "y", first, spacing, values, count);
    return snapshot;
}

static ForecastQuery query_as_of(int64_t time)
{
    ForecastQuery query = usual_query();
    query.has_as_of = true;
    query.as_of = time;
    return query;
}

static void assert_peaks(const ForecastEntry *entry, GTimeZone *zone, int64_t origin, int64_t spacing)
{
    for (size_t k = 0; k < entry->steps; k++) {
        assert_int_equal(entry->times[k], origin + (int64_t)(k + 1) * spacing);
        assert_int_equal(entry->mean[k] > 17, hour_in(zone, entry->times[k]) == 9);
    }
}

static void test_every_kind_keeps_a_peak_at_nine(void **state G_GNUC_UNUSED)
{
    GTimeZone *zone = berlin().zone;
    g_autoptr(Snapshot) before = make_peaks(zone, SPRING, SPRING - DAY, HOUR);
    for (size_t k = 0; k < model_kind_count; k++) {
        g_autofree char *keys =
            g_strdup_printf("'kind': '%s', 'horizon': 24, 'budget_seconds': 0.3", model_kinds[k]->name);
        g_autoptr(Version) version = train_on(keys, before);
        for (size_t c = 0; c < G_N_ELEMENTS(changes); c++) {
            g_autoptr(Snapshot) snapshot = make_peaks(zone, changes[c], changes[c] + DAY, HOUR);
            /* From the first, 9:00 is the horizon's last time in spring. */
            for (const int64_t *hours = (const int64_t[]){-18, -5, 3, 0}; *hours; hours++) {
                ForecastQuery query = query_as_of(changes[c] + *hours * HOUR);
                g_autoptr(Forecast) forecast = forecast_from(version, snapshot, &query);
                assert_int_equal(forecast->entries[0].steps, 24);
                assert_peaks(&forecast->entries[0], zone, query.as_of, HOUR);
            }
        }
    }
}

static void check_history(const ForecastEntry *entry, const Series *series)
{
    assert_int_equal(entry->history_count, 12);
    assert_memory_equal(entry->history_times, series->times + series->count - 12, 12 * sizeof(int64_t));
    assert_memory_equal(entry->history_values, series->values + series->count - 12, 12 * sizeof(double));
}

static void check_explained(const Version *version, const Snapshot *snapshot, int64_t newest)
{
    ForecastQuery query = usual_query();
    g_autoptr(Catalog) catalog = in_memory_catalog(snapshot, NULL);
    g_autoptr(ForecastRequest) request = forecast_select(version, catalog, newest, &query, NULL);
    bool more;
    json_auto_t *explanation = explanation_compute(request, snapshot, &more, NULL);
    g_autoptr(Forecast) forecast = forecast_compute(request, snapshot, NULL);
    const json_t *entry = nth(explanation, "explanations", 0);
    assert_parts_add_up(entry);
    for (size_t k = 0; k < forecast->entries[0].steps; k++)
        assert_near(number_at(entry, "mean", k), forecast->entries[0].mean[k], 0);
}

static void test_replies_list_every_instant_once(void **state G_GNUC_UNUSED)
{
    const int64_t spacing = 20 * MINUTE;
    GTimeZone *zone = berlin().zone;
    g_autoptr(Snapshot) before = make_peaks(zone, SPRING, SPRING - DAY, spacing);
    g_autoptr(Version) version = train_on("'kind': 'seasonal_naive', 'horizon': '1d'", before);
    for (size_t c = 0; c < G_N_ELEMENTS(changes); c++) {
        for (int64_t last = changes[c] - 2 * HOUR; last <= changes[c] + 2 * HOUR; last += spacing) {
            g_autoptr(Snapshot) snapshot = make_peaks(zone, changes[c], last, spacing);
            ForecastQuery query = usual_query();
            query.history = 12;
            query.samples = 3;
            g_autoptr(Forecast) forecast = forecast_from(version, snapshot, &query);
            const ForecastEntry *entry = forecast->entries;
            assert_int_equal(entry->steps, 72);
            assert_peaks(entry, zone, last, spacing);
            check_history(entry, snapshot->series);
            check_explained(version, snapshot, last);

            query.at = entry->times;
            query.at_count = entry->steps;
            g_autoptr(Forecast) picked = forecast_from(version, snapshot, &query);
            assert_memory_equal(picked->entries[0].mean, entry->mean, 72 * sizeof(double));

            query = usual_query();
            query.sum = SUM_TIME;
            g_autoptr(Forecast) total = forecast_from(version, snapshot, &query);
            assert_int_equal(total->entries[0].times[0], last + DAY);
            assert_near(total->entries[0].mean[0], 69 * 10 + 3 * 30, 15);
        }
    }
}

static void test_an_outage_is_imputed_at_every_instant(void **state G_GNUC_UNUSED)
{
    for (size_t c = 0; c < G_N_ELEMENTS(changes); c++) {
        g_autoptr(Snapshot) whole = make_peaks(berlin().zone, changes[c], changes[c] + DAY, HOUR);
        const Series *series = whole->series;
        size_t first = series->count - 28;
        for (size_t k = first; k < first + 6; k++)
            series->values[k] = NAN;
        g_autoptr(Snapshot) snapshot = snapshot_new(berlin());
        add_series(snapshot, "", "y", series->times[0], HOUR, series->values, series->count);
        g_autoptr(Version) version =
            train_on("'kind': 'tactis', 'horizon': 4, 'budget_seconds': 0.1", snapshot);
        ForecastQuery query = usual_query();
        query.imputes = true;
        query.from = TIME_EARLIEST;
        query.to = TIME_LATEST;
        query.samples = 2;
        g_autoptr(Forecast) forecast = forecast_from(version, snapshot, &query);
        assert_int_equal(forecast->entries[0].steps, 6);
        assert_peaks(forecast->entries, berlin().zone, series->times[first - 1], HOUR);
    }
}

static void test_a_known_covariate_need_only_cover_the_horizon(void **state G_GNUC_UNUSED)
{
    for (size_t c = 0; c < G_N_ELEMENTS(changes); c++) {
        int64_t origin = changes[c] - 5 * HOUR;
        g_autoptr(Snapshot) snapshot = make_peaks(berlin().zone, changes[c], origin, HOUR);
        size_t count = snapshot->series->count;
        g_autofree double *x = make_wave(&(Random){3}, count + 12, 0, 1, 0, 1);
        for (size_t k = 0; k < count; k++)
            snapshot->series->values[k] += 3 * x[k];
        add_series(snapshot, "", "x", snapshot->series->times[0], HOUR, x, count + 12);
        g_autoptr(Version) version =
            train_on("'kind': 'additive', 'horizon': 12, 'targets': 'y', 'known': 'x'", snapshot);
        ForecastQuery query = usual_query();
        g_autoptr(Forecast) forecast = forecast_from(version, snapshot, &query);
        for (size_t k = 6; k < 9; k++)
            assert_near(forecast->entries[0].mean[k], 10 + 3 * x[count + k], 1.5);
    }
}

static void test_a_season_that_ignores_the_clock_is_left_alone(void **state G_GNUC_UNUSED)
{
    int64_t last = SPRING + 3 * DAY;
    g_autoptr(Snapshot) snapshot = make_peaks(NULL, SPRING, last, HOUR);
    g_autoptr(Version) version = train_on("'kind': 'seasonal_naive', 'horizon': 24", snapshot);
    g_autoptr(Snapshot) later = make_peaks(NULL, AUTUMN, AUTUMN - 5 * HOUR, HOUR);
    g_autoptr(Forecast) forecast = forecast_all(version, later);
    assert_peaks(forecast->entries, NULL, AUTUMN - 5 * HOUR, HOUR);
}

static void test_a_walk_stays_off_the_clock(void **state G_GNUC_UNUSED)
{
    for (const int64_t *spacing = (const int64_t[]){SECOND, MINUTE, HOUR, 0}; *spacing; spacing++) {
        g_autofree double *walk = make_walk(&(Random){8}, 8000);
        g_autoptr(Snapshot) snapshot = snapshot_new(berlin());
        const Series *series = add_series(snapshot, "", "y", AUTUMN - 4000 * *spacing, *spacing, walk, 8000);
        Grid grid;
        assert_true(grid_infer(&snapshot->timeline, &series, 1, NULL, &grid, NULL));
        local_clock_choose(&grid, &series, 1, (Period){PERIOD_DAYS, 1});
        assert_false(grid.on_clock);
    }
}

static void test_a_brief_forecast_of_a_smooth_season_does_not_jump(void **state G_GNUC_UNUSED)
{
    const size_t day = 288;
    g_autofree double *wave = make_wave(&(Random){2}, 7 * day, 100, day, 10, 0.1);
    g_autoptr(Snapshot) snapshot = snapshot_new(berlin());
    add_series(snapshot, "", "y", SPRING - 6 * DAY, 5 * MINUTE, wave, 6 * day);
    g_autoptr(Version) version = train_on("'kind': 'seasonal_naive', 'horizon': 6", snapshot);
    g_autoptr(Forecast) forecast = forecast_all(version, snapshot);
    for (size_t k = 0; k < 6; k++)
        assert_near(forecast->entries[0].mean[k], wave[6 * day + k], 0.6);
}

/* The points of every `hours` hours in `zone`, whose value is their hour there. */
static void check_hours_apart(GTimeZone *zone, int hours, int64_t change, int64_t last)
{
    double values[30 * 24];
    int64_t first = last - (int64_t)G_N_ELEMENTS(values) * HOUR;
    for (size_t k = 0; k < G_N_ELEMENTS(values); k++) {
        int hour = hour_in(zone, first + (int64_t)k * HOUR);
        values[k] = hour % hours ? NAN : (double)hour;
    }
    g_autoptr(Snapshot) snapshot = snapshot_new(berlin());
    add_series(snapshot, "", "y", first, HOUR, values, G_N_ELEMENTS(values));
    g_autoptr(Version) version = train_on("'kind': 'seasonal_naive', 'horizon': 8", snapshot);
    g_autoptr(Forecast) forecast = forecast_all(version, snapshot);
    const ForecastEntry *entry = forecast->entries;
    assert_true(entry->times[7] > change);
    for (size_t k = 0; k < 8; k++)
        assert_near(entry->mean[k], hour_in(zone, entry->times[k]), 0.01);
}

static void test_points_hours_apart_keep_their_times(void **state G_GNUC_UNUSED)
{
    for (size_t c = 0; c < G_N_ELEMENTS(changes); c++) {
        for (int64_t last = changes[c] - DAY; last < changes[c] + 3 * DAY; last += DAY) {
            check_hours_apart(berlin().zone, 6, changes[c], last);
            check_hours_apart(berlin().zone, 12, changes[c], last);
            check_hours_apart(NULL, 6, changes[c], last);
        }
    }
}

static void note_days(Offsets *offsets, const char *name, int64_t from, int64_t to)
{
    GTimeZone *zone;
    assert_true(zone_open(name, &zone, NULL));
    for (int64_t time = from; time < to; time += HOUR)
        offsets_note(offsets, time, (int)(zone_offset(zone, time) / MINUTE));
}

static void test_offsets_suggest_a_zone(void **state G_GNUC_UNUSED)
{
    Offsets offsets = {0};
    note_days(&offsets, "UTC", SPRING - 12 * DAY, SPRING - 10 * DAY);
    assert_null(offsets_zone(&offsets));
    note_days(&offsets, "Europe/Berlin", SPRING - 20 * DAY, SPRING - DAY);
    assert_int_equal(zone_offset(offsets_zone(&offsets), SPRING + DAY), HOUR);
    note_days(&offsets, "Europe/Berlin", SPRING - DAY, SPRING + DAY);
    g_autofree char *text = offsets_format(&offsets);
    offsets = offsets_parse(text);
    assert_int_equal(zone_offset(offsets_zone(&offsets), AUTUMN - 1), 2 * HOUR);
    assert_int_equal(zone_offset(offsets_zone(&offsets), AUTUMN), HOUR);
    note_days(&offsets, "America/New_York", SPRING - 5 * DAY, SPRING + DAY);
    assert_null(offsets_zone(&offsets));

    Offsets london = {0};
    note_days(&london, "Europe/London", SPRING - 4000 * DAY, SPRING + DAY);
    assert_int_equal(zone_offset(offsets_zone(&london), AUTUMN - 1), HOUR);
    assert_int_equal(zone_offset(offsets_zone(&london), AUTUMN), 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_every_kind_keeps_a_peak_at_nine),
        cmocka_unit_test(test_replies_list_every_instant_once),
        cmocka_unit_test(test_an_outage_is_imputed_at_every_instant),
        cmocka_unit_test(test_a_known_covariate_need_only_cover_the_horizon),
        cmocka_unit_test(test_a_season_that_ignores_the_clock_is_left_alone),
        cmocka_unit_test(test_a_walk_stays_off_the_clock),
        cmocka_unit_test(test_a_brief_forecast_of_a_smooth_season_does_not_jump),
        cmocka_unit_test(test_points_hours_apart_keep_their_times),
        cmocka_unit_test(test_offsets_suggest_a_zone),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
