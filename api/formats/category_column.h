/* The categories in a table of points. A field holds them if `categories=` names it, if the dataset stores it
 * so, or if the dataset remembers that it was named. Codes are those of the dictionaries of the reading's
 * snapshot, and `codes[rows]` gets NaN where a row has none. */
#pragma once

#include "api/formats/groups.h"

/* For a table with a column for each field: appends those of categories, and marks them as taken. `values`
 * are taken already, but may be among them. */
bool category_columns_claim(Reading *reading, const Joined *values, GPtrArray *columns);
bool category_column_read(Reading *reading, const Column *column, double *codes);

/* For a table with one value in each row: moves the cells of the fields of categories out of the column.
 * `codes` is filled only if any such field is *found. */
bool category_rows_take(Reading *reading, Column *column, const Groups *groups, double *codes, bool *found);

/* After the column was refused as numbers: adds to the failure how to keep it, if it has words. `groups` is
 * NULL unless they name the fields. */
void category_column_suggest(Reading *reading, const Column *column, const Groups *groups);
