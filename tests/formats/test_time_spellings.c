/* Time columns that glibc's strftime writes must read back as the times that it was given. */
#include <stdlib.h>
#include <time.h>

#include "core/base/random.h"
#include "core/series/calendar.h"
#include "tests/formats/tables.h"

#define ROWS 40
#define ROUNDS 12

typedef enum { SECONDS, MINUTES, HOURS, DAYS, WEEKS, MONTHS, QUARTERS, HALVES, YEARS } Grain;

/* In a format, ~q is the quarter and ~h the half year. */
static const struct {
    Grain grain;
    const char *header, *format;
} spellings[] = {
    {SECONDS, "time", "%FT%T%z"},
    {SECONDS, "time", "%F %T,000000000 %z"},
    {SECONDS, "time", "%F %T %z %Z"},
    {SECONDS, "time", "%Y%m%dT%H%M%S%z"},
    {SECONDS, "time", "%Y%m%d %H%M%S"},
    {SECONDS, "time", "%F-%H.%M.%S.000000"},
    {SECONDS, "when", "%a, %d %b %Y %T %z"},
    {SECONDS, "when", "%a %b %e %T %Y"},
    {SECONDS, "when", "%a %b %d %T %z %Y"},
    {SECONDS, "when", "%a %b %d %Y %T GMT%z (Some Time)"},
    {SECONDS, "when", "%d/%b/%Y:%T %z"},
    {SECONDS, "when", "%d%^b%Y:%T"},
    {SECONDS, "when", "%d-%^b-%y %I.%M.%S.000000 %p"},
    {SECONDS, "when", "%b %-d, %Y @ %T.000"},
    {SECONDS, "when", "%G-W%V-%uT%T"},
    {SECONDS, "time", "%-m/%-d/%Y %-I:%M:%S %p"},
    {SECONDS, "time", "%s"},
    {SECONDS, "time", "%s000"},
    {SECONDS, "time", "%s000000"},
    {SECONDS, "time", "%s000000000"},
    {SECONDS, "time", "%s,0e+09"},
    {SECONDS, "Date;Time", "%d/%m/%Y;%H.%M.%S"},
    {SECONDS, "Datum;Uhrzeit", "%d.%m.%y;%T"},
    {SECONDS, "date;time", "%Y%m%d;%r"},
    {MINUTES, "when", "%A, %B %-d, %Y at %-I:%M %P"},
    {MINUTES, "when", "%-d. %-m. %Y %Hh%M"},
    {HOURS, "when", "%F %-I %p"},
    {HOURS, "when", "%F %H"},
    {DAYS, "when", "%d/%m/%y"},
    {DAYS, "when", "%m-%d-%y"},
    {DAYS, "when", "%Y年%-m月%-d日"},
    {DAYS, "when", "%Y. %m. %d."},
    {DAYS, "when", "%GW%V%u"},
    {DAYS, "when", "%YM%mD%d"},
    {DAYS, "Day;Month;Year", "%-d;%-m;%Y"},
    {WEEKS, "week", "%G-W%V"},
    {WEEKS, "when", "KW %-V/%G"},
    {WEEKS, "year;week", "%G;%-V"},
    {MONTHS, "when", "%YM%m"},
    {MONTHS, "when", "%b-%y"},
    {MONTHS, "when", "%B %Y"},
    {MONTHS, "when", "%Y %^b"},
    {MONTHS, "when", "%m/%Y"},
    {MONTHS, "month", "%Y%m"},
    {MONTHS, "Year;Month", "%Y;%B"},
    {MONTHS, "Year;Period", "%Y;M%m"},
    {QUARTERS, "when", "%Y-Q~q"},
    {QUARTERS, "when", "Q~q %Y"},
    {QUARTERS, "when", "~qQ%y"},
    {QUARTERS, "year;quarter", "%Y;~q"},
    {HALVES, "when", "%Y-S~h"},
    {HALVES, "when", "H~h %Y"},
    {YEARS, "TIME_PERIOD", "%Y"},
    {YEARS, "Année", "%Y"},
    {YEARS, "ds", "%Y"},
};

static time_t nth_time(Grain grain, int year, int row, Random *random)
{
    static const int months[] = {[MONTHS] = 1, [QUARTERS] = 3, [HALVES] = 6, [YEARS] = 12};
    struct tm local = {.tm_year = year - 1900, .tm_mon = row * months[grain], .tm_mday = 1, .tm_isdst = -1};
    if (grain <= WEEKS) {
        local.tm_mday = 1 + row * (grain == WEEKS ? 21 : 11);
        local.tm_mday -= grain == WEEKS ? day_to_weekday(date_to_day((Date){year, 1, 1})) : 0;
        local.tm_hour = grain <= HOURS ? (int)(4 + random_below(random, 21)) % 24 : 0;
        local.tm_min = grain <= MINUTES ? (int)random_below(random, 60) : 0;
        local.tm_sec = grain == SECONDS ? (int)random_below(random, 60) : 0;
    }
    return mktime(&local);
}

static void append_row(GString *body, const char *pattern, time_t time)
{
    struct tm local;
    char text[128];
    localtime_r(&time, &local);
    g_autoptr(GString) format = g_string_new(pattern);
    g_string_replace(format, "~q", (char[]){(char)('1' + local.tm_mon / 3), 0}, 0);
    g_string_replace(format, "~h", (char[]){(char)('1' + local.tm_mon / 6), 0}, 0);
    assert_true(strftime(text, sizeof text, format->str, &local) > 0);
    g_string_append_printf(body, "%s;1\n", text);
}

static void any_spelling_reads_back(void **state G_GNUC_UNUSED)
{
    static const char *const zones[] = {"UTC", "Europe/Berlin", "America/Chicago"};
    Random random = {8};
    for (size_t round = 0; round < ROUNDS * G_N_ELEMENTS(spellings); round++) {
        const char *format = spellings[round / ROUNDS].format, *zone = zones[round % G_N_ELEMENTS(zones)];
        setenv("TZ", zone, 1);
        tzset();
        int first = strstr(format, "%y") ? 1970 : 1951,
            year = first + (int)random_below(&random, 2000 - first);
        year += strstr(format, "%s") ? 25 : 0;
        time_t times[ROWS];
        for (int row = 0; row < ROWS; row++)
            times[row] = nth_time(spellings[round / ROUNDS].grain, year, row, &random);
        g_autoptr(GString) body = g_string_new(spellings[round / ROUNDS].header);
        g_string_append(body, ";y\n");
        for (int row = 0; row < ROWS; row++)
            append_row(body, format, times[round % 2 ? ROWS - 1 - row : row]);
        g_auto(Posts) posts = {0};
        g_autofree char *query = g_strconcat("timezone=", zone, NULL);
        if (g_str_has_prefix(post(&posts, body->str, query), "error"))
            fail_msg("%s: %s", format, posts.text);
        assert_int_equal(posts.table->snapshot->series_count, 1);
        const Series *series = posts.table->snapshot->series;
        for (int row = 0; row < ROWS; row++)
            if (series->count != ROWS || series->times[row] != times[row] * SECOND)
                fail_msg("%s in %s gave\n%s", body->str, zone, posts.text);
    }
}

/* Two items take turns, in either direction, through the night on which the clocks go back. */
static void repeated_hours_read_back(void **state G_GNUC_UNUSED)
{
    setenv("TZ", "Europe/Berlin", 1);
    tzset();
    const time_t midnight = 1729980000;
    for (time_t round = 0; round < 12; round++) {
        time_t step = 3600 / (1 + round / 2), count = (time_t)5 * 3600 / step;
        g_autoptr(GString) body = g_string_new("item;date;time;y\n");
        for (time_t row = 0; row < 2 * count; row++)
            append_row(body, row % 2 ? "a;%d.%m.%Y;%R" : "b;%d.%m.%Y;%R",
                       midnight + step * (round % 2 ? count - 1 - row / 2 : row / 2));
        g_auto(Posts) posts = {0};
        assert_false(g_str_has_prefix(post(&posts, body->str, "timezone=Europe/Berlin"), "error"));
        for (size_t item = 0; item < 2; item++) {
            const Series *series = &posts.table->snapshot->series[item];
            assert_int_equal(series->count, count);
            for (time_t i = 0; i < count; i++)
                assert_int_equal(series->times[i], (midnight + step * i) * SECOND);
        }
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(any_spelling_reads_back),
        cmocka_unit_test(repeated_hours_read_back),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
