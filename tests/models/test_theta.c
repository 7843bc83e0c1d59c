#include "core/models/ets/recursion.h"
#include "core/models/theta/lines.h"
#include "core/models/theta/theta.h"
#include "tests/support/made_up.h"

#define LENGTH 120
#define STEPS 6
#define RECORD 16

static Stretch part(const double *values, size_t first, size_t end)
{
    return (Stretch){values + first, end - first, (int64_t)first, NULL};
}

static void fill_wiggle(double values[LENGTH])
{
    for (size_t k = 0; k < LENGTH; k++) {
        double t = (double)k;
        values[k] = 20 + 0.3 * t + 2 * sin(t / 3) + 3 * sin(t * t);
    }
}

static void test_static_forecasts_match_statsmodels(void **state)
{
    (void)state;
    /* From tests/oracles/theta.py: theta, and steps 1 and 6. */
    static const double alpha = 0.443860507;
    static const double rows[][3] = {
        {1, 55.605425682, 55.605425682}, {2, 55.946274591, 56.702721438}, {5, 56.150783936, 57.361098891}};
    double values[LENGTH];
    fill_wiggle(values);
    for (size_t r = 0; r < G_N_ELEMENTS(rows); r++) {
        double mean[STEPS] = {0};
        lines_forecast((Theta){alpha, 1 - 1 / rows[r][0]}, part(values, 0, LENGTH), false, 1, STEPS, mean);
        assert_near(mean[0], rows[r][1], 1e-7);
        assert_near(mean[5], rows[r][2], 1e-7);
    }
    assert_near(lines_fit(part(values, 0, LENGTH), false, 0).alpha, alpha, 0.01);
}

/* The paper's equations for the dynamic model. From `known` on, each value is set to its forecast plus noise.
 * Returns the squared errors from the third step. */
static double follow_paper(Theta theta, double level, double *values, size_t known, size_t count,
                           double noise)
{
    Random random = {9};
    double intercept = 0, slope = 0, mean = 0, squares = 0, keep = 1 - theta.alpha;
    for (size_t k = 0; k < count; k++) {
        double t = (double)k + 1;
        double expected =
            level + theta.drift * (pow(keep, t - 1) * intercept + (1 - pow(keep, t)) / theta.alpha * slope);
        if (k >= known)
            values[k] = expected + noise * random_normal(&random);
        squares += k >= 2 ? pow(values[k] - expected, 2) : 0;
        level = theta.alpha * values[k] + keep * level;
        slope = k ? ((t - 2) * slope + 6 / t * (values[k] - mean)) / (t + 1) : 0;
        mean += (values[k] - mean) / t;
        intercept = mean - (t + 1) / 2 * slope;
    }
    return squares;
}

static void test_dynamic_forecasts_follow_the_paper(void **state)
{
    (void)state;
    Theta theta = {0.15, 0.7};
    double values[LENGTH], mean[STEPS] = {0}, squares[3];
    fill_wiggle(values);
    /* The squared errors are a parabola in the first level. */
    for (size_t k = 0; k < 3; k++)
        squares[k] = follow_paper(theta, (double)k - 1, values, 15, 15, 0);
    double level = (squares[0] - squares[2]) / (2 * (squares[0] - 2 * squares[1] + squares[2]));
    follow_paper(theta, level, values, 15, 15 + STEPS, 0);
    lines_forecast(theta, part(values, 0, 15), true, 1, STEPS, mean);
    for (size_t step = 0; step < STEPS; step++)
        assert_near(mean[step], values[15 + step], 1e-8);
}

static void test_parameters_are_recovered(void **state)
{
    (void)state;
    double values[3000] = {0, 5};
    Theta truth = {0.4, 0.8};
    follow_paper(truth, 0, values, 2, 3000, 0.1);
    Theta found = lines_fit(part(values, 0, 3000), true, NAN);
    assert_near(found.alpha, truth.alpha, 0.04);
    assert_near(found.drift, truth.drift, 0.03);
}

static void test_a_line_with_gaps_is_carried_on(void **state)
{
    (void)state;
    double values[40];
    for (size_t t = 0; t < 40; t++)
        values[t] = t % 5 == 2 || t == 38 ? NAN : 3 + 2 * (double)t;
    for (size_t dynamic = 0; dynamic < 2; dynamic++) {
        double mean[STEPS] = {0};
        lines_forecast((Theta){0.3, 1}, part(values, 0, 40), dynamic, 1, STEPS, mean);
        assert_near(mean[0], 83, 1e-8);
        assert_near(mean[5], 93, 1e-8);
    }
}

typedef struct {
    LocalSettings settings;
    double record[RECORD];
} Model;

static Model model_with(size_t period)
{
    Model model = {.settings = {.horizon = STEPS, .seasons = {period}, .season_count = period > 1}};
    params_unset(model.settings.params);
    assert_true(theta_method.sizes(&model.settings).record <= RECORD);
    return model;
}

static bool fit(Model *model, Stretch series)
{
    memset(model->record, 0, sizeof model->record);
    return theta_method.fit(&model->settings, series, NULL, model->record);
}

static void assert_forecasts(const Model *model, Stretch recent, const double *expected, double tolerance)
{
    double mean[STEPS];
    theta_method.forecast(&model->settings, model->record, recent, STEPS, mean);
    for (size_t step = 0; step < STEPS; step++)
        assert_near(mean[step], expected[step], tolerance);
}

static bool has_season(const Model *model)
{
    char label[LOCAL_LABEL_SIZE];
    theta_method.label(&model->settings, model->record, label);
    return strstr(label, "season of 12");
}

static void test_seasons_are_tested_for(void **state)
{
    (void)state;
    Random random = {2};
    Model model = model_with(12);
    size_t found[2] = {0};
    for (size_t trial = 0; trial < 400; trial++) {
        g_autofree double *values = make_wave(&random, 72, 20, 12, trial % 2 ? 1.5 : 0, 1);
        assert_true(fit(&model, part(values, 0, 72)));
        found[trial % 2] += has_season(&model);
    }
    assert_in_range(found[0], 0, 20);
    assert_in_range(found[1], 195, 200);
}

static void test_parameters_can_be_stated(void **state)
{
    (void)state;
    double values[LENGTH], expected[STEPS] = {0};
    fill_wiggle(values);
    Stretch series = part(values, 0, LENGTH);
    lines_forecast(lines_fit(series, false, 0.5), series, false, 1, STEPS, expected);
    Model model = model_with(12);
    model.settings.params[THETA_THETA] = 2;
    model.settings.params[THETA_DYNAMIC] = 0;
    model.settings.params[THETA_SEASON] = SEASON_NONE;
    assert_true(fit(&model, series));
    assert_forecasts(&model, series, expected, 1e-8);
    model.settings.params[THETA_SEASON] = SEASON_MULTIPLIED;
    assert_true(fit(&model, series) && has_season(&model));
    values[5] = 0;
    assert_false(fit(&model, series));
}

static void test_forecasts_start_from_anywhere(void **state)
{
    (void)state;
    Random random = {6};
    g_autofree double *values = make_wave(&random, 3006, 1, 12, 0.3, 0.005),
                      *truth = make_wave(&random, 3006, 1, 12, 0.3, 0);
    for (size_t t = 0; t < 3006; t++) {
        values[t] *= t % 7 == 3 ? NAN : 50 + (double)t;
        truth[t] *= 50 + (double)t;
    }
    Model model = model_with(12);
    assert_true(fit(&model, part(values, 205, 500)));
    static const size_t spans[][2] = {{205, 500}, {205, 301}, {0, 601}, {0, 150}, {2501, 3000}};
    for (size_t s = 0; s < G_N_ELEMENTS(spans); s++) {
        size_t end = spans[s][1];
        assert_forecasts(&model, part(values, spans[s][0], end), truth + end, 0.02 * (double)(50 + end));
    }
    double mean[STEPS];
    theta_method.forecast(&model.settings, model.record, part(values, 205, 220), STEPS, mean);
    assert_true(isnan(mean[0]));
}

static void test_later_values_do_not_show(void **state)
{
    (void)state;
    Random random = {4};
    g_autofree double *values = make_wave(&random, 240, 100, 12, 10, 0.5),
                      *truth = make_wave(&random, 240, 100, 12, 10, 0);
    for (size_t t = 120; t < 240; t++)
        values[t] += 50;
    Model model = model_with(12);
    assert_true(fit(&model, part(values, 0, 240)));
    assert_forecasts(&model, part(values, 0, 120), truth + 120, 2);
}

static void test_the_shortest_series(void **state)
{
    (void)state;
    const double values[] = {5, 6, 4, 5}, level[STEPS] = {5, 5, 5, 5, 5, 5};
    Model model = model_with(12);
    for (size_t count = 1; count <= 4; count++) {
        assert_true(fit(&model, part(values, 0, count)));
        assert_forecasts(&model, part(values, 0, count), level, count == 1 ? 0 : 8);
    }
    assert_forecasts(&model, part(values, 0, 4), level, 2);
}

static void test_a_few_values_give_no_slope(void **state)
{
    (void)state;
    LocalSettings settings = {.horizon = STEPS};
    params_unset(settings.params);
    double values[] = {116, 100, 84}, record[RECORD] = {0}, mean[STEPS];
    assert_true(theta_method.fit(&settings, part(values, 0, 3), NULL, record));
    theta_method.forecast(&settings, record, part(values, 0, 3), STEPS, mean);
    assert_near(mean[STEPS - 1], 100, 16);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_static_forecasts_match_statsmodels),
        cmocka_unit_test(test_dynamic_forecasts_follow_the_paper),
        cmocka_unit_test(test_parameters_are_recovered),
        cmocka_unit_test(test_a_line_with_gaps_is_carried_on),
        cmocka_unit_test(test_seasons_are_tested_for),
        cmocka_unit_test(test_parameters_can_be_stated),
        cmocka_unit_test(test_forecasts_start_from_anywhere),
        cmocka_unit_test(test_later_values_do_not_show),
        cmocka_unit_test(test_the_shortest_series),
        cmocka_unit_test(test_a_few_values_give_no_slope),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
