#include <stdlib.h>
#include <time.h>

#include "core/base/random.h"
#include "core/series/zone.h"
#include "tests/series/times.h"

static void local_times_agree_with_glibc(void **state G_GNUC_UNUSED)
{
    static const char *const zones[] = {"UTC",
                                        "Europe/Berlin",
                                        "Europe/Dublin",
                                        "America/New_York",
                                        "America/Sao_Paulo",
                                        "Australia/Lord_Howe",
                                        "Asia/Kathmandu",
                                        "Pacific/Apia"};
    Random random = {1};
    for (size_t z = 0; z < G_N_ELEMENTS(zones); z++) {
        Timeline timeline = in_zone(zones[z]);
        setenv("TZ", zones[z], 1);
        tzset();
        for (size_t round = 0; round < 20000; round++) {
            /* From 1922 to 2150, or in UTC over the whole calendar. */
            time_t second =
                z ? -1500000000 + (time_t)random_below(&random, 7200000000)
                  : (CALENDAR_FIRST + (int64_t)random_below(&random, CALENDAR_LAST - CALENDAR_FIRST)) /
                        SECOND;
            struct tm local;
            char text[TIME_TEXT_SIZE], expected[TIME_TEXT_SIZE];
            localtime_r(&second, &local);
            strftime(expected, sizeof expected, "%4Y-%m-%dT%H:%M:%S", &local);
            timeline_format(&timeline, second * SECOND, text);
            if (local.tm_gmtoff % 60 == 0)
                assert_memory_equal(text, g_strdelimit(expected, " ", '0'), strlen(expected));
            int64_t time = second * SECOND + (int64_t)random_below(&random, SECOND), instants[2];
            timeline_format(&timeline, time, text);
            assert_true(at(&timeline, text) == time);
            assert_true(zone_instants(timeline.zone, zone_clock(timeline.zone, time), instants) > 0);
            assert_true(instants[0] == time || instants[1] == time);
        }
    }
}

static void changes_of_the_clock_are_seen(void **state G_GNUC_UNUSED)
{
    Timeline berlin = in_zone("Europe/Berlin"), dublin = in_zone("Europe/Dublin");
    int64_t time;
    assert_time(&berlin, at(&berlin, "2024-10-27 02:30"), "2024-10-27T02:30:00+02:00");
    assert_time(&dublin, at(&dublin, "2024-10-27 01:30"), "2024-10-27T01:30:00+01:00");
    assert_fails(timeline_parse(&berlin, "2024-03-31 02:30", &time, &error), ERROR_INVALID, "skipped");
}

static void the_ends_of_the_calendar_read_back_in_any_zone(void **state G_GNUC_UNUSED)
{
    static const struct {
        const char *zone, *given, *written;
    } cases[] = {
        {"Europe/Berlin", "0001-01-01", "0001-01-01T00:00:00+00:53"},
        {"-05:00", "0001-01-01T00:00:30Z", "0001-01-01T00:00:30Z"},
        {"-05:00", "9999-12-31 23:59:59", "9999-12-31T23:59:59-05:00"},
        {"+09:00", "9999-12-31T23:00:00Z", "9999-12-31T23:59:00+00:59"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        Timeline timeline = in_zone(cases[i].zone);
        assert_time(&timeline, at(&timeline, cases[i].given), cases[i].written);
        assert_int_equal(at(&timeline, cases[i].written), at(&timeline, cases[i].given));
    }
}

static void queries_take_dates_epochs_and_steps(void **state G_GNUC_UNUSED)
{
    Timeline utc = {0}, steps = {.counts_steps = true};
    int64_t time;
    assert_time(&utc, at(&utc, "1969-12-31T23:59:59.9999999Z"), "1969-12-31T23:59:59.999999Z");
    assert_time(&utc, at(&utc, "2024-01-01T02:00:00 02:00"), "2024-01-01T00:00:00Z");
    assert_time(&utc, at(&utc, "1704067200123"), "2024-01-01T00:00:00.123Z");
    for (const char *const *text = (const char *[]){"2024", "20240101", "2024-Q1", "2024-W01", "1 Jan 2024",
                                                    "01/01/2024", "Mon, 01 Jan 2024 02:00:00  0200", NULL};
         *text; text++)
        assert_time(&utc, at(&utc, *text), "2024-01-01T00:00:00Z");
    assert_time(&utc, at(&utc, "01/13/2024"), "2024-01-13T00:00:00Z");
    assert_fails(timeline_parse(&utc, "01/02/2024", &time, &error), ERROR_INVALID, "could be several");
    assert_fails(timeline_parse(&utc, "Jul-20", &time, &error), ERROR_INVALID, "could be several");
    assert_time(&steps, at(&steps, "-12"), "-12");
    assert_fails(timeline_parse(&utc, "12", &time, &error), ERROR_INVALID, "not a time");
    assert_fails(timeline_parse(&steps, "2024-01-01", &time, &error), ERROR_INVALID, "counts steps");
}

static void only_real_zones_are_taken(void **state G_GNUC_UNUSED)
{
    Timeline timeline = in_zone("+05:30");
    assert_time(&timeline, 0, "1970-01-01T05:30:00+05:30");
    assert_string_equal(timeline_zone_name(&timeline), "+05:30");
    for (const char *const *name = (const char *[]){"", "ABC3", "UTC+3", "/etc/localtime", "Europe",
                                                    "Europe/../UTC", "+25:00", NULL};
         *name; name++)
        assert_fails(timeline_set_zone(&timeline, *name, &error), ERROR_INVALID, "not a time zone");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(local_times_agree_with_glibc),
        cmocka_unit_test(changes_of_the_clock_are_seen),
        cmocka_unit_test(the_ends_of_the_calendar_read_back_in_any_zone),
        cmocka_unit_test(queries_take_dates_epochs_and_steps),
        cmocka_unit_test(only_real_zones_are_taken),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
