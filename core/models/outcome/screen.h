/* Choosing a bounded number of a table's columns: the most telling first, but none that repeats another. */
#pragma once

#include <stdint.h>

#include "core/base/error.h"

enum { RANK_KNOTS = 16 };

/* Fills knots[RANK_KNOTS] with even quantiles of every `stride`th of the values, which are in no order, but
 * for those that are NaN. */
void ranks_learn(const float *values, size_t count, size_t stride, float *knots);
/* About the share of those values that lie below this one, with half of its equals, less a half. */
float rank_among(const float *knots, float value);

typedef struct {
    const float *const *rows; /* [count] of [width], in no order; values may be NaN */
    const float *labels;      /* [count] */
    size_t count, width, outputs;
    /* Columns whose ranks correlate more than this say the same, unless there is room for every column. */
    double alike;
} ScreenTable;

/* Fills picks[*count], at most `most`. A column that never varies is not picked. */
bool screen_columns(const ScreenTable *table, size_t most, uint32_t *picks, size_t *count, GError **error);
/* CPU seconds on one modest core. */
double screen_seconds(size_t rows, size_t width);
