/* Arithmetic on the Gregorian calendar, inline because it runs once for every point. A day number counts from
 * 1970-01-01, a month number from January of the year 0, and a clock is a local time in microseconds, counted
 * as if it were UTC. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "core/base/integers.h"

#define MILLISECOND INT64_C(1000)
#define SECOND (1000 * MILLISECOND)
#define MINUTE (60 * SECOND)
#define HOUR (60 * MINUTE)
#define DAY (24 * HOUR)
#define MEAN_MONTH (2629746 * SECOND)

/* The years 1 to 9999, which RFC 3339 can write. */
#define CALENDAR_FIRST (-719162 * DAY)
#define CALENDAR_LAST (2932897 * DAY - 1)

typedef struct {
    int year, month, day; /* the month and the day count from 1 */
} Date;

static inline int month_length(int year, int month)
{
    if (month == 2)
        return year % 4 == 0 && (year % 100 != 0 || year % 400 == 0) ? 29 : 28;
    return 30 + ((month + month / 8) & 1);
}

static inline bool date_is_valid(Date date)
{
    return date.year >= 1 && date.year <= 9999 && date.month >= 1 && date.month <= 12 && date.day >= 1 &&
           date.day <= month_length(date.year, date.month);
}

/* Both conversions begin the year in March, so that the leap day comes last and five months take 153 days. */
static inline int64_t date_to_day(Date date)
{
    int64_t year = date.year - (date.month <= 2), month = (date.month + 9) % 12;
    int64_t leap_days = floor_divide(year, 4) - floor_divide(year, 100) + floor_divide(year, 400);
    return 365 * year + leap_days + (153 * month + 2) / 5 + date.day - 1 - 719468;
}

static inline Date date_of_day(int64_t day)
{
    int64_t quarter_days = 4 * (day + 719468) + 3, century = floor_divide(quarter_days, 146097);
    uint32_t in_century = (uint32_t)(quarter_days - century * 146097) | 3, in_year = in_century % 1461 / 4;
    uint32_t month = (5 * in_year + 2) / 153;
    return (Date){(int)(100 * century + in_century / 1461 + (month >= 10)), (int)((month + 2) % 12 + 1),
                  (int)(in_year - (153 * month + 2) / 5 + 1)};
}

static inline int64_t date_to_month(Date date)
{
    return (int64_t)date.year * 12 + date.month - 1;
}

/* That day of the month, or the month's last if it is shorter. */
static inline int64_t month_to_day(int64_t month, int day_of_month)
{
    Date date = {(int)floor_divide(month, 12), (int)floor_modulo(month, 12) + 1, 1};
    int length = month_length(date.year, date.month);
    return date_to_day(date) + (day_of_month < length ? day_of_month : length) - 1;
}

/* Monday is 0. */
static inline int day_to_weekday(int64_t day)
{
    return (int)floor_modulo(day + 3, 7);
}

/* Counts Mondays to Fridays. A weekend shares the number of its Friday. */
static inline int64_t day_to_business_day(int64_t day)
{
    int weekday = day_to_weekday(day);
    return floor_divide(day + 3, 7) * 5 + (weekday < 4 ? weekday : 4);
}

static inline int64_t business_day_to_day(int64_t business_day)
{
    return floor_divide(business_day, 5) * 7 + floor_modulo(business_day, 5) - 3;
}
