/* The times of a table's rows. How they are spelt is decided from the whole column. */
#pragma once

#include "api/formats/reading.h"
#include "core/series/offsets.h"
#include "core/series/spelling.h"

#define NO_TIME TIME_EARLIEST

typedef struct {
    const Column *column; /* to blame */
    int64_t *times;       /* [rows], NO_TIME where the cell is empty */
    /* [rows]: how many minutes later the same local time came round again, or 0. NULL if it never did. */
    uint16_t *repeats;
    bool are_dates;  /* none has a time of day */
    Offsets offsets; /* that its stamps were written with */
} TimeColumn;

void time_column_clear(TimeColumn *times);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(TimeColumn, time_column_clear)

/* The first one that is read settles the snapshot's timeline, and is reported. */
bool time_column_read(Reading *reading, const Joined *joined, TimeColumn *times);
/* Tells repeated local times apart by the order of the rows of one series, which may run newest first. It
 * clears their `repeats`, unless the rows all lie in one pass of the hour, which leaves open which it is. */
bool time_column_resolve(Reading *reading, TimeColumn *times, const uint32_t *rows, size_t count);

/* A series of the snapshot whose rows left it open, and which has the times of the first pass. */
typedef struct {
    size_t index, row;
    int64_t newest; /* scratch: the time of its newest stored point */
} OpenSeries;

/* Moves those to the second pass whose stored points show that the first is over. */
bool time_column_place_open(Reading *reading, const TimeColumn *times, OpenSeries *open, size_t count);

/* Fills `whole` with one cell for each row of the joined columns. */
bool time_columns_join(const Reading *reading, const Joined *joined, Column *whole);

extern const char *const date_order_names[];
/* From `date_order=` and `first_year=`, the dataset, or the dates themselves. */
bool time_style_decide(Reading *reading, const Column *column, DateStyle *style);
/* Refuses months in numbers, such as `first`, in a column that is named for weeks or quarters. */
bool time_check_months(const Reading *reading, const Column *column, Cell first);

/* How a column of numbers counts time. The epochs come first, as in EpochUnit. */
typedef enum { UNIT_S, UNIT_MS, UNIT_US, UNIT_NS, UNIT_STEP, UNIT_PACKED, UNIT_SERIAL, UNIT_NONE } TimeUnit;
extern const char *const time_unit_names[UNIT_NONE];

/* From `time_unit=`, the dataset, or the size of the numbers. */
bool time_unit_decide(Reading *reading, const Column *column, TimeUnit *unit);
