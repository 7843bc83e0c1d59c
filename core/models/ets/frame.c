#include "core/models/ets/frame.h"

#define LEAST_RELATIVE_RANGE 1e-3

Frame frame_choose(Stretch series, bool keep_ratios)
{
    double low = INFINITY, high = -INFINITY;
    for (size_t t = 0; t < series.count; t++) {
        low = series.values[t] < low ? series.values[t] : low;
        high = series.values[t] > high ? series.values[t] : high;
    }
    double range = high - low, middle = low + range / 2;
    if (keep_ratios && low > 0 && range > LEAST_RELATIVE_RANGE * middle)
        return (Frame){0, middle};
    return (Frame){middle, range > 0 ? range : 1};
}

double *frame_apply(const Frame *frame, Stretch series)
{
    double *framed = g_new(double, series.count), shrink = 1 / frame->scale;
    for (size_t t = 0; t < series.count; t++)
        framed[t] = (series.values[t] - frame->offset) * shrink;
    return framed;
}

void frame_undo(const Frame *frame, double *values, size_t count)
{
    for (size_t t = 0; t < count; t++)
        values[t] = frame->offset + frame->scale * values[t];
}

bool values_are_positive(Stretch series)
{
    for (size_t t = 0; t < series.count; t++)
        if (series.values[t] <= 0)
            return false;
    return true;
}

size_t values_present(Stretch series)
{
    size_t present = 0;
    for (size_t t = 0; t < series.count; t++)
        present += !isnan(series.values[t]);
    return present;
}
