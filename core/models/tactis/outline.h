/* The seen points of one series around a span, parted into seasonal profiles and a rest, with the sizes that
 * put them on a common scale. Positions are in steps from the span's start. */
#pragma once

#include "core/models/tactis/window.h"

typedef struct {
    double mean, deviation;
} Moments;

typedef struct {
    const WindowDesign *design;
    size_t count;
    int64_t *places;       /* [count] ascending */
    double *positions;     /* [count] */
    double *values, *rest; /* [count] less `level`; `rest` also less the profiles */
    double *profiles[WINDOW_MOST_SEASONS], phases[WINDOW_MOST_SEASONS]; /* a profile's phase at position 0 */
    double *scratch;
    int64_t start;
    double per_step, level;

    size_t near_from, near_to; /* the points as close to the span as the context reaches */
    Moments near_values;
    double near_deviation; /* of the rest */
    /* The level may have moved for good across a gap longer than any in training. `split` is the point after
     * the longest such gap among the near points, or 0. These are the rest's means before it and from it on.
     */
    size_t split;
    double near_means[2], far_means[2];
    double near_slope, far_slope; /* of the rest, per step */
    double near_unit, far_unit;   /* the rest's mean change over a step; positive */
} Outline;

/* How many doubles an outline needs, for a span that holds at most this many seen points. */
size_t outline_room(const WindowDesign *design, size_t span_tokens);
/* Uses `room`. No size falls below `least`, which must be positive. False if too little is seen. */
bool outline_around(Outline *outline, const WindowDesign *design, const Panel *panel, const Slot *slot,
                    Span span, size_t span_tokens, double least, double *room);

static inline double outline_position(const Outline *outline, int64_t place)
{
    return (double)(place - outline->start) / outline->per_step;
}

/* The sum of the profiles. */
double outline_season(const Outline *outline, double position);
/* The rest's mean change per step between two points; 0 if they are the same. */
double outline_slope(const Outline *outline, size_t from, size_t to);
