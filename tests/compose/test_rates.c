/* Counters as rates, against counters whose rate has a closed form. */
#include "tests/support/made_up.h"

#define NAIVE "'kind': 'seasonal_naive', 'horizon': 4"
#define START (20000 * DAY)
#define SCRAPE (15 * SECOND)
#define READINGS 400

/* The counter is t squared over 100, so its mean rate between two times is their sum over 100. */
static double counter_at(int64_t time)
{
    return pow((double)(time - START) / SECOND, 2) / 100;
}

static double rate_between(int64_t from, int64_t to)
{
    return (double)(from + to - 2 * START) / SECOND / 100;
}

/* Each reading is late by up to `jitter`, and those from `gap` up to `gap_end` are lost. */
static Series *add_counter(Snapshot *snapshot, const char *item, int64_t jitter, size_t gap, size_t gap_end)
{
    double values[READINGS];
    for (size_t k = 0; k < READINGS; k++)
        values[k] = k >= gap && k < gap_end ? NAN : 0;
    Series *series = add_series(snapshot, item, "sent", START, SCRAPE, values, READINGS);
    for (size_t k = 0; k < series->count; k++) {
        series->times[k] += jitter * (int64_t)(k * k % 7) / 7;
        series->values[k] = counter_at(series->times[k]);
    }
    snapshot_add_counter(snapshot, "sent");
    return series;
}

/* It rises by `rate` a second, and restarts just after every 50th reading. */
static void add_steady(Snapshot *snapshot, const char *item, const char *field, double rate, size_t count)
{
    double values[READINGS];
    for (size_t k = 0; k < count; k++)
        values[k] = rate * 15 * (double)(k % 50 + 1);
    add_series(snapshot, item, field, START, SCRAPE, values, count);
}

static Forecast *with_history(const char *keys, const Snapshot *snapshot, size_t history)
{
    g_autoptr(Version) version = train_on(keys, snapshot);
    ForecastQuery query = usual_query();
    query.history = history;
    return forecast_from(version, snapshot, &query);
}

static void test_a_rate_is_over_the_time_that_passed(void **state G_GNUC_UNUSED)
{
    g_autoptr(Snapshot) snapshot = snapshot_new((Timeline){0});
    const int64_t *times = add_counter(snapshot, "a", SECOND / 2, 0, 0)->times;
    const char *specs[] = {NAIVE, "'frequency': 'irregular', 'horizon': 2, 'budget_seconds': 0.1"};
    for (size_t s = 0; s < G_N_ELEMENTS(specs); s++) {
        g_autoptr(Forecast) forecast = with_history(specs[s], snapshot, READINGS);
        assert_true(forecast->entries->is_rate && forecast->entries->history_count == READINGS - 1);
        for (size_t k = 1; k < READINGS; k++)
            assert_near(forecast->entries->history_values[k - 1], rate_between(times[k - 1], times[k]), 1e-9);
    }
}

static void test_a_gap_is_missing_and_the_reading_before_it_is_read(void **state G_GNUC_UNUSED)
{
    g_autoptr(Snapshot) snapshot = snapshot_new((Timeline){0});
    add_counter(snapshot, "a", 0, 50, 100);
    for (size_t history = 297; history < 305; history++) {
        g_autoptr(Forecast) forecast = with_history(NAIVE, snapshot, history);
        assert_int_equal(forecast->entries->history_count, history);
        int64_t first = READINGS - (int64_t)history;
        if (first < 100)
            assert_true(isnan(forecast->entries->history_values[0]));
        else
            assert_near(
                forecast->entries->history_values[0],
                rate_between(START + (first == 100 ? 49 : first - 1) * SCRAPE, START + first * SCRAPE), 1e-9);
    }
}

static void test_a_folded_step_is_weighted_by_time_and_forgets_an_outage(void **state G_GNUC_UNUSED)
{
    g_autoptr(Snapshot) brief = snapshot_new((Timeline){0}), lasting = snapshot_new((Timeline){0});
    add_counter(brief, "a", 0, 381, 395);
    add_counter(lasting, "a", 0, 300, 385);
    g_autoptr(Forecast) weighted = with_history(NAIVE ", 'frequency': '5m'", brief, 1);
    assert_near(weighted->entries->history_values[0],
                rate_between(START + 379 * SCRAPE, START + 399 * SCRAPE), 1e-9);
    g_autoptr(Forecast) resumed = with_history(NAIVE ", 'frequency': '5m'", lasting, 1);
    assert_near(resumed->entries->history_values[0], rate_between(START + 385 * SCRAPE, START + 399 * SCRAPE),
                1e-9);
}

/* The fields "level" and "sent" hold the same points, and only the second is a counter. */
static Snapshot *make_mixed(void)
{
    Snapshot *snapshot = snapshot_new((Timeline){0});
    add_steady(snapshot, "a", "level", 2, READINGS);
    add_steady(snapshot, "a", "sent", 2, READINGS);
    add_steady(snapshot, "b", "sent", 5, READINGS);
    snapshot_add_counter(snapshot, "sent");
    return snapshot;
}

static void test_resets_leave_no_trace_in_forecasts_totals_or_replays(void **state G_GNUC_UNUSED)
{
    g_autoptr(Snapshot) snapshot = make_mixed();
    g_autoptr(Version) trained = train_on("'kind': 'theta', 'horizon': 4", snapshot);
    g_autoptr(GBytes) saved = version_save(trained, NULL);
    g_autoptr(Version) version = version_load(saved, NULL);
    ForecastQuery query = usual_query();
    query.history = 1;
    query.has_as_of = true;
    query.as_of = START + 200 * SCRAPE;
    g_autoptr(Forecast) each = forecast_from(version, snapshot, &query);
    assert_true(!each->entries[0].is_rate && each->entries[1].is_rate);
    assert_near(each->entries[0].history_values[0], 30, 0);
    assert_near(each->entries[1].mean[3], 2, 1e-9);
    query.sum = SUM_ITEMS;
    g_autoptr(Forecast) totals = forecast_from(version, snapshot, &query);
    assert_true(totals->entries[1].is_rate);
    assert_near(totals->entries[1].mean[0], 7, 1e-9);
    query.sum = SUM_FIELDS;
    g_autoptr(Forecast) mixed = forecast_from(version, snapshot, &query);
    assert_true(!mixed->entries[0].is_rate && mixed->entries[1].is_rate);
}

static void test_a_counter_with_one_reading_does_not_hold_up_the_others(void **state G_GNUC_UNUSED)
{
    g_autoptr(Snapshot) snapshot = make_mixed();
    add_series(snapshot, "c", "sent", START + (READINGS - 1) * SCRAPE, SCRAPE, (double[]){9}, 1);
    g_autoptr(Forecast) forecast = with_history(NAIVE, snapshot, 1);
    assert_int_equal(forecast->count, 3);
    assert_near(forecast->entries[2].mean[0], 5, 1e-9);
}

static void assert_resolves(const Snapshot *snapshot, const char *stated, const char *expected)
{
    g_autofree char *keys = g_strdup_printf(NAIVE ", 'transform': %s", stated);
    g_autoptr(Version) version = train_on(keys, snapshot);
    json_t *spec = version_resolved_spec(version);
    char *text = json_dumps(json_object_get(spec, "transform"), JSON_ENCODE_ANY);
    assert_string_equal(g_strdelimit(text, "\"", '\''), expected);
    free(text);
    json_decref(spec);
    if (!g_str_equal(stated, expected))
        assert_resolves(snapshot, expected, expected);
}

static void test_the_resolved_spec_names_the_rates_and_resolves_to_itself(void **state G_GNUC_UNUSED)
{
    g_autoptr(Snapshot) snapshot = make_mixed();
    assert_resolves(snapshot, "null", "{'level': 'none', 'sent': 'rate'}");
    assert_resolves(snapshot, "{'level': 'rate'}", "'rate'");
    assert_resolves(snapshot, "{'sent': 'none'}", "'none'");
    assert_resolves(snapshot, "{'sent': 'none', 'level': 'rate'}", "{'level': 'rate', 'sent': 'none'}");
}

static void test_a_gauge_with_the_name_of_a_counter_stays_a_gauge(void **state G_GNUC_UNUSED)
{
    g_autoptr(Snapshot) snapshot = snapshot_new((Timeline){0});
    g_autofree double *values = make_wave(&(Random){0}, READINGS, 50, 12, 10, 0);
    add_series(snapshot, "a", "thread_count", START, SCRAPE, values, READINGS);
    snapshot_add_counter(snapshot, "thread_count");
    assert_resolves(snapshot, "null", "'none'");
    assert_resolves(snapshot, "'rate'", "'rate'");
}

static void test_what_has_no_meaning_is_refused(void **state G_GNUC_UNUSED)
{
    g_autoptr(Snapshot) snapshot = make_mixed();
    g_auto(Trained) trained = {0};
    assert_fails(try_spec(NAIVE ", 'transform': 'log'", &error), ERROR_INVALID, "none, rate");
    assert_fails(try_spec(NAIVE ", 'transform': {'sent': 1}", &error), ERROR_INVALID, "\"sent\"");
    assert_fails(try_spec(NAIVE ", 'transform': ['sent']", &error), ERROR_INVALID, "an object");
    assert_fails(try_training(NAIVE ", 'transform': {'snet': 'rate'}", snapshot, NULL, &trained, &error),
                 ERROR_UNPROCESSABLE, "\"snet\"");
    assert_fails(
        try_training(NAIVE ", 'frequency': '1m', 'aggregate': 'sum'", snapshot, NULL, &trained, &error),
        ERROR_UNPROCESSABLE, "set aggregate to mean");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_a_rate_is_over_the_time_that_passed),
        cmocka_unit_test(test_a_gap_is_missing_and_the_reading_before_it_is_read),
        cmocka_unit_test(test_a_folded_step_is_weighted_by_time_and_forgets_an_outage),
        cmocka_unit_test(test_resets_leave_no_trace_in_forecasts_totals_or_replays),
        cmocka_unit_test(test_a_counter_with_one_reading_does_not_hold_up_the_others),
        cmocka_unit_test(test_the_resolved_spec_names_the_rates_and_resolves_to_itself),
        cmocka_unit_test(test_a_gauge_with_the_name_of_a_counter_stays_a_gauge),
        cmocka_unit_test(test_what_has_no_meaning_is_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
