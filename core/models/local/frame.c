#include "core/models/local/frame.h"

#define LEAST_RELATIVE_RANGE 1e-3

LocalFrame frame_choose(Stretch series, bool keep_ratios)
{
    double low = INFINITY, high = -INFINITY;
    for (size_t t = 0; t < series.count; t++) {
        low = series.values[t] < low ? series.values[t] : low;
        high = series.values[t] > high ? series.values[t] : high;
    }
    double range = high - low, middle = low + range / 2;
    if (keep_ratios && low > 0 && range > LEAST_RELATIVE_RANGE * middle)
        return (LocalFrame){0, middle};
    return (LocalFrame){middle, range > 0 ? range : 1};
}

double *frame_apply(const LocalFrame *frame, Stretch series)
{
    double *framed = g_new(double, series.count), shrink = 1 / frame->scale;
    for (size_t t = 0; t < series.count; t++)
        framed[t] = (series.values[t] - frame->offset) * shrink;
    return framed;
}

void frame_undo(const LocalFrame *frame, double *values, size_t count)
{
    for (size_t t = 0; t < count; t++)
        values[t] = frame->offset + frame->scale * values[t];
}
