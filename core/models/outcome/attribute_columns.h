/* Attributes as columns of a table. A number is one column. A few categories are a 0/1 column each; many are
 * one column for each output, which holds how far the category's mean target lies from that of all rows. */
#pragma once

#include "core/features/traits.h"

/* Starts zeroed. */
typedef struct {
    Traits traits;
    size_t outputs, width;
    float *effects; /* for each trait of many categories in turn, [category_count + 1][outputs] */
} AttributeColumns;

/* Returns the rows' own table [count][width], for g_free. No row's label has a part in its own columns. */
float *attribute_columns_learn(AttributeColumns *columns, const AttributeRow *rows, const float *labels,
                               size_t count, size_t outputs, GError **error);
/* Fills out[width] for any other row. A missing number is NaN. */
void attribute_columns_fill(const AttributeColumns *columns, AttributeRow row, float *out);
const char *attribute_columns_name(const AttributeColumns *columns, size_t column);
void attribute_columns_transfer(Archive *archive, AttributeColumns *columns, size_t outputs);
void attribute_columns_clear(AttributeColumns *columns);
