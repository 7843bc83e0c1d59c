#include "core/base/statistics.h"
#include "core/evaluate/scores.h"
#include "tests/support/check.h"

static const Bounds unbounded = {-INFINITY, INFINITY};

static Marginal normal(double mean, double deviation)
{
    Marginal marginal = {0};
    for (size_t k = 0; k < MARGINAL_KNOTS; k++)
        marginal.knots[k] = mean + deviation * marginal_scores()[k];
    return marginal;
}

static void test_a_normal_distribution_is_exact_at_any_level(void **state)
{
    (void)state;
    Marginal marginal = normal(10, 2);
    float scores[] = {-5, -3.09F, -0.3F, 0, 1.7F, 4.5F};
    double many[G_N_ELEMENTS(scores)];
    marginal_quantiles(&marginal, unbounded, scores, G_N_ELEMENTS(scores), many);
    for (size_t k = 0; k < G_N_ELEMENTS(scores); k++) {
        assert_near(marginal_quantile(&marginal, unbounded, scores[k]), 10 + 2.0 * scores[k], 1e-9);
        assert_near(many[k], 10 + 2.0 * scores[k], 1e-9);
    }
    assert_near(marginal_score(&marginal, 13), 1.5, 1e-9);
    assert_near(marginal_mean(&marginal), 10, 1e-9);
}

static void test_means_match_closed_forms(void **state)
{
    (void)state;
    Marginal lognormal = normal(0, 0.5), censored = normal(0, 1);
    for (size_t k = 0; k < MARGINAL_KNOTS; k++)
        lognormal.knots[k] = exp(lognormal.knots[k]);
    assert_near(marginal_mean(&lognormal), exp(0.125), 0.004);
    marginal_bound(&censored, (Bounds){0, INFINITY});
    assert_near(marginal_mean(&censored), normal_density(0), 1e-9);
    assert_near(normal_cdf(marginal_score(&censored, 0)), 0.25, 1e-9);
}

static void test_bounding_leaves_finite_ordered_knots(void **state)
{
    (void)state;
    Marginal marginal = normal(0, 1);
    marginal.knots[3] = NAN;
    marginal.knots[MARGINAL_KNOTS - 1] = INFINITY;
    marginal_bound(&marginal, unbounded);
    for (size_t k = 1; k < MARGINAL_KNOTS; k++)
        assert_true(isfinite(marginal.knots[k]) && marginal.knots[k] >= marginal.knots[k - 1]);
}

static void test_scores_match_a_sum_by_hand(void **state)
{
    (void)state;
    Scores scores = {0};
    Marginal certain = normal(10, 0), wide = normal(10, 100);
    scores_add(&scores, &certain, 14, 2);
    scores_add(&scores, &certain, NAN, 2);
    json_auto_t *json = scores_to_json(&scores);
    assert_near(json_number_value(json_object_get(json, "mase")), 2, 0);
    assert_near(json_number_value(json_object_get(json, "mse")), 16, 0);
    /* The deciles' levels average a half, so a point forecast's loss is its absolute error. */
    assert_near(json_number_value(json_object_get(json, "wql")), 4.0 / 14, 1e-5);
    scores_add(&scores, &wide, 14, 0);
    assert_near(scores.covered / scores.count, 0.5, 0);
    assert_near(scores.scaled_count, 1, 0);
}

static void test_a_poisson_count_keeps_its_quantiles_and_mean(void **state)
{
    (void)state;
    double cumulative[12], chance = exp(-0.7);
    for (size_t k = 0; k < 12; k++) {
        cumulative[k] = (k ? cumulative[k - 1] : 0) + chance;
        chance *= 0.7 / (double)(k + 1);
    }
    Bounds bounds = {0, INFINITY};
    Marginal count = marginal_of_counts(cumulative, 12);
    marginal_bound(&count, bounds);
    const double expected[][2] = {{1e-6, 0}, {0.4, 0}, {0.5, 1}, {0.8, 1}, {0.9, 2}, {0.99, 3}};
    for (size_t k = 0; k < G_N_ELEMENTS(expected); k++)
        assert_near(marginal_quantile(&count, bounds, normal_score(expected[k][0])), expected[k][1], 0);
    assert_near(marginal_mean(&count), 0.7, 0.02);
}

static void test_many_quantiles_are_those_taken_one_by_one(void **state)
{
    (void)state;
    enum { COUNT = 601 };
    Marginal bent = {0};
    for (size_t k = 0; k < MARGINAL_KNOTS; k++)
        bent.knots[k] = (double)(k * k * k);
    float scores[COUNT];
    double many[COUNT];
    for (size_t n = 0; n < COUNT; n++)
        scores[n] = n < MARGINAL_KNOTS ? (float)marginal_scores()[n] : (float)n / 75 - 4;
    Bounds bounds = {0, 9000};
    marginal_quantiles(&bent, bounds, scores, COUNT, many);
    for (size_t n = 0; n < COUNT; n++)
        assert_near(many[n], marginal_quantile(&bent, bounds, scores[n]), 1e-9);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_many_quantiles_are_those_taken_one_by_one),
        cmocka_unit_test(test_a_normal_distribution_is_exact_at_any_level),
        cmocka_unit_test(test_means_match_closed_forms),
        cmocka_unit_test(test_bounding_leaves_finite_ordered_knots),
        cmocka_unit_test(test_scores_match_a_sum_by_hand),
        cmocka_unit_test(test_a_poisson_count_keeps_its_quantiles_and_mean),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
