/* Parses what a dataset remembers, as reading.h describes it, as far as one table can ask about it. */
#pragma once

#include <jansson.h>

#include "api/formats/sheet.h"

/* Leaves out the notes of the columns that the sheet lacks, unless they say what a field holds, and counts
 * those of `kind` in `left_out`. NULL if `memory` is NULL or not JSON. */
json_t *recall_for_sheet(const char *memory, const char *kind, const Sheet *sheet, size_t *left_out);
