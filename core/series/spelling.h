/* Times in the spellings of people and their programs. Each is rewritten as ISO 8601, for stamp.h to read. */
#pragma once

#include "core/series/stamp.h"

#define SPELLING_LONGEST 96

/* Of a date in numbers that does not begin with a year of four digits. */
typedef enum { ORDER_UNKNOWN, ORDER_DAY_FIRST, ORDER_MONTH_FIRST, ORDER_YEAR_FIRST } DateOrder;

/* What a text does not say itself. */
typedef struct {
    DateOrder order;
    int first_year; /* the earliest that two digits stand for; 0 for 1969, as in POSIX */
} DateStyle;

/* What a caller may want to doubt. */
typedef struct {
    int short_year;    /* the year, if it had two digits; otherwise 0 */
    bool lacks_day;    /* it is a month, a quarter or a half year */
    bool names_month;  /* in words */
    bool is_dotted;    /* 01.05.2024, which has the day first everywhere */
    char zone_name[6]; /* an abbreviation that does not tell the offset; the stamp is then local */
} Spelling;

/* 31 Dec 2024, 12/31/24, 2024-Q4, 2024-W05 and so on: docs/data.md lists them. A period is its first day. */
bool spelling_parse(const char *text, size_t length, DateStyle style, Stamp *stamp, Spelling *spelling);
/* Only what has one meaning with nothing else to go by. */
bool spelling_parse_alone(const char *text, size_t length, Stamp *stamp);
/* Whether it is a time of day by itself, such as 18:00, 18.00.00 or 6 PM, and no number. */
bool spelling_is_time_of_day(const char *text, size_t length);
