/* What the name of a column says about the times in it. */
#pragma once

#include "api/formats/sheet.h"

/* From the coarsest part of a time to the finest; then the names of a whole one. */
typedef enum {
    NAMED_YEAR,
    NAMED_QUARTER,
    NAMED_MONTH,
    NAMED_WEEK,
    NAMED_DAY,
    NAMED_HOUR,
    NAMED_MINUTE,
    NAMED_SECOND,
    NAMED_DATE,
    NAMED_TIME, /* which may also be a time of day */
    NAMED_PERIOD,
    NAMED_COUNTER,
    NAMED_OTHERWISE,
} TimeName;

TimeName time_name_of(const Column *column);
/* Whether one of the words, in lower case, is part of its name. */
bool time_name_contains(const Column *column, const char *const *words);
