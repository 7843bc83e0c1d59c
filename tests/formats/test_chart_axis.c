#include "api/formats/chart_axis.h"
#include "tests/support/check.h"

static void assert_values(double least, double most, const char *expected)
{
    ValueAxis axis;
    value_axis_make(&axis, least, most, 4);
    g_autoptr(GString) labels = g_string_new(NULL);
    for (size_t t = 0; t < axis.count; t++)
        g_string_append_printf(labels, "%s ", axis.labels[t]);
    assert_string_equal(g_strchomp(labels->str), expected);
}

static void test_values_get_round_labels(void **state G_GNUC_UNUSED)
{
    assert_values(3, 78, "0 20 40 60 80");
    assert_values(-0.12, 0.25, "-0.2 -0.1 0 0.1 0.2 0.3");
    assert_values(1.2e9, 2.9e9, "1.0G 1.5G 2.0G 2.5G 3.0G");
    assert_values(1000001, 1000004, "1000001 1000002 1000003 1000004");
    assert_values(0, 0, "0 0.5 1.0");
}

static void test_any_values_fit_and_get_distinct_labels(void **state G_GNUC_UNUSED)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    for (int trial = 0; trial < 5000; trial++) {
        double size =
            pow(10, trial % 2 ? g_rand_double_range(random, -280, 300) : g_rand_double_range(random, -6, 17));
        double least = size * g_rand_double_range(random, -1, 1),
               most = least + size * pow(10, g_rand_double_range(random, -17, 1));
        ValueAxis axis;
        value_axis_make(&axis, least, most, 8);
        assert_between(axis.count, 2, 11);
        assert_true(axis.low <= least + 1e-14 * size && axis.high >= most - 1e-14 * size);
        for (size_t t = 1; t < axis.count; t++)
            assert_string_not_equal(axis.labels[t], axis.labels[t - 1]);
    }
}

static void assert_times(const Timeline *timeline, const char *from, const char *to, const char *expected)
{
    int64_t first = 0, last = 0;
    assert_succeeds(timeline_parse(timeline, from, &first, &error) &&
                    timeline_parse(timeline, to, &last, &error));
    TimeTick ticks[AXIS_MAX_TICKS];
    size_t count = time_axis_make(ticks, timeline, first, last, 4);
    g_autoptr(GString) labels = g_string_new(NULL);
    for (size_t t = 0; t < count; t++)
        g_string_append_printf(labels, "%s[%s]", ticks[t].label, ticks[t].context);
    assert_string_equal(labels->str, expected);
}

static void test_times_follow_the_local_calendar(void **state G_GNUC_UNUSED)
{
    Timeline berlin = {0};
    assert_succeeds(timeline_set_zone(&berlin, "Europe/Berlin", &error));
    assert_times(&berlin, "2024-03-31T00:00:00", "2024-03-31T04:00:00",
                 "00:00[Mar 31, 2024]01:00[]03:00[]04:00[]");
    assert_times(&berlin, "2024-05-01", "2024-05-25", "May 6[2024]May 13[]May 20[]");
    assert_times(&berlin, "2023-08-15", "2024-07-01", "Oct[2023]Jan[2024]Apr[]Jul[]");
    assert_times(&berlin, "1949-01-01", "1961-12-01", "1950[]1955[]1960[]");
    assert_times(&(Timeline){.counts_steps = true}, "-7", "12", "-5[]0[]5[]10[]");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_values_get_round_labels),
        cmocka_unit_test(test_any_values_fit_and_get_distinct_labels),
        cmocka_unit_test(test_times_follow_the_local_calendar),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
