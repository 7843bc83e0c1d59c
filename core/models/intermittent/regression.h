/* Logistic and log-linear regression with a normal prior on the weights, by Newton's method. */
#pragma once

#include <stddef.h>

#include "core/base/work.h"

#define REGRESSION_WIDTH 32

typedef enum { LINK_LOGIT, LINK_LOG } LinkFunction;

/* The response's mean is the inverse link of offset + gain * (weights . inputs). */
typedef struct {
    const double *inputs; /* [REGRESSION_WIDTH] */
    double offset, gain;
    double response;
    double weight; /* of its log likelihood: binomial for LINK_LOGIT, Poisson for LINK_LOG */
} Observation;

typedef struct {
    LinkFunction link;
    const Observation *observations;
    size_t count;
    const double *prior; /* [REGRESSION_WIDTH] */
    double precision;    /* of the prior, for each weight */
} Regression;

/* Improves weights[REGRESSION_WIDTH] until they settle or the work is signalled. */
void regression_fit(const Regression *regression, const Work *work, double *weights);
