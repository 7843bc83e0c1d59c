/* The scale on which a series is modelled: without wild spikes, raised to a Box-Cox power, and standardised.
 */
#pragma once

#include <stddef.h>

typedef struct {
    double low_fence, high_fence; /* a lone value beyond these counts as missing */
    double power;                 /* 1, 0.5, or 0 for the logarithm */
    double knee; /* below this the power goes on as a straight line, so any value has an image */
    double centre, spread;
} ArimaScale;

/* Values may be NaN. The power becomes 1 unless all are positive. Spikes that recur after `period` steps are
 * not wild. */
ArimaScale scale_choose(const double *values, size_t count, size_t period, double power);
void scale_apply(const ArimaScale *scale, const double *values, size_t count, double *out);
double scale_invert(const ArimaScale *scale, double scaled);
/* What to add to the deviance of the scaled values to get that of the values. */
double scale_deviance(const ArimaScale *scale, const double *values, size_t count);
