/* Regression with ARIMA errors. */
#pragma once

#include "core/models/arima/form.h"

/* Fills coefficients[width] by generalised least squares of values[count], which may be NaN, on
 * columns[width][count], with errors of the given form. Its constant, if any, is fitted alongside. */
void arima_regress(ArimaForm *form, const double *values, size_t count, const double *columns, size_t width,
                   double *coefficients);
