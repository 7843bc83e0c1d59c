/* The multi-level discrete wavelet transform of one row of floats, as PyWavelets' wavedec and waverec give it
 * in their "symmetric" mode. Nothing here allocates, and all of it is safe on any thread. */
#pragma once

#include <stddef.h>

#define WAVELET_MOST_ORDER 6
#define WAVELET_MOST_LEVELS 10

/* Where the bands of a row of `length` values lie among its coefficients. Band 0 is the smooth one; the
 * details follow from the coarsest to the finest. With no levels, band 0 is the row itself. */
typedef struct {
    size_t order; /* of the Daubechies wavelet, whose filters have twice as many taps; 1 is Haar */
    size_t levels, length;
    size_t sizes[WAVELET_MOST_LEVELS + 1], offsets[WAVELET_MOST_LEVELS + 1]; /* [levels + 1] */
    size_t total;                                                            /* coefficients in all bands */
    size_t scratch; /* floats that the functions below overwrite */
} Wavelet;

/* For an order from 1, and a length from 1. */
Wavelet wavelet_plan(size_t order, size_t levels, size_t length);

/* From row[length] to coefficients[total]. */
void wavelet_forward(const Wavelet *wavelet, const float *row, float *coefficients, float *scratch);
/* From coefficients[total] to row[length]. */
void wavelet_inverse(const Wavelet *wavelet, const float *coefficients, float *row, float *scratch);
/* The transpose of wavelet_inverse: from the gradient of its row to that of its coefficients, which it
 * overwrites. */
void wavelet_inverse_adjoint(const Wavelet *wavelet, const float *row, float *coefficients, float *scratch);
