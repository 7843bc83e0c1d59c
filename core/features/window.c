#include "core/features/window.h"

#include <math.h>
#include <string.h>

#include "core/base/simd.h"

/* All in a series' standard units. One spike, in the fitted steps or after them, must spoil neither the rest
 * of its series nor the other series. */
#define FAINT 0.03          /* a window's deviation below this says that its series' scale is inflated */
#define WILD 10             /* a window further than this from its series' centre is unlike any in training */
#define MOST_SURPRISE 20    /* the furthest that a value to learn from lies from its frame's centre */
#define MOST_LOSS_UNITS 3   /* errors after a wilder window count as if it had this deviation */
#define MOST_STANDARD 1e100 /* keeps squares finite */
#define ROUNDING 1e-12      /* relative to a window's mean */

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

/* `own` is the window's mean and deviation. */
static Frame choose_frame(Window window, Frame own, bool is_target)
{
    bool flat = own.scale <= ROUNDING * fmax(fabs(own.centre), ROUNDING);
    bool misfits = hypot(own.centre, own.scale) > WILD || (is_target && !flat && own.scale < FAINT);
    if (!window.normalised && !misfits)
        return (Frame){0, 1};
    return (Frame){own.centre, flat ? FAINT : own.scale};
}

VECTORISED static Frame standardise(Window window, const Track *track, bool is_target,
                                    double *restrict values, float *restrict out)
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
#pragma omp simd reduction(+ : squares)
    for (size_t i = 0; i < window.lookback; i++)
        squares += (values[i] - mean) * (values[i] - mean);
    Frame frame = choose_frame(window, (Frame){mean, sqrt(squares / (double)window.lookback)}, is_target);
    inverse = 1 / frame.scale;
    for (size_t i = 0; i < window.lookback; i++)
        out[i] = (float)((values[i] - frame.centre) * inverse);
    return (Frame){centre + track->scale * frame.centre, track->scale * frame.scale};
}

Frame window_of_values(Window window, const Panel *panel, const Track *track, double *values, float *out)
{
    Frame frame =
        track ? standardise(window, track, panel_is_target(panel, track), values, out) : (Frame){NAN, 1};
    if (isnan(frame.centre))
        memset(out, 0, window.lookback * sizeof *out);
    return frame;
}

Frame window_history(Window window, const Panel *panel, const Origin *origin, size_t channel, double *scratch,
                     float *out)
{
    const Track *track = panel_track(panel, origin->track->item, channel);
    if (track)
        origin_history(panel, origin, channel, window.lookback, scratch);
    return window_of_values(window, panel, track, scratch, out);
}

VECTORISED void window_future(Window window, const Track *track, int64_t index, Span allowed, Frame frame,
                              float *values, float *weights)
{
    memset(values, 0, window.horizon * sizeof *values);
    memset(weights, 0, window.horizon * sizeof *weights);
    if (isnan(frame.centre))
        return;
    int64_t first = MAX(index + 1, MAX(allowed.first, track->first));
    int64_t end = MIN(index + 1 + (int64_t)window.horizon, MIN(allowed.end, track_end(track)));
    double units = fmin(frame.scale / track->scale, MOST_LOSS_UNITS), inverse = 1 / frame.scale;
    double most = MOST_SURPRISE / fmax(fmin(units, 1), ROUNDING);
    for (int64_t step = first; step < end; step++) {
        double value = (track->values[step - track->first] - frame.centre) * inverse;
        values[step - index - 1] = isnan(value) ? 0 : (float)limit(value, most);
        weights[step - index - 1] = isnan(value) ? 0 : (float)(units * units);
    }
}
