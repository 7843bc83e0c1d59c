/* Brings a series to a size near 1. */
#pragma once

#include "core/models/local/local.h"

typedef struct {
    double offset, scale; /* value = offset + scale * framed value */
} Frame;

/* With `keep_ratios`, a positive series has no offset, unless it varies so little that ratios and differences
 * are the same thing. */
Frame frame_choose(Stretch series, bool keep_ratios);
/* The framed values, for g_free. */
double *frame_apply(const Frame *frame, Stretch series);
void frame_undo(const Frame *frame, double *values, size_t count);

/* NaNs do not count. */
bool values_are_positive(Stretch series);
size_t values_present(Stretch series);

static inline Stretch stretch_with(Stretch series, const double *values)
{
    series.values = values;
    return series;
}

/* The place of the first value in a cycle of `period` steps. */
static inline size_t stretch_phase(Stretch series, size_t period)
{
    if (period < 2)
        return 0;
    int64_t phase = series.first % (int64_t)period;
    return (size_t)(phase < 0 ? phase + (int64_t)period : phase);
}

/* A count kept in a record, which may come from a damaged file. */
static inline size_t stored_count(double stored, size_t most)
{
    return stored >= 0 && stored <= (double)most ? (size_t)stored : 0;
}
