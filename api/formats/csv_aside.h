/* Lines under a CSV header that are no rows. Whatever might be a damaged row is not one of them, so that it
 * is refused rather than lost. */
#pragma once

#include "api/formats/sheet.h"

typedef struct {
    const Sheet *sheet; /* with the rows so far */
    size_t needed;      /* cells up to the header's last name */
    const char *end;    /* of the text */
} CsvPlace;

/* Each takes the start of a line on which a record could begin. */
bool csv_is_comment(const CsvPlace *place, const char *at);
/* A line of units, or another tier of the header, above the first row. */
bool csv_is_subheading(const CsvPlace *place, const char *at);
/* Whether the last line could belong to a footer, which spares asking of each line before it. */
bool csv_may_have_footer(const CsvPlace *place, const char *at);
/* Whether all from here on is notes and totals. `stands_apart`: the table's first blank line came before. */
bool csv_is_footer(const CsvPlace *place, const char *at, bool stands_apart);
/* Total, Summe and the like. */
bool csv_names_total(Cell cell);
