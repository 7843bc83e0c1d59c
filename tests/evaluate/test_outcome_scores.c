/* Scores, blending and quantiles of outcomes, against closed forms. */
#include "core/base/random.h"
#include "core/base/statistics.h"
#include "core/evaluate/outcome_errors.h"
#include "core/evaluate/outcome_stack.h"
#include "tests/support/check.h"

enum { CASES = 8000 };

static double score_of(const json_t *scores, const char *key)
{
    return json_real_value(json_object_get(scores, key));
}

static void test_scores_are_those_worked_by_hand(void **state G_GNUC_UNUSED)
{
    const double outputs[] = {log(4), 0, 0, -log(4)}, labels[] = {1, 1, 0, 0};
    json_auto_t *two = outcome_scores(outputs, labels, 4, 2, 1);
    assert_near(score_of(two, "auroc"), 3.5 / 4, 1e-12);
    assert_near(score_of(two, "log_loss"), -(log(0.8) + log(0.5)) / 2, 1e-12);
    assert_near(score_of(two, "brier"), (0.04 + 0.25) / 2, 1e-12);
    assert_near(score_of(two, "accuracy"), 0.75, 1e-12);
    json_auto_t *number = outcome_scores((double[]){4, -3}, (double[]){1, 1}, 2, 0, 10);
    assert_near(score_of(number, "mae"), 35, 1e-12);
    assert_near(score_of(number, "rmse"), 10 * sqrt(12.5), 1e-12);
    assert_true(isnan(outcome_auroc(outputs, 1, labels, 1, 2)));
}

static double draw_label(Random *random, const double *outputs, size_t classes)
{
    if (!classes)
        return outputs[0] + 0.5 * random_normal(random);
    double probabilities[3], lot = random_uniform(random);
    outcome_probabilities(outputs, classes, probabilities);
    return (lot > probabilities[0]) + (lot > probabilities[0] + probabilities[1]);
}

/* One member is twice too sure and shifted, one is noise, and one is noise that points the wrong way. */
static void check_stack(size_t classes)
{
    static float outputs[3][CASES * 3];
    static double labels[CASES];
    static const uint8_t folds[CASES];
    Random random = random_stream(1, classes);
    size_t width = outcome_width(classes);
    for (size_t c = 0; c < CASES; c++) {
        double truth[3] = {0};
        for (size_t k = 0; k < width; k++) {
            truth[k] = 1.5 * random_normal(&random);
            outputs[0][c * width + k] = (float)(2 * truth[k] + (k == 0));
            outputs[1][c * width + k] = (float)random_normal(&random);
            double missed = 0.5 * random_normal(&random);
            outputs[2][c * width + k] = (float)-missed;
            truth[k] += missed;
        }
        labels[c] = draw_label(&random, truth, classes);
    }
    StackInputs inputs = {3, CASES, classes, {outputs[0], outputs[1], outputs[2]}, labels, folds};
    OutcomeStack stack = outcome_stack_fit(&inputs, SIZE_MAX);
    assert_near(stack.weights[0], 0.49, 0.04);
    assert_between(stack.weights[1], 0, 0.06);
    assert_true(stack.weights[2] == 0);
    assert_near(stack.biases[0] - (classes > 2 ? stack.biases[1] : 0), -0.5, 0.1);
}

static void test_the_stack_calibrates_and_gives_weak_members_no_weight(void **state G_GNUC_UNUSED)
{
    check_stack(0);
    check_stack(2);
    check_stack(3);
}

static void test_a_few_cases_told_apart_give_no_certainty(void **state G_GNUC_UNUSED)
{
    const float outputs[] = {-9, -9, -9, -9, -9, 9, 9, 9, 9, 9};
    const double labels[] = {0, 0, 0, 0, 0, 1, 1, 1, 1, 1};
    const uint8_t folds[10] = {0};
    OutcomeStack stack = outcome_stack_fit(&(StackInputs){1, 10, 2, {outputs}, labels, folds}, SIZE_MAX);
    assert_near(1 / (1 + exp(-9 * stack.weights[0])), 11.0 / 12, 0.02);
}

static void test_quantiles_follow_errors_that_grow_with_the_prediction(void **state G_GNUC_UNUSED)
{
    static double predictions[CASES], labels[CASES];
    static const uint8_t folds[CASES];
    Random random = random_stream(2, 0);
    for (size_t c = 0; c < CASES; c++) {
        predictions[c] = 1 + 4 * random_uniform(&random);
        labels[c] = predictions[c] * (1 + random_normal(&random));
    }
    OutcomeErrors errors = outcome_errors_learn(predictions, labels, folds, CASES, SIZE_MAX);
    const double levels[] = {0.0001, 0.1, 0.5, 0.9, 0.99};
    for (size_t q = 0; q < G_N_ELEMENTS(levels); q++)
        for (int at = 2; at <= 5; at += 3)
            assert_near(outcome_errors_quantile(&errors, at, levels[q]) / at, 1 + normal_score(levels[q]),
                        0.05 + 0.07 * fabs(normal_score(levels[q])));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_scores_are_those_worked_by_hand),
        cmocka_unit_test(test_the_stack_calibrates_and_gives_weak_members_no_weight),
        cmocka_unit_test(test_a_few_cases_told_apart_give_no_certainty),
        cmocka_unit_test(test_quantiles_follow_errors_that_grow_with_the_prediction),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
