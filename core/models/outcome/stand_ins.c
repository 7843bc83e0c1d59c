#include "core/models/outcome/stand_ins.h"

#include <math.h>

#include "core/models/outcome/screen.h"

/* A column is hardly ever missing if it has at most this many gaps, and one in so many rows. */
#define FEW_GAPS 9
#define ROWS_PER_GAP 50

void stand_ins_learn(Examples *table, float *stand_ins)
{
    size_t width = table->width, few = MIN(table->count / ROWS_PER_GAP, FEW_GAPS);
    for (size_t c = 0; c < width; c++) {
        float *column = table->features + c, knots[RANK_KNOTS];
        size_t gaps = 0, rows[FEW_GAPS + 1];
        for (size_t r = 0; r < table->count && gaps <= few; r++)
            if (isnan(column[r * width]))
                rows[gaps++] = r;
        if (gaps > few)
            continue;
        ranks_learn(column, table->count, width, knots);
        stand_ins[c] = (knots[RANK_KNOTS / 2 - 1] + knots[RANK_KNOTS / 2]) / 2;
        for (size_t g = 0; g < gaps; g++)
            column[rows[g] * width] = stand_ins[c];
    }
}
