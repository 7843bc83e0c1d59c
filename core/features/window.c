#include "core/features/window.h"

#include <math.h>
#include <string.h>

#include "core/base/simd.h"

/* Added to a window's variance, in its series' standard units, so that a flat window still has a scale. */
#define LEAST_VARIANCE 1e-3
/* Bounds that keep a wild value, squared and summed, inside a double and a float. */
#define MOST_STANDARD 1e100
#define MOST_FLOAT 1e4

static inline double limit(double value, double most)
{
    value = value > most ? most : value;
    return value < -most ? -most : value;
}

/* Returns the mean of the values present, or NaN if there are none. */
static double fill_gaps(double *values, size_t count)
{
    size_t present = 0, first = 0, last = 0;
    double sum = 0;
    for (size_t i = 0; i < count; i++) {
        if (isnan(values[i]))
            continue;
        if (present++ == 0)
            first = last = i;
        for (size_t k = last + 1; k < i; k++)
            values[k] = values[last] + (values[i] - values[last]) * (double)(k - last) / (double)(i - last);
        last = i;
        sum += values[i];
    }
    if (present == 0)
        return NAN;
    for (size_t i = last + 1; i < count; i++)
        values[i] = values[last];
    for (size_t i = 0; i < first; i++)
        values[i] = sum / (double)present;
    return sum / (double)present;
}

VECTORISED static Frame standardise(Window window, const Track *track, double *restrict values,
                                    float *restrict out)
{
    double centre = track->centre, inverse = 1 / track->scale, sum = 0, squares = 0;
#pragma omp simd reduction(+ : sum)
    for (size_t i = 0; i < window.lookback; i++) {
        values[i] = limit((values[i] - centre) * inverse, MOST_STANDARD);
        sum += values[i];
    }
    double mean = isnan(sum) ? fill_gaps(values, window.lookback) : sum / (double)window.lookback;
    if (isnan(mean))
        return (Frame){NAN, 1};
    Frame frame = {0, 1};
    if (window.normalised) {
#pragma omp simd reduction(+ : squares)
        for (size_t i = 0; i < window.lookback; i++)
            squares += (values[i] - mean) * (values[i] - mean);
        frame = (Frame){mean, sqrt(squares / (double)window.lookback + LEAST_VARIANCE)};
    }
    inverse = 1 / frame.scale;
    for (size_t i = 0; i < window.lookback; i++)
        out[i] = (float)limit((values[i] - frame.centre) * inverse, MOST_FLOAT);
    return (Frame){centre + track->scale * frame.centre, track->scale * frame.scale};
}

Frame window_history(Window window, const Panel *panel, const Origin *origin, size_t channel, double *scratch,
                     float *out)
{
    const Track *track = panel_track(panel, origin->track->item, channel);
    Frame frame = {NAN, 1};
    if (track) {
        origin_history(panel, origin, channel, window.lookback, scratch);
        frame = standardise(window, track, scratch, out);
    }
    if (isnan(frame.centre))
        memset(out, 0, window.lookback * sizeof *out);
    return frame;
}

void window_future(Window window, const Track *track, int64_t index, Span allowed, Frame frame, float *values,
                   float *weights)
{
    memset(values, 0, window.horizon * sizeof *values);
    memset(weights, 0, window.horizon * sizeof *weights);
    if (isnan(frame.centre))
        return;
    int64_t first = MAX(index + 1, MAX(allowed.first, track->first));
    int64_t end = MIN(index + 1 + (int64_t)window.horizon, MIN(allowed.end, track_end(track)));
    double units = limit(frame.scale / track->scale, MOST_FLOAT), inverse = 1 / frame.scale;
    for (int64_t step = first; step < end; step++) {
        double value = (track->values[step - track->first] - frame.centre) * inverse;
        if (!isnan(value)) {
            values[step - index - 1] = (float)limit(value, MOST_FLOAT);
            weights[step - index - 1] = (float)(units * units);
        }
    }
}
