#include "core/models/boosted/booster.h"
#include "tests/support/made_up.h"

#define ROWS 3000
#define WIDTH 4

static double step_function(const float *row)
{
    return (row[0] > 0) == (row[1] > 0.5F) ? 1 : -1;
}

/* A share `wild` of the rows get a target far from the truth. */
static Examples make_examples(Random *random, double wild)
{
    Examples examples = {ROWS, WIDTH, g_new(float, (ROWS * WIDTH)), g_new(float, ROWS), g_new(float, ROWS)};
    for (size_t r = 0; r < ROWS; r++) {
        float *row = examples.features + r * WIDTH;
        for (size_t c = 0; c < WIDTH; c++)
            row[c] = (float)random_normal(random);
        examples.targets[r] =
            (float)(random_uniform(random) < wild ? 40 : step_function(row) + 0.1 * random_normal(random));
        examples.weights[r] = 1;
    }
    return examples;
}

static void test_the_stored_trees_give_what_xgboost_does_and_shrug_off_outliers(void **state)
{
    (void)state;
    Random random = {61};
    g_auto(Examples) examples = make_examples(&random, 0.03);
    g_autofree float *theirs = g_new(float, ROWS), *ours = g_new(float, ROWS);
    Boosting boosting = {.rounds = 60, .depth = 4, .rate = 0.2, .least_leaf = 10};
    Forest forest = {0};
    assert_succeeds(booster_grow(&boosting, &examples, &(Examples){0}, &(Work){0}, &forest, theirs, &error));
    forest_predict(&forest, examples.features, ROWS, WIDTH, ours);
    double miss = 0;
    for (size_t r = 0; r < ROWS; r++) {
        assert_near(ours[r], theirs[r], 1e-4);
        miss += fabs(ours[r] - step_function(examples.features + r * WIDTH)) / ROWS;
    }
    assert_between(miss, 0, 0.2);
    forest_clear(&forest);
}

static void test_held_out_rows_that_gain_nothing_leave_no_trees(void **state)
{
    (void)state;
    Random random = {62};
    g_auto(Examples) fitted = make_examples(&random, 0), held_out = make_examples(&random, 0);
    for (size_t r = 0; r < ROWS; r++)
        held_out.targets[r] *= -1;
    Boosting boosting = {.rounds = 100, .depth = 3, .rate = 0.2, .least_leaf = 10};
    Forest forest = {0};
    assert_succeeds(booster_grow(&boosting, &fitted, &held_out, &(Work){0}, &forest, NULL, &error));
    assert_int_equal(forest.count, 0);
    forest_clear(&forest);
}

static double held_out_mse(const char *keys, const Snapshot *snapshot)
{
    g_autoptr(Version) version = train_on(keys, snapshot);
    json_auto_t *report = version_report(version);
    return json_number_value(json_object_get(json_object_get(report, "model"), "mse"));
}

/* The target is the size of the covariate's last value, which no linear map can tell. Its variance is 0.36.
 */
static void test_it_learns_a_bent_effect_of_a_covariate(void **state)
{
    (void)state;
    Random random = {63};
    g_autofree double *x = make_wave(&random, 4000, 0, 1, 0, 1), *y = make_wave(&random, 4000, 0, 1, 0, 0.1);
    for (size_t t = 1; t < 4000; t++)
        y[t] += fabs(x[t - 1]);
    g_autoptr(Snapshot) snapshot = snapshot_new(COUNTS_STEPS);
    add_series(snapshot, "", "x", 0, 1, x, 4000);
    add_series(snapshot, "", "y", 0, 1, y, 4000);
    assert_between(held_out_mse("'kind': 'boosted', 'horizon': 1, 'past': 'x'", snapshot), 0.01, 0.07);
    assert_between(held_out_mse("'kind': 'boosted', 'horizon': 1, 'targets': 'y'", snapshot), 0.3, 0.45);
}

static void test_a_wild_spike_is_not_carried_forward(void **state)
{
    (void)state;
    Random random = {64};
    g_autofree double *values = make_wave(&random, 400, 100, 7, 20, 3);
    g_autoptr(Snapshot) snapshot = snapshot_new(COUNTS_STEPS);
    Series *series = add_series(snapshot, "", "y", 0, 1, values, 400);
    g_autoptr(Version) version = train_on("'kind': 'boosted', 'horizon': 7", snapshot);
    series->values[399] = 1e6;
    g_autoptr(Forecast) forecast = forecast_all(version, snapshot);
    assert_near(quantile_at(forecast->entries, 1, 6), 100, 8);
}

static void test_a_short_lookback_is_not_left_to_seasonal_naive(void **state G_GNUC_UNUSED)
{
    Random random = {65};
    g_autofree double *values = make_wave(&random, 300, 100, 7, 20, 3);
    values[297] = NAN;
    g_autoptr(Snapshot) snapshot = snapshot_new(COUNTS_STEPS);
    add_series(snapshot, "", "y", 0, 1, values, 300);
    g_autoptr(Version) version = train_on("'kind': 'boosted', 'horizon': 2, 'lookback': 4", snapshot);
    g_autoptr(Forecast) forecast = forecast_all(version, snapshot);
    assert_null(forecast->entries->fallback);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_the_stored_trees_give_what_xgboost_does_and_shrug_off_outliers),
        cmocka_unit_test(test_held_out_rows_that_gain_nothing_leave_no_trees),
        cmocka_unit_test(test_it_learns_a_bent_effect_of_a_covariate),
        cmocka_unit_test(test_a_wild_spike_is_not_carried_forward),
        cmocka_unit_test(test_a_short_lookback_is_not_left_to_seasonal_naive),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
