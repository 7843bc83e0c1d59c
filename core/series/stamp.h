/* Times as they are written, before a zone or a unit gives them a meaning. */
#pragma once

#include <stddef.h>

#include "core/series/calendar.h"

typedef enum {
    STAMP_DATE,    /* 2024-05-01, or 2024-05 for its first day */
    STAMP_LOCAL,   /* 2024-05-01 12:00 */
    STAMP_INSTANT, /* 2024-05-01T12:00:00+02:00 */
} StampForm;

typedef struct {
    StampForm form;
    int minutes;   /* the offset that an instant was written with */
    int64_t value; /* the time of an instant, otherwise a clock */
} Stamp;

/* ISO 8601, and what differs from it only in separators and leading zeros. What is finer than a microsecond
 * is cut off. `text` need not be terminated. */
bool stamp_parse(const char *text, size_t length, Stamp *stamp);
/* The same with the date as 31.05.2024 or 5/31/2024: the commonest of spelling.h, at a fraction of its cost.
 */
bool stamp_parse_year_last(const char *text, size_t length, bool is_day_first, Stamp *stamp);
/* A date as one integer: 2024, 202405, 20240501, and so on to the second. */
bool stamp_from_digits(int64_t number, Stamp *stamp);

typedef enum { EPOCH_SECONDS, EPOCH_MILLISECONDS, EPOCH_MICROSECONDS, EPOCH_NANOSECONDS } EpochUnit;

/* A decimal number, exactly: a double would round nanoseconds. Both parts have its sign. */
typedef struct {
    int64_t whole;
    int32_t millionths;
} Epoch;

/* Below this, a number would be a time before March 1973 in any unit, and is more likely something else. */
#define EPOCH_LEAST INT64_C(100000000)

bool epoch_parse(const char *text, size_t length, Epoch *epoch);
/* The unit that puts a number of at least EPOCH_LEAST between the years 1973 and 5138. */
EpochUnit epoch_unit(int64_t magnitude);
/* False if it lies outside the calendar. */
bool epoch_to_time(Epoch epoch, EpochUnit unit, int64_t *time);
