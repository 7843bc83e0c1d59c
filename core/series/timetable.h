/* Which slots of the week are open. Slots are equal stretches of the local clock, numbered from 1970 on, and
 * the open ones are numbered again by their rank, without gaps. A Timetable is a value; a zeroed one closes
 * nothing, and only timetable_closes, timetable_equals and timetable_transfer take that. */
#pragma once

#include "core/base/archive.h"
#include "core/series/calendar.h"

#define TIMETABLE_MAX_RUNS 29
#define TIMETABLE_SHORTEST_SLOT (10 * SECOND)
#define WEEK (7 * DAY)

typedef struct {
    int64_t length;       /* of a slot; it divides a day */
    int64_t start;        /* the clock at which slot 0 begins */
    uint16_t slots, open; /* in a week */
    uint16_t run_count;
    struct {
        uint16_t first, count;
    } runs[TIMETABLE_MAX_RUNS]; /* of open slots in the week from slot 0, ascending */
} Timetable;

static inline bool timetable_closes(const Timetable *timetable)
{
    return timetable->run_count > 0;
}

static inline int64_t timetable_slot_at(const Timetable *timetable, int64_t clock)
{
    return floor_divide(clock - timetable->start, timetable->length);
}

/* Sets the runs from `is_open`, which has a flag for each of its `slots`. False, and nothing is closed, if
 * all flags are alike or the runs are too many. */
bool timetable_fill(Timetable *timetable, const bool *is_open);

/* The rank of the last open slot at or before this one. */
int64_t timetable_rank(const Timetable *timetable, int64_t slot);
int64_t timetable_slot(const Timetable *timetable, int64_t rank);
/* The most open slots that this many slots in a row can hold. */
int64_t timetable_most_open(const Timetable *timetable, int64_t slots);

/* Whether they have the same open slots. */
bool timetable_equals(const Timetable *a, const Timetable *b);
void timetable_transfer(Archive *archive, Timetable *timetable);
