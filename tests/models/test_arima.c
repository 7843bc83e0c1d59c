#include "core/base/random.h"
#include "core/models/arima/arima.h"
#include "core/models/arima/differencing.h"
#include "core/models/arima/estimate.h"
#include "core/models/arima/fit.h"
#include "tests/support/check.h"

#define ORACLE_COUNT 150
#define ORACLE_STEPS 30
#define LONG 1500

/* From tests/oracles/arima.py. */
static const struct {
    ArimaForm form;
    bool has_regressors, has_gaps;
    double log_likelihood, forecasts[3];
} oracles[] = {
    {{1, 0, 0, {2, 1, 0, 0}, {{0.6, -0.3}, {0.4}, {0}, {0}}, 1, 2.0},
     false,
     false,
     -274.279984,
     {2.317717, 1.965998, 2.0}},
    {{1, 2, 0, {0, 2, 0, 0}, {{0}, {0.7, -0.2}, {0}, {0}}, 0, 0.0},
     false,
     false,
     -182.25942,
     {5.074104, 4.35304, -0.15361}},
    {{12, 1, 1, {0, 1, 0, 1}, {{0}, {0.4}, {0}, {0.9}}, 0, 0.0},
     false,
     false,
     -126.702335,
     {4.765241, 3.837571, 5.147921}},
    {{12, 0, 1, {3, 1, 2, 1}, {{0.8, 0.1, -0.2}, {-0.3}, {0.3, -0.2}, {0.5}}, 1, 0.3},
     false,
     false,
     -195.332407,
     {4.668699, 3.957976, 5.391224}},
    {{7, 1, 0, {5, 1, 1, 2}, {{0.5, 0.1, 0.1, -0.2, 0.3}, {0.2}, {0.6}, {-0.3, 0.2}}, 1, 0.05},
     true,
     false,
     -257.328092,
     {5.846976, 8.090062, 13.202814}},
    {{1, 0, 0, {2, 1, 0, 0}, {{0.6, -0.3}, {0.4}, {0}, {0}}, 1, 2.0},
     false,
     true,
     -264.777653,
     {2.529752, 1.947464, 2.0}},
    {{12, 1, 1, {1, 1, 1, 1}, {{0.3}, {0.4}, {-0.2}, {0.6}}, 0, 0.0},
     false,
     true,
     -143.051793,
     {5.123034, 3.813121, 5.166151}},
    {{4, 0, 1, {1, 2, 0, 1}, {{0.7}, {0.2, 0.1}, {0}, {0.5}}, 1, 0.1},
     true,
     true,
     -179.599903,
     {5.269345, 5.070574, 6.51627}},
};

static void test_likelihoods_and_forecasts_match_statsmodels(void **state)
{
    (void)state;
    for (size_t c = 0; c < G_N_ELEMENTS(oracles); c++) {
        double y[ORACLE_COUNT], mean[ORACLE_STEPS];
        for (size_t t = 0; t < ORACLE_COUNT; t++) {
            bool is_gap = (t >= 40 && t <= 42) || t == 77 || t == 120 || t == 148;
            y[t] = is_gap && oracles[c].has_gaps
                       ? NAN
                       : 0.03 * t + sin(2 * M_PI * t / 12) + (double)(t * t * 7 % 31) / 20;
        }
        const ArimaForm *form = &oracles[c].form;
        Fourier fourier = {oracles[c].has_regressors, {{30, 1}}, {0.5, -0.25}};
        fourier_add(&fourier, -1, 0, ORACLE_COUNT, y);
        g_auto(ArimaSample) sample = arima_sample(form, y, ORACLE_COUNT);
        assert_near(-arima_likelihood(&sample, form).deviance / 2, oracles[c].log_likelihood, 1e-4);
        filter_forecast(form, 1, y, ORACLE_COUNT, ORACLE_STEPS, mean);
        fourier_add(&fourier, 1, ORACLE_COUNT, ORACLE_STEPS, mean);
        assert_near(mean[0], oracles[c].forecasts[0], 1e-5);
        assert_near(mean[4], oracles[c].forecasts[1], 1e-5);
        assert_near(mean[29], oracles[c].forecasts[2], 1e-5);
    }
}

/* A gap at the start tells nothing, but makes the Kalman filter take over from the Chandrasekhar recursions.
 */
static void test_the_exact_filters_agree_on_random_forms(void **state)
{
    (void)state;
    Random random = {1};
    static const size_t periods[] = {2, 4, 12, ARIMA_MAX_PERIOD};
    for (size_t round = 0; round < 200; round++) {
        ArimaForm form = {.period = periods[round % 4],
                          .differences = random_below(&random, 2),
                          .seasonal_differences = random_below(&random, 2)};
        for (size_t f = 0; f < FACTOR_COUNT; f++) {
            form.orders[f] = random_below(&random, f < FACTOR_SEASONAL_AR ? 6 : 3);
            for (size_t k = 0; k < form.orders[f]; k++)
                form.partials[f][k] = random_uniform(&random) - 0.5;
        }
        double y[201] = {NAN}, whole[60], gapped[60];
        for (size_t t = 1; t <= 200; t++)
            y[t] = random_normal(&random);
        g_auto(ArimaSample) plain = arima_sample(&form, y + 1, 200), holed = arima_sample(&form, y, 201);
        assert_near(arima_likelihood(&holed, &form).deviance, arima_likelihood(&plain, &form).deviance, 1e-2);
        filter_forecast(&form, 1, y + 1, 200, 60, whole);
        filter_forecast(&form, 1, y, 201, 60, gapped);
        for (size_t k = 0; k < 60; k++)
            assert_near(gapped[k], whole[k], 1e-3);
    }
}

static void test_forms_forecast_together_as_they_do_alone(void **state)
{
    (void)state;
    const ArimaForm forms[] = {{12, 1, 1, {0, 1, 0, 1}, {{0}, {0.4}, {0}, {0.5}}, 0, 0},
                               {12, 0, 1, {2, 0, 1, 0}, {{0.5, 0.2}, {0}, {-0.3}}, 1, 0.2},
                               {12, 0, 0, {0, 3, 0, 0}, {{0}, {0.3, 0.2, 0.1}}, 1, 1}};
    Random random = {8};
    double y[400], together[3][30], alone[30];
    for (size_t t = 0; t < 400; t++)
        y[t] = random_normal(&random);
    filter_forecast(forms, 3, y, 400, 30, (double *)together);
    for (size_t f = 0; f < 3; f++) {
        filter_forecast(&forms[f], 1, y, 400, 30, alone);
        for (size_t k = 0; k < 30; k++)
            assert_near(together[f][k], alone[k], 1e-8);
    }
}

static LocalSettings settings_with(size_t season, size_t second)
{
    LocalSettings settings = {
        .horizon = 12, .seasons = {season, second}, .season_count = (season > 0) + (second > 0)};
    params_unset(settings.params);
    return settings;
}

static Stretch stretch(const double *values, size_t first, size_t end)
{
    return (Stretch){values + first, end - first, (int64_t)first, NULL};
}

static ArimaFit fit_to(const LocalSettings *settings, const double *values, size_t count)
{
    ArimaFit fit = {0};
    assert_true(arima_fit(settings, stretch(values, 0, count), NULL, &fit));
    return fit;
}

/* Fits to the first `count` values, and forecasts from the first `known`. */
static void forecast_after(const LocalSettings *settings, const double *values, size_t count, size_t known,
                           size_t steps, double *mean)
{
    LocalSizes sizes = arima_method.sizes(settings);
    g_autofree double *record = g_new0(double, sizes.record);
    assert_true(arima_method.fit(settings, stretch(values, 0, count), NULL, record));
    arima_method.forecast(settings, record, stretch(values, known - MIN(known, sizes.lookback), known), steps,
                          mean);
}

/* (1 - B)(1 - B^12) y = (1 - 0.4 B)(1 - 0.6 B^12) e */
static void simulate_airline(uint64_t seed, double y[LONG])
{
    Random random = {seed};
    double e[LONG];
    for (size_t t = 0; t < LONG; t++) {
        e[t] = random_normal(&random);
        y[t] = t < 13 ? 10 * sin(2 * M_PI * t / 12)
                      : y[t - 1] + y[t - 12] - y[t - 13] + e[t] - 0.4 * e[t - 1] - 0.6 * e[t - 12] +
                            0.24 * e[t - 13];
    }
}

static void test_stated_orders_are_kept_and_coefficients_recovered(void **state)
{
    (void)state;
    LocalSettings settings = settings_with(12, 0);
    memcpy(settings.params, (double[ARIMA_PARAM_COUNT]){0, 1, 0, 1, 0, 1, 1, 0},
           ARIMA_PARAM_COUNT * sizeof(double));
    double y[LONG];
    simulate_airline(2, y);
    for (size_t gaps = 0; gaps < 2; gaps++) {
        for (size_t t = 20; t + 1 < LONG && gaps; t += 5)
            y[t] = NAN;
        ArimaFit fit = fit_to(&settings, y, LONG);
        assert_near(fit.forms[0].partials[FACTOR_MA][0], 0.4, 0.07);
        assert_near(fit.forms[0].partials[FACTOR_SEASONAL_MA][0], 0.6, 0.07);
        char label[LOCAL_LABEL_SIZE];
        arima_method.label(&settings, (const double *)&fit, label);
        assert_string_equal(label, "ARIMA(0,1,1)(0,1,1)[12]");
    }
}

/* AICc takes a spare term now and then, so the true orders need only be the usual choice. */
static void test_orders_are_recovered(void **state)
{
    (void)state;
    LocalSettings monthly = settings_with(12, 0), plain = settings_with(0, 0);
    size_t airlines = 0, autoregressions = 0;
    for (uint64_t seed = 0; seed < 30; seed++) {
        double y[LONG];
        simulate_airline(seed, y);
        ArimaForm form = fit_to(&monthly, y, 200).forms[0];
        airlines += form_lost_steps(&form) == 13 &&
                    memcmp(form.orders, (size_t[]){0, 1, 0, 1}, sizeof form.orders) == 0;
        Random random = {seed};
        for (size_t t = 0; t < LONG; t++)
            y[t] = (t < 2 ? 0 : 0.9 * y[t - 1] - 0.5 * y[t - 2]) + random_normal(&random);
        form = fit_to(&plain, y, LONG).forms[0];
        autoregressions +=
            form.differences == 0 && memcmp(form.orders, (size_t[]){2, 0, 0, 0}, sizeof form.orders) == 0 &&
            fabs(form.partials[FACTOR_AR][0] - 0.6) < 0.05 && fabs(form.partials[FACTOR_AR][1] + 0.5) < 0.07;
    }
    assert_between(airlines, 15, 30);
    assert_between(autoregressions, 15, 30);
}

static void test_differences_follow_the_data(void **state)
{
    (void)state;
    /* The partial sums of the deviations are -1.5, -2, -1.5, 0, and the squares add up to 5. */
    assert_near(kpss_statistic((double[]){1, 2, 3, 4}, 4, 0), 8.5 / 5 / 4, 1e-12);
    Random random = {3};
    double y[300];
    for (size_t t = 0; t < 300; t++)
        y[t] = random_normal(&random);
    assert_between(seasonal_strength(y, 300, 12), 0, 0.2);
    for (size_t sums = 0; sums <= 2; sums++) {
        assert_int_equal(differences_needed(y, 300, 2), sums);
        for (size_t t = 1; t < 300; t++)
            y[t] += y[t - 1];
    }
    for (size_t t = 0; t < 300; t++)
        y[t] = (double)(t + t % 12);
    assert_near(seasonal_strength(y, 300, 12), 1, 1e-9);
}

static double two_seasons(size_t t, size_t season, size_t second)
{
    return 5 * sin(2 * M_PI * t / season) + 4 * cos(2 * M_PI * t / second) + 2 * sin(6 * M_PI * t / second);
}

static void test_long_seasons_keep_their_phase_at_any_origin(void **state)
{
    (void)state;
    static const size_t seasons[][2] = {{24, 168}, {60, 1440}};
    for (size_t s = 0; s < G_N_ELEMENTS(seasons); s++) {
        size_t season = seasons[s][0], second = seasons[s][1], count = 20 * second;
        LocalSettings settings = settings_with(season, second);
        Random random = {4};
        g_autofree double *y = g_new(double, count);
        for (size_t t = 0; t < count; t++)
            y[t] =
                t % 101 == 50 && s == 0 ? NAN : two_seasons(t, season, second) + 0.2 * random_normal(&random);
        const size_t origins[] = {3 * second + 7, 5 * second, count - 3};
        for (size_t o = 0; o < G_N_ELEMENTS(origins); o++) {
            double mean[200];
            forecast_after(&settings, y, 5 * second, origins[o], 200, mean);
            for (size_t k = 0; k < 200; k++)
                assert_near(mean[k], two_seasons(origins[o] + k, season, second), 0.4);
        }
    }
}

static void test_forecasts_follow_the_values_not_the_fit(void **state)
{
    (void)state;
    LocalSettings settings = settings_with(0, 0);
    Random random = {5};
    double y[LONG] = {0}, mean[10];
    for (size_t t = 1; t < LONG; t++)
        y[t] = y[t - 1] + 1 + 0.3 * random_normal(&random) - (t == 1000 ? 5000 : 0);
    static const size_t origins[] = {30, 200, LONG};
    for (size_t o = 0; o < G_N_ELEMENTS(origins); o++) {
        forecast_after(&settings, y, 200, origins[o], 10, mean);
        assert_near(mean[9], y[origins[o] - 1] + 10, 1.5);
    }
}

static void test_growth_is_transformed_and_never_explodes(void **state)
{
    (void)state;
    LocalSettings settings = settings_with(4, 0);
    Random random = {6};
    double y[110], mean[MODEL_MAX_HORIZON];
    for (size_t t = 0; t < 110; t++)
        y[t] = exp(0.05 * t + 0.2 * (double)(t % 4) + 0.02 * random_normal(&random));
    assert_near(fit_to(&settings, y, 100).scale.power, 0.5, 0);
    settings.params[ARIMA_PARAM_TRANSFORM] = 2;
    forecast_after(&settings, y, 100, 100, MODEL_MAX_HORIZON, mean);
    assert_near(mean[7] / y[107], 1, 0.1);
    assert_between(mean[MODEL_MAX_HORIZON - 1], y[99], 1000 * y[99]);
    /* Values that a logarithm cannot take arrive after the fit. */
    y[100] = 0;
    y[101] = -5;
    forecast_after(&settings, y, 100, 102, 8, mean);
    for (size_t k = 0; k < 8; k++)
        assert_between(mean[k], -y[99], 2 * y[99]);
}

static void test_awkward_series(void **state)
{
    (void)state;
    LocalSettings settings = settings_with(12, 0);
    double y[120], mean[12];
    forecast_after(&settings, (double[]){5, 7, 6, 6}, 4, 4, 12, mean);
    assert_near(mean[11], 6, 1);
    assert_false(arima_fit(&settings, stretch((double[]){5}, 0, 1), NULL, &(ArimaFit){0}));
    for (size_t t = 0; t < 120; t++)
        y[t] = 3 + 2 * (double)t;
    forecast_after(&settings, y, 120, 120, 12, mean);
    assert_near(mean[11], 3 + 2 * 131, 1e-3);
    Random random = {7};
    for (size_t t = 0; t < 120; t++)
        y[t] = (t < 80 ? 10 : 50) + random_normal(&random);
    forecast_after(&settings, y, 120, 120, 12, mean);
    assert_near(mean[11], 50, 3);
    for (size_t t = 0; t < 120; t++)
        y[t] = t == 110 ? 1e9 : 50 + (double)(t % 12) + 0.1 * random_normal(&random);
    forecast_after(&settings, y, 120, 120, 12, mean);
    assert_near(mean[2], 52, 0.5);
}

static void test_a_damaged_record_gives_no_forecast(void **state)
{
    (void)state;
    LocalSettings settings = settings_with(0, 0);
    double y[] = {1, 3, 2, 5, 4, 3}, mean[1];
    ArimaFit fit = fit_to(&settings, y, 6);
    fit.forms[0].orders[FACTOR_AR] = 1000;
    arima_method.forecast(&settings, (const double *)&fit, stretch(y, 0, 6), 1, mean);
    assert_true(isnan(mean[0]));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_likelihoods_and_forecasts_match_statsmodels),
        cmocka_unit_test(test_the_exact_filters_agree_on_random_forms),
        cmocka_unit_test(test_forms_forecast_together_as_they_do_alone),
        cmocka_unit_test(test_stated_orders_are_kept_and_coefficients_recovered),
        cmocka_unit_test(test_orders_are_recovered),
        cmocka_unit_test(test_differences_follow_the_data),
        cmocka_unit_test(test_long_seasons_keep_their_phase_at_any_origin),
        cmocka_unit_test(test_forecasts_follow_the_values_not_the_fit),
        cmocka_unit_test(test_growth_is_transformed_and_never_explodes),
        cmocka_unit_test(test_awkward_series),
        cmocka_unit_test(test_a_damaged_record_gives_no_forecast),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
