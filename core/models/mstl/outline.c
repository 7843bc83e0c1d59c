#include "core/models/mstl/outline.h"

#include "core/base/integers.h"

void outline_draw(const double *cycle, int64_t first, size_t period, double knots[OUTLINE_KNOTS])
{
    size_t start = season_phase(first, period);
    for (size_t k = 0; k < OUTLINE_KNOTS; k++) {
        size_t from = k * period / OUTLINE_KNOTS, to = (k + 1) * period / OUTLINE_KNOTS;
        double sum = 0;
        for (size_t phase = from; phase < to; phase++)
            sum += cycle[phase >= start ? phase - start : phase + period - start];
        knots[k] = sum / (double)(to - from);
    }
}

void outline_add(const double knots[OUTLINE_KNOTS], size_t period, double times, int64_t first, size_t count,
                 double *values)
{
    size_t phase = season_phase(first, period);
    double pace = OUTLINE_KNOTS / (double)period;
    for (size_t t = 0; t < count; t++, phase = phase + 1 == period ? 0 : phase + 1) {
        /* A knot stands in the middle of its part; a whole turn more keeps the place positive. */
        double place = ((double)phase + 0.5) * pace - 0.5 + OUTLINE_KNOTS;
        int before = (int)place;
        double left = knots[before % OUTLINE_KNOTS], right = knots[(before + 1) % OUTLINE_KNOTS];
        values[t] += times * (left + (place - before) * (right - left));
    }
}
