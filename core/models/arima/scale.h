/* The scale on which a series is modelled: raised to a Box-Cox power, and standardised. */
#pragma once

#include <stddef.h>

typedef struct {
    double power; /* 1, 0.5, or 0 for the logarithm */
    double knee;  /* below this the power goes on as a straight line, so any value has an image */
    double centre, spread;
} ArimaScale;

/* Values may be NaN. The power becomes 1 unless all are positive. */
ArimaScale scale_choose(const double *values, size_t count, double power);
void scale_apply(const ArimaScale *scale, const double *values, size_t count, double *out);
double scale_invert(const ArimaScale *scale, double scaled);
/* What to add to the deviance of the scaled values to get that of the values. */
double scale_deviance(const ArimaScale *scale, const double *values, size_t count);
