/* What counts as a spike, and that no kind fitted per series is thrown by one. */
#include "core/models/additive/additive.h"
#include "core/models/arima/arima.h"
#include "core/models/ets/ets.h"
#include "core/models/local/stretch.h"
#include "core/models/mstl/mstl.h"
#include "core/models/theta/theta.h"
#include "tests/support/made_up.h"

#define LENGTH 600
#define SEASON 12

static const LocalSettings two_seasons = {.seasons = {SEASON, 120}, .season_count = 2};

static double *make_values(void)
{
    return make_wave(&(Random){2}, LENGTH + SEASON, 50, SEASON, 5, 0.1);
}

static void test_only_short_runs_that_do_not_recur_are_spikes(void **state)
{
    (void)state;
    g_autofree double *values = make_values();
    for (size_t t = 0; t < LENGTH; t++)
        values[t] += t % 120 == 10 || (t >= 200 && t < 204) || t >= LENGTH - 2 ? 500 : 0;
    values[333] = values[334] = values[335] = -1e9;
    g_autofree double *kept = spikes_remove(&two_seasons, (Stretch){values, .count = LENGTH});
    for (size_t t = 0; t < LENGTH; t++)
        assert_true(values[t] < 0 ? isnan(kept[t]) : kept[t] == values[t]);
}

static void test_rare_sales_are_no_spikes_but_a_glitch_in_a_constant_is(void **state)
{
    (void)state;
    for (int level = 0; level < 2; level++) {
        double values[100];
        for (size_t t = 0; t < 100; t++)
            values[t] = t == 40 ? 1000 : level;
        g_autofree double *kept = spikes_remove(&two_seasons, (Stretch){values, .count = 100});
        assert_int_equal(isnan(kept[40]) != 0, level);
    }
}

static void assert_follows(const LocalMethod *method, const double *values)
{
    LocalSettings settings = {SEASON, .seasons = {SEASON}, .season_count = 1};
    params_unset(settings.params);
    Grid grid = {.timeline.counts_steps = true, .period = {PERIOD_STEPS, 1}};
    Stretch series = {values, LENGTH, .grid = &grid};
    g_autofree double *record = g_new0(double, method->sizes(&settings).record);
    double mean[SEASON];
    assert_true(method->fit(&settings, series, NULL, record));
    method->forecast(&settings, record, series, SEASON, mean);
    for (size_t step = 0; step < SEASON; step++)
        assert_near(mean[step], values[LENGTH + step], 0.6);
}

static void assert_unmoved(const LocalMethod *method, size_t start, size_t length)
{
    g_autofree double *values = make_values();
    for (size_t t = start; t < start + length; t++)
        values[t] = 1e6;
    assert_follows(method, values);
}

static void test_no_kind_is_moved_by_a_spike_anywhere(void **state)
{
    (void)state;
    const LocalMethod *methods[] = {&ets_method, &theta_method, &arima_method, &mstl_method,
                                    &additive_method};
    for (size_t m = 0; m < G_N_ELEMENTS(methods); m++) {
        assert_unmoved(methods[m], 0, 1);
        assert_unmoved(methods[m], 550, 3);
        assert_unmoved(methods[m], LENGTH - 3, 2);
        assert_unmoved(methods[m], LENGTH - 1, 1);
    }
}

/* The first is bridged, and the second filtered exactly. */
static void test_arima_forecasts_alike_over_few_gaps_and_many(void **state)
{
    (void)state;
    for (size_t apart = 41; apart > 1; apart /= 8) {
        g_autofree double *values = make_values();
        for (size_t t = LENGTH - 7; t > apart; t -= apart)
            values[t] = NAN;
        assert_follows(&arima_method, values);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_only_short_runs_that_do_not_recur_are_spikes),
        cmocka_unit_test(test_rare_sales_are_no_spikes_but_a_glitch_in_a_constant_is),
        cmocka_unit_test(test_no_kind_is_moved_by_a_spike_anywhere),
        cmocka_unit_test(test_arima_forecasts_alike_over_few_gaps_and_many),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
