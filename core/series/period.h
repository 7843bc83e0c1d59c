/* A length of time as people state it: 15 steps, 5m, 1h, 7d, 1bd, 1w, 1mo, 1q, 1y. Days and months follow
 * the local calendar, so they have no fixed length. */
#pragma once

#include "core/series/timeline.h"

#define PERIOD_TEXT_SIZE 32

typedef enum {
    PERIOD_STEPS,
    PERIOD_MICROSECONDS,
    PERIOD_DAYS,
    PERIOD_BUSINESS_DAYS,
    PERIOD_MONTHS
} PeriodUnit;

typedef struct {
    PeriodUnit unit;
    int64_t count;
} Period;

/* A bare integer is a number of steps. The count is never negative. */
bool period_parse(const char *text, Period *period, GError **error);
/* In the largest unit that divides it: 1w, not 7d. Returns `text`. */
const char *period_format(Period period, char text[PERIOD_TEXT_SIZE]);
/* The mean length in microseconds, or the count of steps. */
double period_length(Period period);
/* The round period that is nearest in ratio to a length in microseconds, or in steps. */
Period period_round(double length, bool in_steps);
/* `time` moved by `times` periods, which may be negative. Saturates at the ends of the timeline. */
int64_t period_add(const Timeline *timeline, int64_t time, Period period, int64_t times);
