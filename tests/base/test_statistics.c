#include <stdlib.h>

#include "core/base/random.h"
#include "core/base/statistics.h"
#include "tests/support/check.h"

static void test_normal_scores_match_the_tables(void **state)
{
    (void)state;
    assert_near(normal_score(0.5), 0, 1e-15);
    assert_near(normal_score(0.9), 1.2815515655446004, 1e-12);
    assert_near(normal_score(0.025), -1.9599639845400545, 1e-12);
    assert_near(normal_score(1e-10), -6.361340902404056, 1e-9);
    for (int power = 1; power < 200; power++)
        assert_near(normal_cdf(normal_score(pow(10, -power))) * pow(10, power), 1, 1e-9);
    for (int k = 1; k < 1000; k++)
        assert_near(normal_cdf(normal_score(k / 1000.0)), k / 1000.0, 1e-13);
}

static void test_quantiles_interpolate(void **state)
{
    (void)state;
    double values[] = {40, 10, 20, 30};
    sort_doubles(values, 4);
    assert_near(sorted_quantile(values, 4, 0), 10, 0);
    assert_near(sorted_quantile(values, 4, 0.5), 25, 1e-12);
    assert_near(sorted_quantile(values, 4, 1), 40, 0);
}

static int compare_doubles(const void *left, const void *right)
{
    double a = *(const double *)left, b = *(const double *)right;
    return (a > b) - (a < b);
}

static void test_sorting_agrees_with_qsort(void **state)
{
    (void)state;
    enum { MOST = 700 };
    Random random = {1};
    for (size_t count = 0; count < MOST; count += 1 + count / 16) {
        for (size_t distinct = 1; distinct < MOST * MOST; distinct *= 3) {
            double values[MOST], expected[MOST];
            for (size_t k = 0; k < count; k++) {
                double value = (double)(count % 3 ? random_below(&random, distinct) : k % distinct) - 2;
                values[k] = expected[k] = value == 5 ? INFINITY : value;
            }
            sort_doubles(values, count);
            qsort(expected, count, sizeof *expected, compare_doubles);
            assert_memory_equal(values, expected, count * sizeof *values);
        }
    }
}

static void test_mean_change_skips_gaps(void **state)
{
    (void)state;
    double values[] = {1, 3, NAN, 10, 6};
    size_t pairs;
    assert_near(mean_change(values, 5, 1, &pairs), 3, 1e-12);
    assert_int_equal(pairs, 2);
    assert_near(mean_change(values, 5, 2, NULL), 7, 1e-12);
    assert_true(isnan(mean_change(values, 5, 9, NULL)));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_normal_scores_match_the_tables),
        cmocka_unit_test(test_quantiles_interpolate),
        cmocka_unit_test(test_sorting_agrees_with_qsort),
        cmocka_unit_test(test_mean_change_skips_gaps),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
