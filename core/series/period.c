#include "core/series/period.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <string.h>

#include "core/series/zone.h"

/* Within a unit, the longest comes first. */
static const struct {
    const char *suffix;
    Period period;
} spellings[] = {
    {"", {PERIOD_STEPS, 1}},
    {"h", {PERIOD_MICROSECONDS, HOUR}},
    {"m", {PERIOD_MICROSECONDS, MINUTE}},
    {"min", {PERIOD_MICROSECONDS, MINUTE}},
    {"s", {PERIOD_MICROSECONDS, SECOND}},
    {"ms", {PERIOD_MICROSECONDS, MILLISECOND}},
    {"us", {PERIOD_MICROSECONDS, 1}},
    {"w", {PERIOD_DAYS, 7}},
    {"d", {PERIOD_DAYS, 1}},
    {"bd", {PERIOD_BUSINESS_DAYS, 1}},
    {"y", {PERIOD_MONTHS, 12}},
    {"q", {PERIOD_MONTHS, 3}},
    {"mo", {PERIOD_MONTHS, 1}},
};

bool period_parse(const char *text, Period *period, GError **error)
{
    size_t digits = strspn(text, "0123456789");
    g_autofree char *shown = g_utf8_make_valid(text, MIN(strlen(text), 64));
    for (size_t i = 0; digits && i < G_N_ELEMENTS(spellings); i++) {
        if (strcmp(text + digits, spellings[i].suffix) != 0)
            continue;
        Period found = spellings[i].period;
        int64_t longest = found.unit == PERIOD_STEPS ? STEP_LIMIT : CALENDAR_LAST - CALENDAR_FIRST;
        uint64_t count = g_ascii_strtoull(text, NULL, 10);
        if ((double)count * period_length(found) > (double)longest)
            return FAIL(error, ERROR_INVALID, "\"%s\" is too long a period", shown);
        *period = (Period){found.unit, found.count * (int64_t)count};
        return true;
    }
    return FAIL(error, ERROR_INVALID,
                "\"%s\" is not a period; write a whole number of steps, or one with a unit: "
                "us, ms, s, m (minutes), h, d, bd (business days), w, mo, q or y",
                shown);
}

const char *period_format(Period period, char text[PERIOD_TEXT_SIZE])
{
    size_t i = 0;
    while (spellings[i].period.unit != period.unit || period.count % spellings[i].period.count)
        i++;
    snprintf(text, PERIOD_TEXT_SIZE, "%" PRId64 "%s", period.count / spellings[i].period.count,
             spellings[i].suffix);
    return text;
}

double period_length(Period period)
{
    static const double lengths[] = {[PERIOD_STEPS] = 1,
                                     [PERIOD_MICROSECONDS] = 1,
                                     [PERIOD_DAYS] = DAY,
                                     [PERIOD_BUSINESS_DAYS] = DAY * 7.0 / 5,
                                     [PERIOD_MONTHS] = MEAN_MONTH};
    return (double)period.count * lengths[period.unit];
}

static int64_t move_day(int64_t day, PeriodUnit unit, int64_t count)
{
    if (unit == PERIOD_DAYS)
        return day + count;
    /* One business day before a weekend is its Friday. */
    if (unit == PERIOD_BUSINESS_DAYS)
        return business_day_to_day(day_to_business_day(day) + count + (count < 0 && day_to_weekday(day) > 4));
    Date date = date_of_day(day);
    return month_to_day(date_to_month(date) + count, date.day);
}

int64_t period_add(const Timeline *timeline, int64_t time, Period period, int64_t times)
{
    if (period.count == 0 || times == 0 || time == TIME_EARLIEST || time == TIME_LATEST)
        return time;
    double rough = (double)time + period_length(period) * (double)times;
    if (rough < -0x1p61 || rough > 0x1p61)
        return rough < 0 ? TIME_EARLIEST : TIME_LATEST;
    if (period.unit == PERIOD_STEPS || period.unit == PERIOD_MICROSECONDS)
        return (int64_t)(time + (__int128)period.count * times);
    int64_t clock = zone_clock(timeline->zone, time);
    int64_t day = move_day(floor_divide(clock, DAY), period.unit, period.count * times);
    return zone_first_instant(timeline->zone, day * DAY + floor_modulo(clock, DAY));
}

static Period nearer(Period a, Period b, double length)
{
    return fabs(log(period_length(a) / length)) <= fabs(log(period_length(b) / length)) ? a : b;
}

/* The nearest of 1, 2, 5, 10, 20... times `unit`. */
static Period round_decimal(Period unit, double length)
{
    while (10 * period_length(unit) <= length)
        unit.count *= 10;
    Period best = unit;
    for (const int *factor = (const int[]){2, 5, 10, 0}; *factor; factor++)
        best = nearer(best, (Period){unit.unit, unit.count * *factor}, length);
    return best;
}

Period period_round(double length, bool in_steps)
{
    static const char *const usual[] = {"1s",  "2s",  "5s",  "10s", "15s", "30s", "1m", "2m",  "5m",
                                        "10m", "15m", "30m", "1h",  "2h",  "3h",  "6h", "12h", "1d",
                                        "2d",  "3d",  "1w",  "2w",  "1mo", "2mo", "1q", "6mo"};
    if (in_steps || length < SECOND)
        return round_decimal((Period){in_steps ? PERIOD_STEPS : PERIOD_MICROSECONDS, 1}, length);
    Period best = round_decimal((Period){PERIOD_MONTHS, 12}, length), other;
    for (size_t i = 0; i < G_N_ELEMENTS(usual); i++)
        if (period_parse(usual[i], &other, NULL))
            best = nearer(best, other, length);
    return best;
}
