/* The spellings of one time in one cell. time_column.c decides which of them a column uses. Cells are
 * trimmed. */
#pragma once

#include "api/formats/sheet.h"
#include "core/series/spelling.h"

bool time_cell_spelt(Cell cell, DateStyle style, Stamp *stamp, Spelling *spelling);
/* Whether it is a stamp in any order of day, month and year. */
bool time_cell_find_spelling(Cell cell, Spelling *spelling);
bool time_cell_is_date(Cell cell);
bool time_cell_is_digits(Cell cell, size_t least, size_t most);
bool time_cell_epoch(Cell cell, Epoch *epoch);
/* Whether a number has an exponent and as few digits as a spreadsheet shows: 1.71456E+12. */
bool time_cell_looks_rounded(Cell cell);
