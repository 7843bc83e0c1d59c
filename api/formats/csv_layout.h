/* How a CSV file is laid out, as far as its first lines show. */
#pragma once

#include <stddef.h>

typedef struct {
    char separator;
    size_t header_offset; /* past any title above the header */
    size_t header_line;   /* from 1 */
} CsvLayout;

CsvLayout csv_layout_find(const char *text, size_t size);
