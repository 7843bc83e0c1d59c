/* The words that dates are written with, in English, German, French, Spanish, Italian, Portuguese, Dutch and
 * Swedish. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

typedef enum {
    DATE_WORD_UNKNOWN = 0,
    DATE_WORD_FILLER = ' ', /* a weekday, "of", or the "st" of 1st */
    DATE_WORD_MONTH_NAME = 'b',
    /* These stand beside a number, as in 2020-Q3. */
    DATE_WORD_HALF = 'H',
    DATE_WORD_QUARTER = 'Q',
    DATE_WORD_MONTH = 'M',
    DATE_WORD_WEEK = 'W',
    DATE_WORD_DAY = 'D',
} DateWord;

/* In any case. Months and weekdays may be cut short. `month` is set for the name of one. */
DateWord date_word_find(const char *word, size_t length, int *month);
/* The offset, as +0200, of an abbreviation such as CEST. NULL if it is unknown or has several meanings. */
const char *date_word_offset(const char *word, size_t length);
