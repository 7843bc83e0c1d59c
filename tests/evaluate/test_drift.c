#include "core/evaluate/drift.h"

#include <math.h>

#include "core/base/random.h"
#include "core/evaluate/shape.h"
#include "tests/support/check.h"

enum { DATES = 200, SERIES = 50, COUNT = DATES * SERIES, HORIZON = 20 };

static double drift_of(double shock)
{
    Random random = {41};
    g_autofree double *errors = g_new(double, COUNT);
    g_autofree int64_t *indices = g_new(int64_t, COUNT);
    for (size_t n = 0; n < COUNT; n++) {
        indices[n] = (int64_t)(n % DATES) - 100;
        errors[n] = 3 + (n % 2 ? shock : -shock) + random_normal(&random);
    }
    return drift_variance(errors, indices, COUNT, HORIZON);
}

static void test_only_shared_shocks_drift(void **state G_GNUC_UNUSED)
{
    assert_near(drift_of(0), 0, 5e-4);
    assert_near(drift_of(0.5), 0.5 * 0.5 * HORIZON / DATES, 3e-3);
}

/* Exponential errors, all above the forecast. Their mean lies 1 - log 2 above their median. */
static Marginal shape_under(double drift)
{
    g_autofree double *errors = g_new(double, COUNT);
    for (size_t n = 0; n < COUNT; n++)
        errors[n] = -log(((double)n + 0.5) / COUNT);
    return shape_fit(errors, COUNT, 1e6, drift);
}

static void test_a_bias_that_may_be_luck_leaves_the_forecast_as_the_mean(void **state G_GNUC_UNUSED)
{
    Marginal sure = shape_under(0), unsure = shape_under(1), between = shape_under(pow(1 - M_LN2, 2) / 2);
    assert_near(sure.knots[MARGINAL_MEDIAN], 0, 0.01);
    assert_near(marginal_mean(&unsure), 0, 0.01);
    assert_near(marginal_mean(&between), (1 - M_LN2) / 2, 0.02);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_only_shared_shocks_drift),
        cmocka_unit_test(test_a_bias_that_may_be_luck_leaves_the_forecast_as_the_mean)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
