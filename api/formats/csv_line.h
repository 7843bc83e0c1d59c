/* A quick look at one record of CSV, to tell a header, a title or a note from a row. */
#pragma once

#include "api/formats/sheet.h"

#define CSV_LINE_CELLS 16

typedef struct {
    size_t count, filled;
    size_t figures;             /* cells that begin as a number or a date does */
    Cell cells[CSV_LINE_CELLS]; /* the first ones, trimmed and without their quotes; the rest are empty */
    bool has_open_quote;
} CsvLine;

CsvLine csv_line_split(const char *at, const char *end, char separator);
bool csv_cell_is_figure(Cell cell);
/* Where the line stops, and where the one after a line that stops there begins. */
const char *csv_line_stop(const char *at, const char *end);
const char *csv_line_after(const char *stop, const char *end);
