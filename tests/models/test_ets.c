#include "core/models/ets/estimate.h"
#include "core/models/ets/ets.h"
#include "core/models/ets/mixture.h"
#include "core/models/ets/smoothing.h"
#include "core/models/local/cycle.h"
#include "tests/support/made_up.h"

#define PERIOD 4

static const double indices[SEASON_FORMS][PERIOD] = {{0}, {3, 2, -4, -1}, {1.15, 1.1, 0.8, 0.95}};

/* From tests/oracles/ets.py, by season, trend and error: the log-likelihood, and steps 1, 3 and 7. */
static const double statsmodels[][4] = {
    {-115.472262396, 29.505951106, 29.505951106, 29.505951106},
    {-115.570566742, 29.505951106, 29.505951106, 29.505951106},
    {-115.982191832, 30.296560571, 30.392057175, 30.583050383},
    {-115.491953121, 30.296560571, 30.392057175, 30.583050383},
    {-115.869149946, 29.890260140, 29.795761701, 29.657217540},
    {-115.609443906, 29.890260140, 29.795761701, 29.657217540},
    {-68.738123671, 35.345516386, 25.985778512, 25.985778512},
    {-67.135412853, 35.345516386, 25.985778512, 25.985778512},
    {-60.893878997, 36.181067983, 27.184001226, 28.170119603},
    {-61.226448267, 36.181067983, 27.184001226, 28.170119603},
    {-61.820868806, 35.792327033, 26.543322098, 26.836120350},
    {-60.848635796, 35.792327033, 26.543322098, 26.836120350},
    {-66.268293819, 36.088713628, 25.639881894, 25.639881894},
    {-67.806734723, 36.088713628, 25.639881894, 25.639881894},
    {-56.526594040, 37.034178742, 26.700500614, 27.617906169},
    {-58.515824097, 37.034178742, 26.700500614, 27.617906169},
    {-57.712585514, 36.594059343, 26.173804028, 26.483329250},
    {-59.789365216, 36.594059343, 26.173804028, 26.483329250},
};

static Stretch part(const double *values, size_t first, size_t end)
{
    return (Stretch){values + first, end - first, (int64_t)first, NULL};
}

static Form make_form(ErrorForm error, TrendForm trend, SeasonForm season)
{
    return (Form){error, trend, season, season == SEASON_NONE ? 1 : PERIOD, indices[season]};
}

static double log_likelihood(const Form *form, const double *params, Stretch series)
{
    Lanes lanes[ETS_PARAMS], seasons[PERIOD];
    for (size_t j = 0; j < ETS_PARAMS; j++)
        lanes_fill(lanes[j], params[j]);
    Errors errors;
    recursion_measure(form, lanes, series, seasons, &errors);
    return -(errors_deviance(&errors, LANES - 1) + errors.count * log(2 * M_PI * M_E)) / 2;
}

static void test_every_form_matches_statsmodels(void **state)
{
    (void)state;
    double values[40];
    for (size_t k = 0; k < 40; k++) {
        double t = (double)k;
        values[k] = (20 + 0.3 * t) * (1 + 0.2 * sin(M_PI * t / 2 + 1)) + sin(t * t);
    }
    for (size_t row = 0; row < G_N_ELEMENTS(statsmodels); row++) {
        Form form = make_form(row % 2, row / 2 % 3, row / 6);
        bool has_trend = form.trend != TREND_NONE;
        double params[] = {0.3, has_trend ? 0.05 : 0, 0.2, form.trend == TREND_DAMPED ? 0.9 : 1,
                           19,  has_trend ? 0.4 : 0};
        assert_near(log_likelihood(&form, params, part(values, 0, 40)), statsmodels[row][0], 1e-7);
        double mean[7] = {0};
        recursion_forecast(&form, params, part(values, 0, 40), true, 1, 7, mean);
        assert_near(mean[0], statsmodels[row][1], 1e-7);
        assert_near(mean[2], statsmodels[row][2], 1e-7);
        assert_near(mean[6], statsmodels[row][3], 1e-7);
    }
}

/* Draws from the state-space model. For g_free. */
static double *simulate(const Form *form, const double *params, double noise, size_t count)
{
    Random random = {5};
    double *values = g_new(double, count), seasons[PERIOD], level = params[ETS_LEVEL],
           slope = params[ETS_SLOPE];
    memcpy(seasons, form->indices, sizeof seasons);
    for (size_t t = 0; t < count; t++) {
        double *season = &seasons[t % PERIOD];
        bool ratios = form->season == SEASON_MULTIPLIED;
        slope *= params[ETS_PHI];
        level += slope;
        double expected = ratios ? level * *season : level + *season;
        double miss = noise * random_normal(&random) * (form->error == ERROR_MULTIPLIED ? expected : 1);
        values[t] = expected + miss;
        level += params[ETS_ALPHA] * miss / (ratios ? *season : 1);
        slope += params[ETS_BETA] * miss / (ratios ? *season : 1);
        *season += params[ETS_GAMMA] * miss / (ratios ? level : 1);
    }
    return values;
}

static void test_parameters_are_recovered(void **state)
{
    (void)state;
    static const struct {
        ErrorForm error;
        TrendForm trend;
        SeasonForm season;
        double params[ETS_PARAMS], noise;
    } rows[] = {{ERROR_ADDED, TREND_NONE, SEASON_NONE, {0.25, 0, 0, 1, 1, 0}, 0.1},
                {ERROR_ADDED, TREND_STRAIGHT, SEASON_NONE, {0.6, 0.2, 0, 1, 1, 0.01}, 0.001},
                {ERROR_ADDED, TREND_DAMPED, SEASON_ADDED, {0.4, 0.15, 0.2, 0.88, 1, 0}, 0.1},
                {ERROR_MULTIPLIED, TREND_NONE, SEASON_MULTIPLIED, {0.3, 0, 0.15, 1, 1, 0}, 0.03}};
    for (size_t r = 0; r < G_N_ELEMENTS(rows); r++) {
        Form form = make_form(rows[r].error, rows[r].trend, rows[r].season);
        g_autofree double *values = simulate(&form, rows[r].params, rows[r].noise, 5000);
        Estimate estimate = estimate_form(&form, part(values, 0, 5000), NULL);
        for (size_t j = ETS_ALPHA; j <= ETS_PHI; j++)
            assert_near(estimate.params[j], rows[r].params[j], 0.03);
        assert_true(log_likelihood(&form, estimate.params, part(values, 0, 5000)) >
                    log_likelihood(&form, rows[r].params, part(values, 0, 5000)) - 1);
    }
}

static void test_a_gap_is_as_if_the_forecast_came_true(void **state)
{
    (void)state;
    Form form = make_form(ERROR_ADDED, TREND_DAMPED, SEASON_MULTIPLIED);
    double params[] = {0.4, 0.1, 0.2, 0.9, 10, 0.2}, filled[3] = {0}, skipped[3] = {0};
    g_autofree double *values = simulate(&form, params, 0.3, 30);
    values[24] = values[25] = 0;
    recursion_forecast(&form, params, part(values, 0, 24), true, 1, 2, values + 24);
    recursion_forecast(&form, params, part(values, 0, 30), true, 1, 3, filled);
    double variance = exp(-2 * log_likelihood(&form, params, part(values, 0, 30)) / 30);
    values[24] = values[25] = NAN;
    recursion_forecast(&form, params, part(values, 0, 30), true, 1, 3, skipped);
    for (size_t step = 0; step < 3; step++)
        assert_near(skipped[step], filled[step], 1e-10);
    assert_near(exp(-2 * log_likelihood(&form, params, part(values, 0, 30)) / 28), variance * 30 / 28, 1e-9);
}

static LocalSettings settings_with(size_t period)
{
    LocalSettings settings = {.horizon = 12, .seasons = {period}, .season_count = period > 1};
    params_unset(settings.params);
    return settings;
}

static Mixture fit(const LocalSettings *settings, Stretch series)
{
    Mixture mixture = {0};
    assert_true(ets_method.fit(settings, series, NULL, (double *)&mixture));
    return mixture;
}

static void assert_forecasts(const Mixture *mixture, Stretch recent, const double *expected, size_t steps,
                             double tolerance)
{
    g_autofree double *mean = g_new(double, steps);
    mixture_forecast(mixture, recent, steps, mean);
    for (size_t step = 0; step < steps; step++)
        assert_near(mean[step], expected[step], tolerance);
}

static void assert_label(const Mixture *mixture, const char *part_of_it)
{
    char label[LOCAL_LABEL_SIZE];
    mixture_label(mixture, label);
    assert_contains(label, part_of_it);
}

/* A rising line times a wave. For g_free. */
static double *make_growth(size_t count, size_t period, double noise)
{
    Random random = {7};
    double *values = make_wave(&random, count, 1, period, 0.3, noise);
    for (size_t t = 0; t < count; t++)
        values[t] *= 50 + (double)t;
    return values;
}

static void test_forms_are_chosen_or_stated(void **state)
{
    (void)state;
    LocalSettings settings = settings_with(12);
    g_autofree double *values = make_growth(200, 12, 0.02);
    Mixture mixture = fit(&settings, part(values, 0, 200));
    assert_label(&mixture, "ETS(M,A,M)");

    values[3] = 0;
    mixture = fit(&settings, part(values, 0, 200));
    assert_label(&mixture, "ETS(A,");
    assert_label(&mixture, ",A)");
    settings.params[ETS_SEASON] = SEASON_MULTIPLIED;
    assert_false(ets_method.fit(&settings, part(values, 0, 200), NULL, (double *)&mixture));

    settings.params[ETS_SEASON] = SEASON_NONE;
    settings.params[ETS_TREND] = TREND_DAMPED;
    mixture = fit(&settings, part(values, 0, 200));
    assert_label(&mixture, "ETS(A,Ad,N)");
}

static void test_averaging_can_be_turned_off(void **state)
{
    (void)state;
    Random random = {3};
    g_autofree double *values = make_walk(&random, 60);
    LocalSettings settings = settings_with(1);
    assert_true(fit(&settings, part(values, 0, 60)).members[1].weight > 0);
    settings.params[ETS_AVERAGE] = 0;
    assert_true(fit(&settings, part(values, 0, 60)).members[1].weight == 0);
}

static void test_forecasts_start_from_anywhere(void **state)
{
    (void)state;
    LocalSettings settings = settings_with(12);
    g_autofree double *values = make_growth(3012, 12, 0.005), *truth = make_growth(3012, 12, 0);
    for (size_t t = 3; t < 3000; t += 7)
        values[t] = NAN;
    Mixture mixture = fit(&settings, part(values, 205, 500));
    static const size_t spans[][2] = {{205, 500}, {205, 301}, {0, 601}, {0, 150}, {2501, 3000}};
    for (size_t s = 0; s < G_N_ELEMENTS(spans); s++) {
        size_t end = spans[s][1];
        assert_forecasts(&mixture, part(values, spans[s][0], end), truth + end, 12,
                         0.02 * (double)(50 + end));
    }
}

static void test_later_values_do_not_show(void **state)
{
    (void)state;
    Random random = {4};
    LocalSettings settings = settings_with(12);
    g_autofree double *values = make_wave(&random, 240, 100, 12, 10, 0.5),
                      *truth = make_wave(&random, 240, 100, 12, 10, 0);
    for (size_t t = 120; t < 240; t++)
        values[t] += 50;
    Mixture mixture = fit(&settings, part(values, 0, 240));
    assert_forecasts(&mixture, part(values, 0, 120), truth + 120, 12, 3);
}

static void test_a_season_of_ratios_survives_zeros(void **state)
{
    (void)state;
    LocalSettings settings = settings_with(12);
    g_autofree double *values = make_growth(300, 12, 0.02);
    Mixture mixture = fit(&settings, part(values, 0, 200));
    memset(values + 200, 0, 100 * sizeof *values);
    assert_forecasts(&mixture, part(values, 0, 288), values + 288, 12, 25);
}

static void test_the_season_that_shows_is_chosen(void **state)
{
    (void)state;
    Random random = {8};
    LocalSettings settings = settings_with(60);
    settings.seasons[settings.season_count++] = 1440;
    for (size_t s = 0; s < 2; s++) {
        size_t period = settings.seasons[s];
        g_autofree double *values = make_wave(&random, 7200, 0, period, 10, 0.1),
                          *truth = make_wave(&random, 720, 0, period, 10, 0);
        for (size_t t = 0; t < 7200; t += period)
            values[t] += 30;
        for (size_t t = 0; t < 720; t += period)
            truth[t] += 30;
        Mixture mixture = fit(&settings, part(values, 0, 7200));
        assert_int_equal(mixture.period, period);
        assert_forecasts(&mixture, part(values, 0, 7200), truth, 720, 0.5);
    }
}

static void test_a_long_season_shows_in_three_cycles(void **state)
{
    (void)state;
    Random random = {10};
    LocalSettings settings = settings_with(52);
    g_autofree double *values = make_wave(&random, 156, 100, 52, 20, 2),
                      *truth = make_wave(&random, 26, 100, 52, 20, 0);
    Mixture mixture = fit(&settings, part(values, 0, 156));
    assert_forecasts(&mixture, part(values, 0, 156), truth, 26, 5);
}

static void test_a_season_on_a_line_is_found_exactly(void **state)
{
    (void)state;
    double values[21], found[PERIOD];
    for (size_t t = 0; t < 21; t++)
        values[t] = 0.5 * (double)t + indices[SEASON_ADDED][(t + 1) % PERIOD];
    assert_true(cycle_estimate((Stretch){values, 21, -3, NULL}, PERIOD, false, CYCLE_LATEST, found) > 10);
    for (size_t p = 0; p < PERIOD; p++)
        assert_near(found[p], indices[SEASON_ADDED][p], 1e-9);
}

static void test_units_do_not_matter(void **state)
{
    (void)state;
    LocalSettings settings = settings_with(12);
    g_autofree double *values = make_growth(100, 12, 0.05);
    double mean[12];
    Mixture mixture = fit(&settings, part(values, 0, 100));
    mixture_forecast(&mixture, part(values, 0, 100), 12, mean);
    for (size_t t = 0; t < 100; t++)
        values[t] *= 1e-14;
    for (size_t step = 0; step < 12; step++)
        mean[step] *= 1e-14;
    mixture = fit(&settings, part(values, 0, 100));
    assert_forecasts(&mixture, part(values, 0, 100), mean, 12, 1e-16);
}

static void assert_smooths_to(const double *values, size_t fitted, size_t count, double expected,
                              double tolerance)
{
    double record[SMOOTHING_RECORD] = {0}, mean[5];
    assert_true(smoothing_fit(part(values, 0, fitted), record));
    smoothing_forecast(record, part(values, 0, count), 5, mean);
    assert_near(mean[4], expected, tolerance);
}

static void test_awkward_series(void **state)
{
    (void)state;
    assert_smooths_to((double[]){7}, 1, 1, 7, 0);
    assert_smooths_to((double[]){3, 5, 4, 6}, 4, 4, 5, 1);
    double values[60];
    for (size_t t = 0; t < 60; t++)
        values[t] = t < 50 ? 42 : 90;
    assert_smooths_to(values, 50, 50, 42, 0);
    assert_smooths_to(values, 50, 60, 90, 1);
    for (size_t t = 0; t < 60; t++)
        values[t] = 1e12 + (double)t;
    assert_smooths_to(values, 60, 60, 1e12 + 64, 0.05);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_every_form_matches_statsmodels),
        cmocka_unit_test(test_parameters_are_recovered),
        cmocka_unit_test(test_a_gap_is_as_if_the_forecast_came_true),
        cmocka_unit_test(test_forms_are_chosen_or_stated),
        cmocka_unit_test(test_averaging_can_be_turned_off),
        cmocka_unit_test(test_forecasts_start_from_anywhere),
        cmocka_unit_test(test_later_values_do_not_show),
        cmocka_unit_test(test_a_season_of_ratios_survives_zeros),
        cmocka_unit_test(test_the_season_that_shows_is_chosen),
        cmocka_unit_test(test_a_long_season_shows_in_three_cycles),
        cmocka_unit_test(test_a_season_on_a_line_is_found_exactly),
        cmocka_unit_test(test_units_do_not_matter),
        cmocka_unit_test(test_awkward_series),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
