/* Sines and cosines as regressors, for the seasons that the seasonal lags do not cover. */
#pragma once

#include "core/models/local/local.h"

#define FOURIER_MAX_WAVES 32

typedef struct {
    size_t count;
    struct {
        uint32_t period, harmonic;
    } waves[FOURIER_MAX_WAVES];
    double coefficients[2 * FOURIER_MAX_WAVES]; /* of each wave's cosine and sine */
} Fourier;

/* The harmonics of the settings' seasons that recur from cycle to cycle in a series without gaps, except
 * those that repeat every `covered` steps. Their coefficients are 0. */
Fourier fourier_choose(const LocalSettings *settings, Stretch series, size_t covered);
/* columns[2 * fourier->count][count], from the grid index `first` on. */
void fourier_columns(const Fourier *fourier, int64_t first, size_t count, double *columns);
/* Adds `sign` times the fitted waves to values[count]. */
void fourier_add(const Fourier *fourier, double sign, int64_t first, size_t count, double *values);
