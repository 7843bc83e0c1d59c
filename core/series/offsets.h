/* The offsets from UTC that a dataset's stamps were written with, and the zone that they suggest. Offsets is
 * a value, and a zeroed one is empty. What it holds does not depend on the order of the stamps. */
#pragma once

#include "core/series/zone.h"

#define OFFSETS_MOST_SPANS 16
/* Clocks change about once in each of these, so two spans bracket the change. */
#define OFFSETS_HALF_YEAR (6 * MEAN_MONTH)

/* The first and the last time at which one offset was seen in one half of a year. */
typedef struct {
    int64_t first, last;
    int minutes;
} OffsetSpan;

typedef struct {
    OffsetSpan spans[OFFSETS_MOST_SPANS]; /* the newest ones, in no order */
    size_t count;
    size_t recent; /* the span that was added to last */
} Offsets;

void offsets_add(Offsets *offsets, OffsetSpan span);
void offsets_merge(Offsets *offsets, const Offsets *more);

/* Inline because it runs once for every row. */
static inline void offsets_note(Offsets *offsets, int64_t time, int minutes)
{
    OffsetSpan *span = &offsets->spans[offsets->recent];
    if (offsets->count && span->minutes == minutes && time >= span->first &&
        floor_divide(time, OFFSETS_HALF_YEAR) == floor_divide(span->first, OFFSETS_HALF_YEAR))
        span->last = MAX(span->last, time);
    else
        offsets_add(offsets, (OffsetSpan){time, time, minutes});
}

/* For g_free; NULL if there are none. */
char *offsets_format(const Offsets *offsets);
/* Takes what offsets_format gave. */
Offsets offsets_parse(const char *text);

/* A zone whose clocks changed as the offsets did, or else the newest offset. NULL, which is UTC, if different
 * offsets were in use at one time. Safe on any thread. */
GTimeZone *offsets_zone(const Offsets *offsets);
