/* Round ticks for a chart's axes, with their labels. Pure. */
#pragma once

#include "core/series/timeline.h"

#define AXIS_MAX_TICKS 24
#define AXIS_LABEL_SIZE 32

typedef struct {
    double low, high; /* low < high */
    size_t count;
    double ticks[AXIS_MAX_TICKS];
    char labels[AXIS_MAX_TICKS][AXIS_LABEL_SIZE];
} ValueAxis;

/* Takes in the finite values `least` to `most`, in about `parts` parts, which is at most 10. */
void value_axis_make(ValueAxis *axis, double least, double most, int parts);

typedef struct {
    int64_t time;
    char label[AXIS_LABEL_SIZE];
    char context[AXIS_LABEL_SIZE]; /* the date or the year; empty where it is that of the tick before */
} TimeTick;

/* Ticks on the local calendar from `first` to `last`, which is later, in at most `parts` parts. Returns how
 * many. */
size_t time_axis_make(TimeTick ticks[AXIS_MAX_TICKS], const Timeline *timeline, int64_t first, int64_t last,
                      int parts);
