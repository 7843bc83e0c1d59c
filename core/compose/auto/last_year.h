/* What all items of a field did together, by date. Pooled so, one earlier year is enough to show how the
 * weeks ahead differ from those just past. Private to core/compose. */
#pragma once

#include "core/models/model.h"

/* A zeroed one tells nothing. */
typedef struct {
    size_t year; /* in steps, and whole seasons */
    size_t fields, length;
    int64_t first;
    float *course; /* [fields][length] in each series' mean changes; NaN where too few items have values */
} LastYear;

/* From the steps before the splits. Stays zeroed unless there are many items, on a daily or coarser grid. */
bool last_year_learn(LastYear *last_year, const FitTask *task, GError **error);
/* Fills out[horizon] with how far the steps a year before those after the origin lay above the `recent` steps
 * up to there; 0 where that is not known. */
void last_year_rise(const LastYear *last_year, const Origin *origin, size_t recent, size_t horizon,
                    double *out);
void last_year_transfer(Archive *archive, LastYear *last_year);
void last_year_clear(LastYear *last_year);
