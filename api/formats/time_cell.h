/* The spellings of one time in one cell. time_column.c decides which of them a column uses. Cells are
 * trimmed. */
#pragma once

#include "api/formats/sheet.h"
#include "core/series/stamp.h"

/* Of a date that ends in its year. */
typedef enum { ORDER_UNKNOWN, ORDER_DAY_FIRST, ORDER_MONTH_FIRST } DateOrder;

/* ISO 8601, 31 Dec 2024 or Dec 31, 2024; with a known order also 31/12/2024. Any may have a time of day. */
bool time_cell_stamp(Cell cell, DateOrder order, Stamp *stamp);
/* Whether it is a stamp in either order. */
bool time_cell_is_date(Cell cell);
bool time_cell_epoch(Cell cell, Epoch *epoch);
/* A date as one integer: 2024, 202405, 20240501, and so on to the second. */
bool time_cell_packed(int64_t number, Stamp *stamp);
