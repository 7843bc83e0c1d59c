#include "core/base/random.h"
#include "core/base/statistics.h"
#include "core/features/summaries.h"
#include "tests/support/check.h"

enum { COUNT = SUMMARY_OF_FIELD, MEAN, DEVIATION, MINIMUM, MAXIMUM, Q25, MEDIAN, Q75, SKEWNESS, SLOPE };

static void test_the_columns_agree_with_numpy_and_pandas(void **state)
{
    (void)state;
    Chart chart = {9, (const int64_t[]){0, 3, 4, 10, 17, 20, 21, 30, 38},
                   (const double[]){5, -2, 7.5, 1, 1, 12, 3, -4, 6}};
    const double expected[][SUMMARY_OF_WINDOW] = {
        {9, 3.277777778, 4.661372659, -4, 12, 1, 3, 6, 0.2765560174, -0.005066153073, 5, 3.335006592,
         4.854573465},
        {3, 1.666666667, 4.18993503, -4, 6, -0.5, 3, 4.5, -1.09029058, 0.1566820276, 3, 3.48494782,
         4.174757082},
        {1, 6, NAN, 6, 6, 6, 6, 6, NAN, NAN, 6, 6, NAN},
        {0, NAN, NAN, NAN, NAN, NAN, NAN, NAN, NAN, NAN, NAN, NAN, NAN}};
    double out[SUMMARY_MOST_COLUMNS];
    assert_succeeds(summaries_compute(&(Summaries){true, 4, {40, 20, 5, 2}}, &chart, 40, out, &error));
    assert_near(out[0], 6, 0);
    assert_near(out[1], 2, 0);
    for (size_t c = 0; c < G_N_ELEMENTS(expected) * SUMMARY_OF_WINDOW; c++) {
        double wanted = expected[c / SUMMARY_OF_WINDOW][c % SUMMARY_OF_WINDOW];
        if (isnan(wanted))
            assert_true(isnan(out[SUMMARY_OF_FIELD + c]));
        else
            assert_near(out[SUMMARY_OF_FIELD + c], wanted, 1e-8);
    }
}

static void test_nested_windows_have_the_order_statistics_of_each_sorted_alone(void **state)
{
    (void)state;
    enum { MOST = 700 };
    const Summaries summaries = {true, 4, {MOST, 300, 40, 7}};
    Random random = {1};
    int64_t times[MOST];
    double values[MOST], sorted[MOST], out[SUMMARY_MOST_COLUMNS];
    for (size_t count = 1; count <= MOST; count += 17) {
        for (size_t k = 0; k < count; k++) {
            times[k] = (int64_t)k + 1;
            values[k] = round(20 * random_normal(&random));
        }
        assert_succeeds(
            summaries_compute(&summaries, &(Chart){count, times, values}, (int64_t)count, out, &error));
        for (size_t w = 0; w < summaries.window_count; w++) {
            size_t own = MIN(count, (size_t)summaries.lengths[w]);
            memcpy(sorted, values + count - own, own * sizeof *values);
            sort_doubles(sorted, own);
            assert_near(out[w * SUMMARY_OF_WINDOW + MINIMUM], sorted[0], 0);
            assert_near(out[w * SUMMARY_OF_WINDOW + Q75], sorted_quantile(sorted, own, 0.75), 0);
            assert_near(out[w * SUMMARY_OF_WINDOW + MAXIMUM], sorted[own - 1], 0);
        }
    }
}

static void test_a_line_at_a_large_level_keeps_its_precision_and_its_windows_are_named(void **state)
{
    (void)state;
    enum { HOURS = 48 };
    int64_t times[HOURS];
    double values[HOURS], out[SUMMARY_MOST_COLUMNS];
    for (int k = 0; k < HOURS; k++) {
        times[k] = (INT64_C(480000) + k) * G_TIME_SPAN_HOUR;
        values[k] = 1e12 + 3 * k;
    }
    Chart chart = {HOURS, times, values};
    Case one = {"a", &chart, .end = times[HOURS - 1]};
    Summaries summaries = summaries_choose(&(Cases){.field_count = 1, .cases = &one, .count = 1});
    assert_int_equal(summaries.window_count, 4);
    assert_succeeds(summaries_compute(&summaries, &chart, one.end, out, &error));
    assert_near(out[SLOPE], 3, 1e-9);
    assert_near(out[DEVIATION], 3 * sqrt((HOURS * HOURS - 1) / 12.0), 1e-9);
    assert_near(out[SUMMARY_OF_WINDOW + COUNT], 24, 0);
    g_autofree char *words = summaries_describe(&summaries, "HR", SUMMARY_OF_WINDOW + MEAN);
    g_autofree char *slope = summaries_describe(&summaries, "HR", SLOPE);
    g_autofree char *name = summaries_short_name(&summaries, "HR", SUMMARY_OF_WINDOW + MEAN);
    assert_string_equal(words, "mean of HR over the last 24 h");
    assert_string_equal(slope, "slope of HR per hour over its whole history");
    assert_string_equal(name, "HR_mean_24h");
    summaries.lengths[1] = 60 * G_TIME_SPAN_HOUR;
    g_autofree char *uneven = summaries_short_name(&summaries, "HR", SUMMARY_OF_WINDOW + MEAN);
    assert_string_equal(uneven, "HR_mean_60h");
}

static void test_no_points_and_huge_values_give_nothing_infinite(void **state)
{
    (void)state;
    Summaries summaries = summaries_choose(&(Cases){0});
    double out[SUMMARY_MOST_COLUMNS];
    assert_succeeds(summaries_compute(&summaries, &(Chart){0}, 0, out, &error));
    for (size_t c = 0; c < summaries_width(&summaries); c++)
        assert_true(c == COUNT ? out[c] == 0 : isnan(out[c]));
    Chart huge = {3, (const int64_t[]){1, 2, 3}, (const double[]){1e308, -1e308, 1e308}};
    assert_succeeds(summaries_compute(&summaries, &huge, 3, out, &error));
    for (size_t c = 0; c < summaries_width(&summaries); c++)
        assert_false(isinf(out[c]));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_the_columns_agree_with_numpy_and_pandas),
        cmocka_unit_test(test_nested_windows_have_the_order_statistics_of_each_sorted_alone),
        cmocka_unit_test(test_a_line_at_a_large_level_keeps_its_precision_and_its_windows_are_named),
        cmocka_unit_test(test_no_points_and_huge_values_give_nothing_infinite),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
