#include "core/models/ets/frame.h"

#define MOST_TRIMMED 8
#define FEWEST_TO_TRIM 12
/* How far beyond the other values a spike lies, in their ranges. */
#define SPIKE_RANGES 5
#define LEAST_RELATIVE_RANGE 1e-3

/* Keeps the largest values so far in top[0..last], descending. */
static void keep_largest(double *top, size_t last, double value)
{
    if (!(value > top[last]))
        return;
    size_t k = last;
    for (; k > 0 && value > top[k - 1]; k--)
        top[k] = top[k - 1];
    top[k] = value;
}

Frame frame_choose(Stretch series, bool keep_ratios)
{
    size_t present = values_present(series);
    size_t trimmed = present < FEWEST_TO_TRIM ? 0 : MIN(1 + present / 100, MOST_TRIMMED);
    double highest[MOST_TRIMMED + 1], lowest[MOST_TRIMMED + 1];
    for (size_t k = 0; k <= MOST_TRIMMED; k++)
        highest[k] = lowest[k] = -INFINITY;
    for (size_t t = 0; t < series.count; t++) {
        keep_largest(highest, trimmed, series.values[t]);
        keep_largest(lowest, trimmed, -series.values[t]);
    }
    double high = highest[trimmed], low = -lowest[trimmed], range = high - low, middle = low + range / 2;
    Frame frame = {middle, range > 0 ? range : 1, low - SPIKE_RANGES * range, high + SPIKE_RANGES * range};
    if (keep_ratios && lowest[0] < 0 && range > LEAST_RELATIVE_RANGE * middle) {
        frame.offset = 0;
        frame.scale = middle;
    }
    return frame;
}

static bool is_outside(const Frame *frame, double value)
{
    return value < frame->low || value > frame->high;
}

/* Whether the nearest present value in that direction is outside too, as after a shift in level. */
static bool has_company(const Frame *frame, Stretch series, size_t t, ptrdiff_t direction)
{
    for (t += (size_t)direction; t < series.count; t += (size_t)direction)
        if (!isnan(series.values[t]))
            return is_outside(frame, series.values[t]);
    return false;
}

double *frame_apply(const Frame *frame, Stretch series)
{
    double *framed = g_new(double, series.count), shrink = 1 / frame->scale;
    for (size_t t = 0; t < series.count; t++) {
        bool is_spike = is_outside(frame, series.values[t]) && series.count > 1 &&
                        !has_company(frame, series, t, -1) && !has_company(frame, series, t, 1);
        framed[t] = is_spike ? NAN : (series.values[t] - frame->offset) * shrink;
    }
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
