/* The numbers of a column. Whether it holds numbers, and its decimal sign, are decided from the whole column.
 */
#pragma once

#include "api/formats/reading.h"

typedef enum { COLUMN_REFUSED, COLUMN_NUMBERS, COLUMN_TEXT, COLUMN_EMPTY } ColumnContent;

/* Lets those of these columns whose decimal sign is clear speak for those where it is not. */
void number_columns_survey(Reading *reading, const GPtrArray *columns);

/* Fills values[rows], with NaN where a cell is empty or stands for a missing value. A column with cells that
 * are no numbers is text if less than `least_share` of its cells resemble numbers, and otherwise refused. */
ColumnContent number_column_read(Reading *reading, const Column *column, double least_share, double *values);
/* Whether the cell is one of the comma-separated `sentinels`, which may be NULL. */
bool number_column_is_sentinel(const char *sentinels, Cell cell);
