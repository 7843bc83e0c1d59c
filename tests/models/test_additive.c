/* The solver against a general optimiser, and the kind on series whose parts are known. */
#include "core/models/additive/additive.h"
#include "core/models/additive/curve.h"
#include "core/models/additive/lasso.h"
#include "core/series/zone.h"
#include "tests/series/times.h"
#include "tests/support/made_up.h"

#define LENGTH 1001
#define HORIZON 72

/* From tests/oracles/additive.py. */
static const double oracle_weights[] = {-0.018571, 1.96533, 2.85985, -8.79624, 0,        0,
                                        14.0291,   2.77595, 0,       0,        -11.4595, 0};

static const Grid step_grid = {.timeline = {.counts_steps = true}, .period = {PERIOD_STEPS, 1}};

static void test_lasso_matches_a_general_optimiser(void **state)
{
    (void)state;
    enum { COLUMNS = G_N_ELEMENTS(oracle_weights), DENSE = 4 };
    double gram[COLUMNS * COLUMNS] = {0}, right[COLUMNS] = {0}, weights[COLUMNS] = {0};
    for (int t = 0; t < 80; t++) {
        double time = t / 79.0, row[COLUMNS] = {cos(t), sin(t), 1, time};
        double value = 2 * sin(t) + 9 * fabs(time - 0.33) - 14 * fmax(time - 0.7, 0) + 0.3 * sin(t * t);
        for (int k = 0; DENSE + k < COLUMNS; k++)
            row[DENSE + k] = fmax(time - (k + 1) / 10.0, 0);
        for (size_t i = 0; i < COLUMNS; i++) {
            right[i] += row[i] * value;
            for (size_t j = i; j < COLUMNS; j++)
                gram[i * COLUMNS + j] += row[i] * row[j];
        }
    }
    assert_true(lasso_solve(&(Lasso){COLUMNS, DENSE, gram, right, (double[]){3, 0.5, 0, 0}, 0.2}, weights));
    for (size_t j = 0; j < COLUMNS; j++)
        assert_near(weights[j], oracle_weights[j], oracle_weights[j] == 0 ? 0 : 1e-4);
}

static LocalSettings with_season(size_t season)
{
    LocalSettings settings = {HORIZON, .seasons = {season}, .season_count = season > 0};
    params_unset(settings.params);
    return settings;
}

/* The slope goes from 0.1 to -0.1 at step 320, and to 0.05 at step 640. */
static double bent_line(double t)
{
    return 100 + 0.1 * t - 0.2 * fmax(t - 320, 0) + 0.15 * fmax(t - 640, 0);
}

static void test_changepoints_and_waves_are_recovered(void **state)
{
    (void)state;
    Random random = {1};
    double values[LENGTH], residuals[LENGTH];
    for (int t = 0; t < LENGTH; t++)
        values[t] = t % 9 == 4 ? NAN
                               : bent_line(t) + 5 * cos(2 * M_PI * t / 20) - 2 * sin(6 * M_PI * t / 20) +
                                     0.2 * random_normal(&random);
    LocalSettings settings = with_season(20);
    Design design = design_choose(&settings, &step_grid, 0, LENGTH, LENGTH);
    Curve curve;
    assert_true(curve_fit(&design, values, (CurveOptions){CURVE_EITHER, 0.25}, &curve, residuals));
    assert_false(curve.is_multiplicative);
    for (size_t j = 0; j < design.effects; j++)
        assert_near(curve.scale * curve.weights[j], j == 0 ? 5 : j == 5 ? -2 : 0, 0.04);
    /* Changepoints lie 32 steps apart. */
    const double *changes = curve.weights + design.effects + DESIGN_LINE_COLUMNS;
    for (size_t k = 1; k <= design.changepoints; k++)
        assert_near(curve.scale * changes[k - 1] / (LENGTH - 1), k == 10 ? -0.2 : k == 20 ? 0.15 : 0, 0.015);
}

/* Fits the first `fitted` values, and forecasts after the last. Returns the label, for g_free. */
static char *forecast_after(const LocalSettings *settings, Stretch series, size_t fitted,
                            double mean[HORIZON])
{
    g_autofree double *record = g_new0(double, additive_method.sizes(settings).record);
    assert_true(additive_method.fit(settings, (Stretch){series.values, fitted, series.first, series.grid},
                                    NULL, record));
    additive_method.forecast(settings, record, series, HORIZON, mean);
    char label[LOCAL_LABEL_SIZE];
    additive_method.label(settings, record, label);
    return g_strdup(label);
}

static double scaled_wave(double t)
{
    return bent_line(t) * (1 + 0.4 * sin(2 * M_PI * t / 12));
}

static void test_seasons_that_scale_the_trend(void **state)
{
    (void)state;
    Random random = {2};
    double values[LENGTH], mean[HORIZON];
    for (int t = 0; t < LENGTH; t++)
        values[t] = scaled_wave(t) + 0.2 * random_normal(&random);
    LocalSettings settings = with_season(12);
    Stretch series = {values, LENGTH, 0, &step_grid};
    g_autofree char *chosen = forecast_after(&settings, series, LENGTH, mean);
    assert_string_equal(chosen, "multiplicative");
    for (int step = 0; step < HORIZON; step++)
        assert_near(mean[step], scaled_wave(LENGTH + step), 0.6);
    settings.params[0] = CURVE_ADDITIVE;
    g_autofree char *stated = forecast_after(&settings, series, LENGTH, mean);
    assert_string_equal(stated, "additive");
}

static double by_the_clock(const Grid *grid, int64_t index)
{
    double days = (double)zone_clock(grid->timeline.zone, grid_time(grid, index)) / DAY;
    return 50 + 20 * sin(2 * M_PI * days) + 8 * cos(4 * M_PI * days) + 5 * sin(2 * M_PI * days / 7);
}

static void test_seasons_follow_the_clock_into_summer_time(void **state)
{
    (void)state;
    Random random = {3};
    Grid grid = {
        in_zone("Europe/Berlin"), {PERIOD_MICROSECONDS, HOUR}, .native = {PERIOD_MICROSECONDS, HOUR}};
    int64_t end = grid_index(&grid, at(&grid.timeline, "2024-03-30T00:00"));
    assert_time(&grid.timeline, grid_time(&grid, end + 48), "2024-04-01T01:00:00+02:00");
    double values[LENGTH], mean[HORIZON];
    for (int t = 0; t < LENGTH; t++)
        values[t] = by_the_clock(&grid, end - LENGTH + t) + 0.2 * random_normal(&random);
    LocalSettings settings = with_season(24);
    g_free(forecast_after(&settings, (Stretch){values, LENGTH, end - LENGTH, &grid}, LENGTH, mean));
    for (int step = 0; step < HORIZON; step++)
        assert_near(mean[step], by_the_clock(&grid, end + step), 0.3);
}

static void test_months_are_seen_by_their_index(void **state)
{
    (void)state;
    static const double months[] = {3, 9, 1, 4, 4, 7, 2, 8, 0, 5, 6, 12};
    Grid grid = {.period = {PERIOD_MONTHS, 1}, .day_of_month = 31};
    double values[60], mean[HORIZON];
    for (size_t t = 0; t < G_N_ELEMENTS(values); t++)
        values[t] = months[t % 12];
    LocalSettings settings = with_season(0);
    g_free(forecast_after(&settings, (Stretch){values, 60, -7, &grid}, 60, mean));
    for (int step = 0; step < HORIZON; step++)
        assert_near(mean[step], months[step % 12], 0.05);
}

static void test_new_values_move_the_forecast_without_a_new_fit(void **state)
{
    (void)state;
    Random random = {4};
    double values[LENGTH], mean[HORIZON], wander = 0;
    for (int t = 0; t < LENGTH; t++) {
        wander = 0.8 * wander + 0.2 * random_normal(&random);
        values[t] = 100 + wander + (t >= 500 ? 40 : 0);
    }
    values[LENGTH - 1] = 150;
    LocalSettings settings = with_season(0);
    g_free(forecast_after(&settings, (Stretch){values, LENGTH, 0, &step_grid}, 500, mean));
    assert_near(mean[0], 148, 1);
    assert_near(mean[HORIZON - 1], 140, 3);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_lasso_matches_a_general_optimiser),
        cmocka_unit_test(test_changepoints_and_waves_are_recovered),
        cmocka_unit_test(test_seasons_that_scale_the_trend),
        cmocka_unit_test(test_seasons_follow_the_clock_into_summer_time),
        cmocka_unit_test(test_months_are_seen_by_their_index),
        cmocka_unit_test(test_new_values_move_the_forecast_without_a_new_fit),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
