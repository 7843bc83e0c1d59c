/* Carries a curve's recent residuals forward, so that a forecast starts from the newest value. Their smoothed
 * level stays, and the newest residual's distance from it decays. Residuals may be NaN, but not the last. */
#pragma once

#include <stddef.h>

#define CARRY_LOOKBACK 512

typedef struct {
    double smoothing; /* the weight of each new residual in the level */
    double decay;     /* what is left of the distance after a step */
} Carry;

/* The one with the least squared errors one step ahead. */
Carry carry_fit(const double *residuals, size_t count);
/* How many of the newest residuals matter; from 1 to CARRY_LOOKBACK. */
size_t carry_reach(Carry carry);
/* Adds to mean[steps]. */
void carry_forward(Carry carry, const double *residuals, size_t count, size_t steps, double *mean);
