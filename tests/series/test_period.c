#include "core/series/period.h"
#include "tests/series/times.h"

static Period period_of(const char *text)
{
    Period period = {0};
    assert_succeeds(period_parse(text, &period, &error));
    return period;
}

static void periods_are_written_in_their_largest_unit(void **state G_GNUC_UNUSED)
{
    static const char *const pairs[][2] = {{"15", "15"},   {"120s", "2m"}, {"90min", "90m"},
                                           {"24h", "24h"}, {"14d", "2w"},  {"5bd", "5bd"},
                                           {"6mo", "2q"},  {"4q", "1y"},   {"1500us", "1500us"}};
    char text[PERIOD_TEXT_SIZE];
    for (size_t i = 0; i < G_N_ELEMENTS(pairs); i++)
        assert_string_equal(period_format(period_of(pairs[i][0]), text), pairs[i][1]);
    Period period;
    for (const char *const *bad =
             (const char *[]){"", "h", "-1d", "1.5h", "1M", "99999999999999999999d", NULL};
         *bad; bad++)
        assert_fails(period_parse(*bad, &period, &error), ERROR_INVALID, "period");
}

static void adding_follows_the_local_calendar(void **state G_GNUC_UNUSED)
{
    static const struct {
        const char *from, *period;
        int times;
        const char *to;
    } cases[] = {
        {"2024-03-30 12:00", "1d", 1, "2024-03-31T12:00:00+02:00"},
        {"2024-03-30 12:00", "24h", 1, "2024-03-31T13:00:00+02:00"},
        {"2024-01-31", "1mo", 1, "2024-02-29T00:00:00+01:00"},
        {"1960-02-29", "1y", -1, "1959-02-28T00:00:00+01:00"},
        {"2024-01-05", "1bd", 1, "2024-01-08T00:00:00+01:00"},
        {"2024-01-07", "1bd", -1, "2024-01-05T00:00:00+01:00"},
    };
    Timeline berlin = in_zone("Europe/Berlin");
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++)
        assert_time(
            &berlin,
            period_add(&berlin, at(&berlin, cases[i].from), period_of(cases[i].period), cases[i].times),
            cases[i].to);
    assert_true(period_add(&berlin, 0, period_of("1y"), INT64_MAX) == TIME_LATEST);
    assert_true(period_add(&berlin, 0, period_of("1h"), INT64_MIN) == TIME_EARLIEST);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(periods_are_written_in_their_largest_unit),
        cmocka_unit_test(adding_follows_the_local_calendar),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
