#include <lapacke.h>

#include "core/models/linear/ridge.h"
#include "tests/support/made_up.h"

#define LOOKBACK 6
#define HORIZON 3
#define SIZE (LOOKBACK + 1)
#define SERIES 40 /* more than one batch of edges */

/* One window's features and targets, straight from their definition. Returns the targets' base. */
static double features_of(const double *window, Anchor anchor, double features[SIZE])
{
    double mean = 0, squares = 0;
    for (size_t i = 0; i < LOOKBACK; i++)
        mean += window[i] / LOOKBACK;
    for (size_t i = 0; i < LOOKBACK; i++) {
        squares += pow(window[i] - mean, 2) / LOOKBACK;
        features[i] = anchor == ANCHOR_MEAN ? window[i] - mean
                      : i + 1 < LOOKBACK    ? window[i + 1] - window[i]
                                            : 0;
    }
    features[LOOKBACK] = sqrt(squares);
    return anchor == ANCHOR_MEAN ? mean : window[LOOKBACK - 1];
}

static void add_window(const double *window, Anchor anchor, double normal[SIZE][SIZE],
                       double right[SIZE][HORIZON])
{
    double features[SIZE], base = features_of(window, anchor, features);
    for (size_t i = 0; i < SIZE; i++) {
        for (size_t j = 0; j < SIZE; j++)
            normal[i][j] += features[i] * features[j];
        for (size_t step = 0; step < HORIZON; step++)
            right[i][step] += features[i] * (window[LOOKBACK + step] - base);
    }
}

static void check_against_plain_least_squares(Anchor anchor)
{
    Random random = {3};
    g_auto(Moments) moments = {0};
    assert_succeeds(moments_start(&moments, LOOKBACK, HORIZON, &error));
    double normal[SIZE][SIZE] = {0}, right[SIZE][HORIZON] = {0}, scratch[64], penalty = 0.05, typical = 0;
    for (size_t s = 0; s < SERIES; s++) {
        size_t count = 5 + random_below(&random, 50);
        g_autofree double *walk = make_walk(&random, count);
        moments_add(&moments, walk, count, scratch);
        for (size_t t = 0; t + LOOKBACK + HORIZON <= count; t++)
            add_window(walk + t, anchor, normal, right);
    }
    moments_finish(&moments);
    for (size_t i = 0; i < LOOKBACK; i++)
        typical += normal[i][i] / LOOKBACK;
    for (size_t i = 0; i < SIZE; i++)
        normal[i][i] += penalty * (typical + (i == LOOKBACK ? normal[i][i] : 0));
    int pivots[SIZE];
    assert_int_equal(
        LAPACKE_dgesv(LAPACK_ROW_MAJOR, SIZE, HORIZON, normal[0], SIZE, pivots, right[0], HORIZON), 0);

    g_auto(Ridge) ridge = {0};
    double weights[SIZE][HORIZON], window[LOOKBACK] = {3, 1, 4, 1, 5, 9}, own[SIZE], centred[SIZE];
    assert_succeeds(ridge_start(&ridge, &moments, anchor, &error));
    assert_true(ridge_solve(&ridge, penalty, weights[0]));
    for (size_t step = 0; step < HORIZON; step++) {
        double expected = features_of(window, anchor, own),
               forecast = features_of(window, ANCHOR_MEAN, centred);
        for (size_t i = 0; i < SIZE; i++) {
            expected += own[i] * right[i][step];
            forecast += centred[i] * weights[i][step];
        }
        assert_near(forecast, expected, 1e-8);
    }
}

static void test_the_fast_sums_give_plain_ridge_regression(void **state)
{
    (void)state;
    check_against_plain_least_squares(ANCHOR_MEAN);
    check_against_plain_least_squares(ANCHOR_LAST);
}

static void test_it_learns_an_autoregression(void **state)
{
    (void)state;
    Random random = {4};
    g_autofree double *values = g_new0(double, 20000);
    for (size_t t = 1; t < 20000; t++)
        values[t] = 0.8 * values[t - 1] + random_normal(&random);
    values[19999] = 6;
    g_autoptr(Snapshot) snapshot = snapshot_new(COUNTS_STEPS);
    add_series(snapshot, "", "y", 0, 1, values, 20000);
    g_autoptr(Version) version =
        train_on("'kind': 'linear', 'horizon': 4, 'lookback': 100, 'params': {'penalty': 0.001}", snapshot);
    g_autoptr(Forecast) forecast = forecast_all(version, snapshot);
    for (size_t step = 0; step < 4; step++)
        assert_near(forecast->entries->mean[step], 6 * pow(0.8, step + 1), 0.45);
}

static void test_it_takes_logarithms_of_a_season_that_grows_with_the_level(void **state)
{
    (void)state;
    Random random = {5};
    g_autoptr(Snapshot) snapshot = snapshot_new(COUNTS_STEPS);
    for (size_t s = 0; s < 20; s++) {
        g_autofree double *values = make_wave(&random, 300, 0, 12, 1, 0.02), *walk = make_walk(&random, 300);
        for (size_t t = 0; t < 300; t++)
            values[t] = exp(values[t] + 0.1 * walk[t]);
        g_autofree char *item = g_strdup_printf("%zu", s);
        add_series(snapshot, item, "y", 0, 1, values, 300);
    }
    g_autoptr(Version) version = train_on("'kind': 'linear', 'horizon': 6", snapshot);
    json_auto_t *spec = version_resolved_spec(version);
    assert_true(json_is_true(json_object_get(json_object_get(spec, "params"), "log")));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_the_fast_sums_give_plain_ridge_regression),
        cmocka_unit_test(test_it_learns_an_autoregression),
        cmocka_unit_test(test_it_takes_logarithms_of_a_season_that_grows_with_the_level),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
