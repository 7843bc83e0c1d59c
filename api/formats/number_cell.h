/* The spellings of one number in one cell. number_column.c decides which of them a column uses. Cells are
 * trimmed. */
#pragma once

#include "api/formats/sheet.h"

/* With this decimal sign, and with thousands set off by the other sign, a space or an apostrophe, in threes
 * or as in India. true and false are 1 and 0. Overflow gives an infinity. A percent or currency sign is
 * dropped, and becomes `unit`, which is otherwise empty. */
bool number_cell_read(Cell cell, char decimal_sign, double *value, Cell *unit);
bool number_cell_parse(Cell cell, char decimal_sign, double *value);
/* Whether a person would take it for a number, as they would $5, 12 kg, <0.1 or inf. */
bool number_cell_resembles(Cell cell);
/* With either decimal sign. */
bool number_cell_reads(Cell cell);
