/* Writes a flat table as CSV or as a JSON array of objects. A caller gives every cell of a row in the order
 * of the columns, and a row ends with its last cell. */
#pragma once

#include "api/formats/format.h"
#include "api/formats/output.h"

typedef struct {
    Output output;
    bool is_csv;
    const Timeline *timeline;
    char **leads; /* [count] what stands before each column's cell */
    size_t count, next;
    bool any;
} Rows;

/* `columns` is NULL-terminated. */
Rows rows_begin(Format format, const Timeline *timeline, const char *const *columns);
/* Frees all that `rows` holds. */
GBytes *rows_finish(Rows *rows, GError **error);

/* Starts a cell that the caller writes itself. */
Output *rows_cell(Rows *rows);
void rows_null(Rows *rows);
void rows_text(Rows *rows, const char *text);
void rows_time(Rows *rows, int64_t time);
/* `write` is output_exact or output_rounded. NaN is null. */
void rows_number(Rows *rows, double value, void (*write)(Output *, double));
