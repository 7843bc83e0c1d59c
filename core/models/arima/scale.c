#include "core/models/arima/scale.h"

#include <glib.h>
#include <math.h>
#include <stdbool.h>

#include "core/base/statistics.h"

#define FENCE_SAMPLE 101
/* In widths of the range that holds nine values in ten. */
#define FENCE_DISTANCE 10

static bool is_outside(const ArimaScale *scale, double value)
{
    return value < scale->low_fence || value > scale->high_fence;
}

/* The newest value may be the start of a new level, and the oldest must stay present. */
static bool is_spike(const ArimaScale *scale, const double *values, size_t count, size_t t)
{
    return is_outside(scale, values[t]) && t > 0 && t + 1 < count && !is_outside(scale, values[t - 1]) &&
           !is_outside(scale, values[t + 1]);
}

static void set_fences(ArimaScale *scale, const double *values, size_t count, size_t period)
{
    double sample[FENCE_SAMPLE];
    size_t size = 0, taken = MIN(count, FENCE_SAMPLE);
    for (size_t k = 0; k < taken; k++) {
        sample[size] = values[k * count / taken];
        size += !isnan(sample[size]);
    }
    sort_doubles(sample, size);
    double low = sorted_quantile(sample, size, 0.05), high = sorted_quantile(sample, size, 0.95);
    scale->low_fence = low - FENCE_DISTANCE * (high - low);
    scale->high_fence = high + FENCE_DISTANCE * (high - low);
    bool are_usual = !(high > low);
    for (size_t t = period; t < count && period > 1; t++)
        are_usual |= is_outside(scale, values[t]) && is_outside(scale, values[t - period]);
    if (are_usual) {
        scale->low_fence = -INFINITY;
        scale->high_fence = INFINITY;
    }
}

/* Both powers have the value 0 and the slope 1 at the knee. */
static double bend(const ArimaScale *scale, double value)
{
    if (scale->power == 1)
        return value;
    double ratio = value / scale->knee;
    if (ratio <= 1)
        return ratio - 1;
    return scale->power == 0 ? log(ratio) : 2 * (sqrt(ratio) - 1);
}

ArimaScale scale_choose(const double *values, size_t count, size_t period, double power)
{
    ArimaScale scale = {0};
    set_fences(&scale, values, count, period);
    double low = INFINITY, high = -INFINITY;
    for (size_t t = 0; t < count; t++)
        if (!isnan(values[t]) && !is_spike(&scale, values, count, t)) {
            low = MIN(low, values[t]);
            high = MAX(high, values[t]);
        }
    scale.power = low > 0 ? power : 1;
    scale.knee = low / 2;
    scale.centre = bend(&scale, values[count - 1]);
    scale.spread = bend(&scale, high) - bend(&scale, low);
    if (!(scale.spread > 0))
        scale.spread = 1;
    return scale;
}

void scale_apply(const ArimaScale *scale, const double *values, size_t count, double *out)
{
    for (size_t t = 0; t < count; t++)
        out[t] = is_spike(scale, values, count, t) ? NAN
                                                   : (bend(scale, values[t]) - scale->centre) / scale->spread;
}

double scale_invert(const ArimaScale *scale, double scaled)
{
    double bent = scaled * scale->spread + scale->centre;
    if (scale->power == 1)
        return bent;
    if (bent <= 0)
        return scale->knee * (1 + bent);
    return scale->knee * (scale->power == 0 ? exp(bent) : (1 + bent / 2) * (1 + bent / 2));
}

double scale_deviance(const ArimaScale *scale, const double *values, size_t count)
{
    double sum = 0;
    for (size_t t = 0; t < count && scale->power != 1; t++)
        sum += log(scale->knee) + (values[t] > scale->knee && !is_spike(scale, values, count, t)
                                       ? (1 - scale->power) * log(values[t] / scale->knee)
                                       : 0);
    return 2 * (sum + (double)count * log(scale->spread));
}
