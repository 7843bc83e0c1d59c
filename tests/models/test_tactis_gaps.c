/* Imputation by the kind `tactis` where points crowd, or stay away for long. */
#include "tests/support/made_up.h"

#define SMALL "'context': 8, 'heads': 1, 'head_width': 8, 'mlp_width': 16"

static void add_readings(Snapshot *snapshot, const char *field, int64_t first, int64_t end, size_t spacing)
{
    Random random = {spacing};
    size_t count = (size_t)(end - first);
    g_autofree double *values = g_new(double, count);
    for (size_t k = 0; k < count; k++) {
        double wave = sin(2 * M_PI * (double)(first + (int64_t)k) / 1200) + 0.03 * random_normal(&random);
        values[k] = random_below(&random, spacing) == 0 && k % 100 != 50 ? wave : NAN;
    }
    add_series(snapshot, "", field, first, 1, values, count);
}

/* Many more of its points than the lookback lie inside one span. */
static void test_a_dense_series_is_imputed_from_its_neighbours_all_through_a_span(void **state)
{
    (void)state;
    g_autoptr(Snapshot) snapshot = snapshot_new(COUNTS_STEPS);
    add_readings(snapshot, "c", 0, 40000, 100);
    g_autoptr(Version) version =
        train_on("'frequency': 'irregular', 'horizon': 8, 'lookback': 60, 'params': {" SMALL ", 'steps': 10}",
                 snapshot);
    g_autoptr(Snapshot) dense = snapshot_new(COUNTS_STEPS);
    add_readings(dense, "c", 30000, 40000, 1);
    for (int64_t at = 35050; at < 36000; at += 100) {
        ForecastQuery query = usual_query();
        query.imputes = true;
        query.at = &at;
        query.at_count = 1;
        g_autoptr(Forecast) forecast = forecast_from(version, dense, &query);
        assert_near(forecast->entries->mean[0], sin(2 * M_PI * (double)at / 1200), 0.3);
    }
}

/* Unit noise about 50 for `each` steps, then a gap, then as many about 80. */
static Snapshot *make_shift(size_t each, size_t gap)
{
    Random random = {25};
    size_t count = 2 * each + gap;
    g_autofree double *values = g_new(double, count);
    for (size_t t = 0; t < count; t++)
        values[t] = t >= each && t < each + gap ? NAN : (t < each ? 50 : 80) + random_normal(&random);
    Snapshot *snapshot = snapshot_new(COUNTS_STEPS);
    add_series(snapshot, "", "y", 0, 1, values, count);
    return snapshot;
}

static void test_each_end_of_a_long_gap_keeps_its_own_level(void **state)
{
    (void)state;
    g_autoptr(Snapshot) snapshot = make_shift(400, 200), sparse = make_shift(60, 9000);
    g_autoptr(Version) version = train_on(
        "'kind': 'tactis', 'horizon': 4, 'train_until': 399, 'params': {" SMALL ", 'steps': 10}", snapshot);
    ForecastQuery query = usual_query();
    query.imputes = true;
    query.from = TIME_EARLIEST;
    query.to = TIME_LATEST;
    g_autoptr(Forecast) gap = forecast_from(version, snapshot, &query);
    assert_near(gap->entries->mean[1], 50, 2.5);
    assert_near(gap->entries->mean[198], 80, 2.5);
    assert_between(band_width(gap->entries, 1), 2, 12);
    assert_true(band_width(gap->entries, 100) > 15);
    assert_fails(try_forecast(version, sparse, &query, &error), ERROR_UNPROCESSABLE, "the times up to 4559");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_a_dense_series_is_imputed_from_its_neighbours_all_through_a_span),
        cmocka_unit_test(test_each_end_of_a_long_gap_keeps_its_own_level),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
