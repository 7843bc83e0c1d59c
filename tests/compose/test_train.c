#include "tests/support/made_up.h"

#define LINEAR "'kind': 'linear', 'horizon': 12, 'lookback': 120"

static Snapshot *make_series(const double *values, size_t count)
{
    Snapshot *snapshot = snapshot_new(COUNTS_STEPS);
    add_series(snapshot, "", "y", 0, 1, values, count);
    return snapshot;
}

static double score(const json_t *report, const char *of, const char *name)
{
    const json_t *value = json_object_get(json_object_get(report, of), name);
    assert_true(json_is_number(value));
    return json_number_value(value);
}

/* With unit noise the best error is 1 and seasonal naive's is the root of 2. */
static void test_reports_score_the_model_beside_seasonal_naive(void **state)
{
    (void)state;
    Random random = {21};
    g_autofree double *values = make_wave(&random, 6000, 50, 12, 10, 1);
    g_autoptr(Snapshot) snapshot = make_series(values, 6000);
    g_autoptr(Version) version = train_on(LINEAR, snapshot);
    g_autoptr(Spec) spec = try_spec(LINEAR, NULL);
    json_auto_t *report = version_report(version), *trial = train_trial(spec, snapshot, 20, &(Work){0}, NULL);
    assert_near(score(report, "model", "mse"), 1.03, 0.15);
    assert_near(score(report, "seasonal_naive", "mse"), 2, 0.25);
    assert_near(score(report, "seasonal_naive", "mase"), 1, 0.08);
    assert_near(score(trial, "model", "mse"), 1.03, 0.25);
    assert_near(score(trial, "model", "coverage"), 0.8, 0.07);
    assert_int_equal(json_integer_value(json_object_get(trial, "points")), 20 * 12);
    assert_int_equal(json_array_size(json_object_get(trial, "folds")), 20);
}

static void test_a_trial_cannot_see_the_steps_that_it_scores(void **state)
{
    (void)state;
    Random random = {22};
    g_autofree double *values = make_wave(&random, 600, 50, 12, 10, 1);
    for (size_t t = 588; t < 600; t++)
        values[t] += 100;
    g_autoptr(Snapshot) snapshot = make_series(values, 600);
    g_autoptr(Spec) spec = try_spec(LINEAR, NULL);
    json_auto_t *trial = train_trial(spec, snapshot, 1, &(Work){0}, NULL);
    assert_near(score(trial, "model", "mae"), 100, 1.5);
    assert_near(score(trial, "model", "coverage"), 0, 0);
}

static bool is_promoted(const double *before, const double *now, size_t count, const char *words)
{
    g_autoptr(Snapshot) old = make_series(before, 1000), fresh = make_series(now, count);
    g_autoptr(Version) active = train_on(LINEAR, old);
    g_auto(Trained) trained = {0};
    assert_succeeds(try_training(LINEAR, fresh, active, &trained, &error));
    assert_contains(trained.reason, words);
    return trained.promote;
}

static void test_a_retrained_version_wins_unless_it_is_clearly_worse(void **state)
{
    (void)state;
    Random random = {23};
    g_autofree double *values = make_wave(&random, 1200, 50, 12, 10, 1);
    assert_true(is_promoted(values, values, 1005, "less than a horizon"));
    assert_true(is_promoted(values, values, 1200, "not clearly worse"));

    /* The history was overwritten with another rhythm, and only the newest steps are as they were. */
    g_autofree double *spoiled = make_wave(&random, 1200, 50, 8, 10, 1);
    memcpy(spoiled + 960, values + 960, 240 * sizeof *values);
    assert_false(is_promoted(values, spoiled, 1200, "is clearly worse"));
}

static void test_damaged_bytes_are_refused(void **state)
{
    (void)state;
    Random random = {24};
    g_autofree double *values = make_wave(&random, 200, 50, 12, 10, 1);
    g_autoptr(Snapshot) snapshot = make_series(values, 200);
    g_autoptr(Version) version = train_on(LINEAR, snapshot);
    g_autoptr(GBytes) whole = version_save(version, NULL);
    size_t size = g_bytes_get_size(whole);
    for (size_t trial = 0; trial < 200; trial++) {
        uint8_t *data = g_memdup2(g_bytes_get_data(whole, NULL), size);
        size_t position = random_below(&random, size);
        data[position] ^= 0x10;
        g_autoptr(GBytes) damaged = g_bytes_new_take(data, trial % 2 ? size : position);
        assert_fails(version_load(damaged, &error), ERROR_DAMAGED, "model");
    }
}

static void test_too_little_data_is_refused_by_a_kind_but_not_by_auto(void **state)
{
    (void)state;
    g_autoptr(Snapshot) snapshot = make_series((double[]){12, 19, 9, 16}, 4);
    g_auto(Trained) trained = {0};
    assert_fails(try_training(LINEAR, snapshot, NULL, &trained, &error), ERROR_UNPROCESSABLE, "too short");
    g_autoptr(Version) version = train_on("'horizon': 12", snapshot);
    g_autoptr(Forecast) forecast = forecast_all(version, snapshot);
    assert_between(band_width(forecast->entries, 0), 8, 60);
}

static void test_folding_days_needs_the_aggregate_stated(void **state)
{
    (void)state;
    g_autofree double *zeros = g_new0(double, 70);
    g_autoptr(Snapshot) snapshot = snapshot_new((Timeline){0});
    add_series(snapshot, "", "y", 0, G_TIME_SPAN_DAY, zeros, 70);
    g_auto(Trained) trained = {0};
    assert_fails(try_training("'horizon': 2, 'frequency': '1w'", snapshot, NULL, &trained, &error),
                 ERROR_UNPROCESSABLE, "set aggregate");
    g_autoptr(Version) version =
        train_on("'horizon': '28d', 'frequency': '1w', 'aggregate': 'sum'", snapshot);
    json_auto_t *spec = version_resolved_spec(version);
    assert_int_equal(json_integer_value(json_object_get(spec, "horizon")), 4);
}

static void test_a_mistyped_year_is_named(void **state)
{
    (void)state;
    Random random = {25};
    g_autofree double *values = make_wave(&random, 100, 50, 7, 10, 1);
    g_autoptr(Snapshot) snapshot = snapshot_new((Timeline){0});
    Series *series = add_series(snapshot, "", "y", 0, G_TIME_SPAN_DAY, values, 100);
    g_autoptr(Version) version = train_on("'kind': 'linear', 'horizon': 2", snapshot);
    series->times[99] = 36525 * G_TIME_SPAN_DAY;
    g_auto(Trained) trained = {0};
    assert_fails(try_training("'horizon': 2", snapshot, NULL, &trained, &error), ERROR_UNPROCESSABLE,
                 "at 2070-01-01");
    ForecastQuery query = usual_query();
    query.now = 100 * G_TIME_SPAN_DAY;
    assert_fails(try_forecast(version, snapshot, &query, &error), ERROR_UNPROCESSABLE, "at 2070-01-01");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_reports_score_the_model_beside_seasonal_naive),
        cmocka_unit_test(test_a_trial_cannot_see_the_steps_that_it_scores),
        cmocka_unit_test(test_a_retrained_version_wins_unless_it_is_clearly_worse),
        cmocka_unit_test(test_damaged_bytes_are_refused),
        cmocka_unit_test(test_too_little_data_is_refused_by_a_kind_but_not_by_auto),
        cmocka_unit_test(test_folding_days_needs_the_aggregate_stated),
        cmocka_unit_test(test_a_mistyped_year_is_named),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
