#include "core/base/random.h"
#include "core/models/boosted/grower.h"
#include "core/models/outcome/table_loss.h"
#include "tests/support/check.h"

enum { ROWS = 300, WIDTH = 9, STAGES = 2 };

/* A fifth of the values are missing, which tells of the label in one column as a high value does and in
 * another as a low one does. */
static Examples make_examples(size_t classes)
{
    Examples examples = {ROWS, WIDTH, g_new(float, (size_t)ROWS *WIDTH), g_new(float, ROWS), NULL};
    Random random = {classes};
    for (size_t r = 0; r < ROWS; r++) {
        float *row = examples.features + r * WIDTH;
        for (size_t c = 0; c < WIDTH; c++)
            row[c] = random_uniform(&random) < 0.2 ? NAN : (float)random_normal(&random);
        size_t sum =
            (size_t) !(row[0] < 0) + (row[1] > 0.5) + (row[2] * row[3] > 0) + (random_uniform(&random) < 0.3);
        examples.targets[r] = (float)(classes ? sum % classes : sum);
    }
    return examples;
}

/* Adds XGBoost's own contributions to theirs[ROWS][outputs][WIDTH + 1]. */
static void grow(const Examples *examples, size_t classes, size_t depth, Grove *grove, float *theirs)
{
    size_t outputs = classes > 2 ? classes : 1, size = ROWS * outputs * (WIDTH + 1);
    GrowerPlan plan = {{.depth = depth, .rate = 0.3, .least_leaf = 0.1}, 1, 0.8, 0.7, table_slopes(classes)};
    g_autoptr(Grower) grower = NULL;
    g_autofree float *own = g_new(float, size);
    *grove = (Grove){.forest.depth = depth, .outputs = outputs};
    assert_succeeds(grower = grower_new(&plan, examples, (const float[3]){0}, outputs, &error));
    for (int stage = 0; stage < STAGES; stage++) {
        assert_succeeds(grower_extend(grower, 3, &(Work){0}, grove, own, &error));
        for (size_t k = 0; k < size; k++)
            theirs[k] += own[k];
    }
    assert_int_equal(grove->forest.count, outputs * STAGES * 3);
}

static void compare_with_xgboost(size_t classes, size_t depth)
{
    size_t outputs = classes > 2 ? classes : 1;
    g_auto(Examples) examples = make_examples(classes);
    g_auto(Grove) grove = {0};
    g_autofree float *theirs = g_new0(float, ROWS *outputs *(WIDTH + 1));
    g_autofree float *margins = g_new0(float, ROWS *outputs);
    grow(&examples, classes, depth, &grove, theirs);
    double before = table_loss(classes, &examples, margins);
    grove_add(&grove, 0, grove.forest.count, examples.features, ROWS, WIDTH, margins);
    assert_between(table_loss(classes, &examples, margins), 0, 0.9 * before);
    for (size_t k = 0; k < ROWS * outputs; k++) {
        double parts[WIDTH + 1] = {0}, sum = 0;
        parts[WIDTH] = grove_contribute(&grove, examples.features + k / outputs * WIDTH, k % outputs, parts);
        for (size_t c = 0; c <= WIDTH; c++) {
            assert_near(parts[c], theirs[k * (WIDTH + 1) + c], 2e-5);
            sum += parts[c];
        }
        assert_near(sum, margins[k], 2e-5);
    }
}

static void test_contributions_are_those_of_xgboost_and_add_up_to_the_output(void **state)
{
    (void)state;
    compare_with_xgboost(0, FOREST_MOST_DEPTH);
    compare_with_xgboost(2, 6);
    compare_with_xgboost(3, 4);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_contributions_are_those_of_xgboost_and_add_up_to_the_output),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
