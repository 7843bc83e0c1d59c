#include "core/series/gaps.h"

#include <math.h>

#include "core/base/statistics.h"

#define SMOOTHING 0.5
#define FADING 0.9

static void fill_forward(double *values, size_t count, size_t season)
{
    double level = values[0], change = 0;
    for (size_t t = 1; t < count; t++) {
        int has_cycle = season > 1 && t >= season;
        if (isnan(values[t])) {
            change *= FADING;
            values[t] = has_cycle ? values[t - season] + change : level;
            continue;
        }
        level += SMOOTHING * (values[t] - level);
        if (has_cycle)
            change += SMOOTHING * (values[t] - values[t - season] - change);
    }
}

size_t gaps_fill(double *values, size_t count, size_t season)
{
    size_t present = count_present(values, count), first = 0;
    if (present == 0 || present == count)
        return present;
    while (isnan(values[first]))
        first++;
    fill_forward(values + first, count - first, season);
    size_t period = season > 1 && first + season <= count ? season : 1;
    for (size_t t = first; t-- > 0;)
        values[t] = values[t + period];
    return present;
}
