/* Which series a forecast covers, where each starts, and what bounds it. */
#include "tests/support/made_up.h"

#define NAIVE "'kind': 'seasonal_naive', 'horizon': 5"

/* Constant series, so that totals are known: a is 1 up to step 99, b is 10 up to 97, and c is 100 up to 49.
 */
static Snapshot *make_ragged(void)
{
    Snapshot *snapshot = snapshot_new(COUNTS_STEPS);
    const char *items[] = {"a", "b", "c"};
    size_t lengths[] = {100, 98, 50};
    for (size_t i = 0; i < 3; i++) {
        g_autofree double *values = make_wave(&(Random){0}, lengths[i], pow(10, i), 1, 0, 0);
        add_series(snapshot, items[i], "y", 0, 1, values, lengths[i]);
    }
    return snapshot;
}

static void test_each_series_continues_from_its_own_end_unless_as_of_is_given(void **state)
{
    (void)state;
    g_autoptr(Snapshot) snapshot = make_ragged();
    g_autoptr(Version) version = train_on(NAIVE, snapshot);
    ForecastQuery query = usual_query();
    query.history = 2;
    g_autoptr(Forecast) own = forecast_from(version, snapshot, &query);
    assert_true(own->entries[0].times[0] == 100 && own->entries[1].times[0] == 98 &&
                own->entries[2].times[0] == 50);
    assert_true(!own->entries[1].ended && own->entries[2].ended);
    assert_true(own->entries[1].history_times[1] == 97 && own->entries[1].history_values[1] == 10);

    query.has_as_of = true;
    query.as_of = 55;
    g_autoptr(Forecast) earlier = forecast_from(version, snapshot, &query);
    for (size_t e = 0; e < 3; e++)
        assert_true(earlier->entries[e].times[0] == 56 && !earlier->entries[e].ended);
    assert_near(earlier->entries[2].mean[0], 100, 0);
    query.as_of = -1;
    assert_fails(try_forecast(version, snapshot, &query, &error), ERROR_UNPROCESSABLE,
                 "before the first point");
}

static void test_a_total_lines_its_series_up_and_leaves_out_those_that_ended(void **state)
{
    (void)state;
    g_autoptr(Snapshot) snapshot = make_ragged();
    g_autoptr(Version) version = train_on(NAIVE, snapshot);
    ForecastQuery query = usual_query();
    query.sum = SUM_ITEMS;
    g_autoptr(Forecast) total = forecast_from(version, snapshot, &query);
    assert_true(total->count == 1 && !total->entries->item && total->entries->times[0] == 100);
    assert_near(total->entries->mean[4], 11, 0);
    query.sum = SUM_ITEMS | SUM_TIME;
    query.horizon = (Period){PERIOD_STEPS, 3};
    g_autoptr(Forecast) grand = forecast_from(version, snapshot, &query);
    assert_near(quantile_at(grand->entries, 1, 0), 33, 0);
}

static void test_a_total_over_many_absent_rows_needs_their_meaning(void **state)
{
    (void)state;
    double sales[60];
    for (size_t t = 0; t < 60; t++)
        sales[t] = t % 4 == 1 ? NAN : 4;
    g_autoptr(Snapshot) snapshot = snapshot_new(COUNTS_STEPS);
    add_series(snapshot, "a", "y", 0, 1, sales, 60);
    ForecastQuery query = usual_query();
    query.sum = SUM_TIME;
    g_autoptr(Version) unstated = train_on("'kind': 'seasonal_naive', 'horizon': 4", snapshot);
    assert_fails(try_forecast(unstated, snapshot, &query, &error), ERROR_UNPROCESSABLE, "set absent");
    g_autoptr(Version) zero = train_on("'kind': 'seasonal_naive', 'horizon': 4, 'absent': 'zero'", snapshot);
    g_autoptr(Forecast) forecast = forecast_from(zero, snapshot, &query);
    assert_near(forecast->entries->mean[0], 12, 0.1);
}

static void test_pages_and_filters_choose_the_entries(void **state)
{
    (void)state;
    g_autoptr(Snapshot) snapshot = make_ragged();
    g_autoptr(Version) version = train_on(NAIVE, snapshot);
    ForecastQuery query = usual_query();
    query.limit = query.offset = 1;
    g_autoptr(Forecast) middle = forecast_from(version, snapshot, &query);
    assert_true(middle->count == 1 && middle->more);
    assert_string_equal(middle->entries->item, "b");
    query.offset = 3;
    g_autoptr(Forecast) beyond = forecast_from(version, snapshot, &query);
    assert_true(beyond->count == 0 && !beyond->more);

    query = usual_query();
    query.items = (const char *[]){"a", "z", NULL};
    assert_fails(try_forecast(version, snapshot, &query, &error), ERROR_NOT_FOUND, "item \"z\"");
    query = usual_query();
    query.horizon = (Period){PERIOD_STEPS, 6};
    assert_fails(try_forecast(version, snapshot, &query, &error), ERROR_UNPROCESSABLE, "at most 5");
}

static double lowest_sample(const char *keys, const Snapshot *snapshot)
{
    g_autoptr(Version) version = train_on(keys, snapshot);
    ForecastQuery query = usual_query();
    query.samples = 500;
    g_autoptr(Forecast) forecast = forecast_from(version, snapshot, &query);
    double lowest = INFINITY;
    for (size_t k = 0; k < 500 * 5; k++)
        lowest = fmin(lowest, forecast->entries->samples[k]);
    return lowest;
}

static void test_a_series_that_was_never_negative_stays_so(void **state)
{
    (void)state;
    Random random = {31};
    g_autofree double *values = make_wave(&random, 300, 0, 1, 0, 1);
    for (size_t t = 0; t < 300; t++)
        values[t] = fabs(values[t]);
    g_autoptr(Snapshot) snapshot = snapshot_new(COUNTS_STEPS);
    Series *series = add_series(snapshot, "", "y", 0, 1, values, 300);
    assert_near(lowest_sample(NAIVE, snapshot), 0, 0);
    assert_near(lowest_sample(NAIVE ", 'min': 0.25", snapshot), 0.25, 0);
    assert_true(lowest_sample(NAIVE ", 'min': null", snapshot) < 0);
    series->values[0] = -0.01;
    assert_true(lowest_sample(NAIVE, snapshot) < 0);
}

static void test_a_series_too_short_for_the_kind_says_what_stood_in(void **state)
{
    (void)state;
    Random random = {32};
    g_autofree double *values = make_wave(&random, 300, 50, 12, 10, 1);
    g_autoptr(Snapshot) snapshot = snapshot_new(COUNTS_STEPS);
    add_series(snapshot, "long", "y", 0, 1, values, 300);
    add_series(snapshot, "short", "y", 298, 1, (double[]){7, 8}, 2);
    g_autoptr(Version) version = train_on("'kind': 'linear', 'horizon': 5", snapshot);
    g_autoptr(Forecast) forecast = forecast_all(version, snapshot);
    assert_null(forecast->entries[0].fallback);
    assert_string_equal(forecast->entries[1].fallback, "seasonal_naive");
}

static void test_a_total_of_sparse_sales_is_near_the_truth(void **state)
{
    (void)state;
    Random random = {33};
    g_autoptr(Snapshot) snapshot = snapshot_new(COUNTS_STEPS);
    for (size_t s = 0; s < 100; s++) {
        double sales[300];
        for (size_t t = 0; t < 300; t++)
            sales[t] = random_uniform(&random) < 0.04 ? 1 + random_below(&random, 3) : 0;
        g_autofree char *item = g_strdup_printf("%zu", s);
        add_series(snapshot, item, "y", 0, 1, sales, 300);
    }
    ForecastQuery query = usual_query();
    query.sum = SUM_ITEMS;
    const char *specs[] = {"'kind': 'linear', 'horizon': 7", "'horizon': 7, 'budget_seconds': 1"};
    for (size_t k = 0; k < G_N_ELEMENTS(specs); k++) {
        g_autoptr(Version) version = train_on(specs[k], snapshot);
        g_autoptr(Forecast) forecast = forecast_from(version, snapshot, &query);
        assert_near(forecast->entries->mean[3], 100 * 0.04 * 2, 3);
    }
}

static void test_a_trend_carries_across_a_series_that_lags_the_total(void **state)
{
    (void)state;
    Random random = {34};
    g_autofree double *line = make_wave(&random, 400, 0, 1, 0, 0.3);
    for (size_t t = 0; t < 400; t++)
        line[t] += (double)t;
    g_autoptr(Snapshot) snapshot = snapshot_new(COUNTS_STEPS);
    add_series(snapshot, "a", "y", 0, 1, line, 400);
    add_series(snapshot, "b", "y", 0, 1, line, 375);
    g_autoptr(Version) version = train_on("'kind': 'linear', 'horizon': 30", snapshot);
    ForecastQuery query = usual_query();
    query.sum = SUM_ITEMS;
    query.history = 26;
    g_autoptr(Forecast) forecast = forecast_from(version, snapshot, &query);
    assert_near(forecast->entries->mean[0], 800, 3);
    assert_near(forecast->entries->history_values[0], 2 * 374, 2);
    assert_true(isnan(forecast->entries->history_values[1]));
}

static void test_a_model_of_logarithms_declines_a_negative_series(void **state)
{
    (void)state;
    Random random = {35};
    g_autofree double *above = make_wave(&random, 300, 50, 12, 10, 1),
                      *below = make_wave(&random, 300, -450, 12, 10, 1);
    g_autoptr(Snapshot) snapshot = snapshot_new(COUNTS_STEPS);
    add_series(snapshot, "a", "y", 0, 1, above, 300);
    g_autoptr(Version) version =
        train_on("'kind': 'linear', 'horizon': 5, 'params': {'log': true}", snapshot);
    add_series(snapshot, "b", "y", 0, 1, below, 300);
    ForecastQuery query = usual_query();
    g_autoptr(Forecast) forecast = forecast_from(version, snapshot, &query);
    assert_near(forecast->entries[1].mean[0], -450, 5);
    snapshot->series[1].values[299] = 1e301;
    assert_fails(try_forecast(version, snapshot, &query, &error), ERROR_UNPROCESSABLE, "holds 1e+301");
}

static void test_short_series_that_end_apart_train_for_a_long_horizon(void **state)
{
    (void)state;
    Random random = {36};
    g_autofree double *values = make_wave(&random, 30, 50, 1, 0, 1);
    g_autoptr(Snapshot) snapshot = snapshot_new(COUNTS_STEPS);
    add_series(snapshot, "a", "y", 0, 1, values, 30);
    add_series(snapshot, "b", "y", 0, 1, values, 6);
    g_autoptr(Version) version = train_on("'kind': 'seasonal_naive', 'horizon': 40", snapshot);
    ForecastQuery query = usual_query();
    query.sum = SUM_ITEMS;
    g_autoptr(Forecast) forecast = forecast_from(version, snapshot, &query);
    assert_near(quantile_at(forecast->entries, 1, 0), values[29] + values[5], 1);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_each_series_continues_from_its_own_end_unless_as_of_is_given),
        cmocka_unit_test(test_a_total_lines_its_series_up_and_leaves_out_those_that_ended),
        cmocka_unit_test(test_a_total_over_many_absent_rows_needs_their_meaning),
        cmocka_unit_test(test_pages_and_filters_choose_the_entries),
        cmocka_unit_test(test_a_series_that_was_never_negative_stays_so),
        cmocka_unit_test(test_a_series_too_short_for_the_kind_says_what_stood_in),
        cmocka_unit_test(test_a_total_of_sparse_sales_is_near_the_truth),
        cmocka_unit_test(test_a_trend_carries_across_a_series_that_lags_the_total),
        cmocka_unit_test(test_a_model_of_logarithms_declines_a_negative_series),
        cmocka_unit_test(test_short_series_that_end_apart_train_for_a_long_horizon),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
