/* The curve of Taylor and Letham (2018): a trend, plus the effects or times one plus the effects. Changes of
 * slope have a Laplace prior, and each wave a normal one whose width is estimated from the data. */
#pragma once

#include "core/models/additive/design.h"

typedef enum { CURVE_ADDITIVE, CURVE_MULTIPLICATIVE, CURVE_EITHER } CurveMode;

/* Only doubles, so that it can lie in a record. */
typedef struct {
    double centre, scale; /* the trend is centre + scale * its columns' sum */
    double is_multiplicative;
    double weights[DESIGN_MAX_COLUMNS];
} Curve;

typedef struct {
    CurveMode mode; /* multiplicative needs a positive trend, and falls back to additive */
    double
        flexibility; /* the prior's mean change of slope, in deviations of the values over the whole span */
} CurveOptions;

/* Fits values[design->span], which may be NaN, and fills residuals[design->span]. */
bool curve_fit(const Design *design, const double *values, CurveOptions options, Curve *curve,
               double *residuals);

/* Fills out[count] for the steps from the index `from`. */
void curve_evaluate(const Design *design, const Curve *curve, int64_t from, size_t count, double *out);
