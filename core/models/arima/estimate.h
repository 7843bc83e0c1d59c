/* The likelihood of an ARIMA of given orders, and the coefficients that maximise it. */
#pragma once

#include <glib.h>

#include "core/models/arima/filter.h"

/* A series as its filter wants it, with room to work in. Used by one thread. */
typedef struct {
    FilterType type;
    double *values, *ramp; /* [count]; `ramp` is the regressor of the form's constant */
    size_t count;
    Lanes *work;
} ArimaSample;

/* From undifferenced values, for forms with these differences. The type is exact or gapped. */
ArimaSample arima_sample(const ArimaForm *form, const double *values, size_t count);
void arima_sample_clear(ArimaSample *sample);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(ArimaSample, arima_sample_clear)

typedef struct {
    double deviance; /* -2 log likelihood, at the best variance; infinite if it cannot be computed */
    size_t count;    /* of innovations */
} Likelihood;

Likelihood arima_likelihood(const ArimaSample *sample, const ArimaForm *form);
/* Improves the form's coefficients until a step would gain less deviance than `tolerance`. */
Likelihood arima_estimate(const ArimaSample *sample, ArimaForm *form, double tolerance);
