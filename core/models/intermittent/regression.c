#include "core/models/intermittent/regression.h"

#include <lapacke.h>
#include <math.h>
#include <string.h>

#include "core/base/simd.h"
#include "core/base/statistics.h"

#define WIDTH REGRESSION_WIDTH
#define MOST_PASSES 20
/* In log likelihood: far less than the data can tell apart. */
#define SETTLED 0.05

typedef struct {
    double loss; /* up to a constant */
    double descent[WIDTH];
    double curvature[WIDTH][WIDTH];
} Slope;

VECTORISED static void measure(const Regression *regression, const double *weights, Slope *slope)
{
    *slope = (Slope){0};
    for (size_t n = 0; n < regression->count; n++) {
        const Observation *row = &regression->observations[n];
        double inputs[WIDTH];
        memcpy(inputs, row->inputs, sizeof inputs);
        double linear = row->offset + row->gain * dot_product(weights, inputs, WIDTH), mean, variance;
        if (regression->link == LINK_LOGIT) {
            double odds = exp(linear);
            mean = odds / (1 + odds);
            variance = mean * (1 - mean);
            slope->loss += row->weight * (log1p(odds) - row->response * linear);
        } else {
            /* A tiny gain comes with a huge weight, which would magnify the rounding of exp. */
            double above_one = expm1(linear);
            mean = variance = 1 + above_one;
            slope->loss += row->weight * (above_one - row->response * linear);
        }
        double pull = row->weight * row->gain * (row->response - mean);
        double bend = row->weight * row->gain * row->gain * variance;
        for (size_t i = 0; i < WIDTH; i++) {
            slope->descent[i] += pull * inputs[i];
#pragma omp simd
            for (size_t j = 0; j < WIDTH; j++)
                slope->curvature[i][j] += bend * inputs[i] * inputs[j];
        }
    }
    for (size_t i = 0; i < WIDTH; i++) {
        double distance = weights[i] - regression->prior[i];
        slope->loss += regression->precision * distance * distance / 2;
        slope->descent[i] -= regression->precision * distance;
        slope->curvature[i][i] += regression->precision;
    }
}

void regression_fit(const Regression *regression, const Work *work, double *weights)
{
    double step[WIDTH] = {0}, least = INFINITY;
    for (size_t pass = 0; pass < MOST_PASSES && work_signal(work) == WORK_GO_ON; pass++) {
        double tried[WIDTH];
        for (size_t i = 0; i < WIDTH; i++)
            tried[i] = weights[i] + step[i];
        Slope slope;
        measure(regression, tried, &slope);
        if (!(slope.loss < least)) {
            for (size_t i = 0; i < WIDTH; i++)
                step[i] /= 3;
            continue;
        }
        least = slope.loss;
        memcpy(weights, tried, sizeof tried);
        memcpy(step, slope.descent, sizeof step);
        if (LAPACKE_dposv(LAPACK_COL_MAJOR, 'L', WIDTH, 1, slope.curvature[0], WIDTH, step, WIDTH) != 0 ||
            dot_product(step, slope.descent, WIDTH) < 2 * SETTLED)
            return;
    }
}
