#include "core/models/arima/scale.h"

#include <glib.h>
#include <math.h>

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

ArimaScale scale_choose(const double *values, size_t count, double power)
{
    ArimaScale scale = {0};
    double low = INFINITY, high = -INFINITY;
    for (size_t t = 0; t < count; t++)
        if (!isnan(values[t])) {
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
        out[t] = (bend(scale, values[t]) - scale->centre) / scale->spread;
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
        sum += log(scale->knee) +
               (values[t] > scale->knee ? (1 - scale->power) * log(values[t] / scale->knee) : 0);
    return 2 * (sum + (double)count * log(scale->spread));
}
