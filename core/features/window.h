/* A channel's recent history and its future, in the units that a network works in. */
#pragma once

#include "core/series/panel.h"

/* A value of the series is centre + scale * (the network's number). */
typedef struct {
    double centre, scale;
} Frame;

typedef struct {
    size_t lookback, horizon;
    /* Each window has its own frame. Otherwise only those do that their series' frame fits very badly. */
    bool normalised;
} Window;

/* Fills out[lookback] with a channel of the origin's item. Gaps are bridged by straight lines, the newest
 * value is held up to the origin, and the mean stands before the oldest. If the window has no value, `out` is
 * zeros and the frame's centre is NaN. Overwrites scratch[lookback]. */
Frame window_history(Window window, const Panel *panel, const Origin *origin, size_t channel, double *scratch,
                     float *out);
/* The same for values[lookback] that the caller took from a track, which may be NULL. Overwrites them. */
Frame window_of_values(Window window, const Panel *panel, const Track *track, double *values, float *out);

/* The steps from `first` up to, but not including, `end`. */
typedef struct {
    int64_t first, end;
} Span;

/* Fills values[horizon] with what follows the step `index`, and weights[horizon] with what turns their
 * squared errors into the series' own standard units: 0 for a step that is missing or outside `allowed`, and
 * for all if the frame's centre is NaN. Wild values and weights are clipped. */
void window_future(Window window, const Track *track, int64_t index, Span allowed, Frame frame, float *values,
                   float *weights);
