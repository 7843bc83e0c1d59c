#include "core/models/tactis/attentional_kalman.h"

#include <math.h>

#include "core/base/simd.h"

#define INLINE static inline __attribute__((always_inline))

static const double identity[KALMAN_STATES][KALMAN_STATES] = {{[0] = 1}, {[1] = 1}, {[2] = 1}, {[3] = 1},
                                                              {[4] = 1}, {[5] = 1}, {[6] = 1}, {[7] = 1}};

INLINE double dot(const double *a, const double *b)
{
    double sum = 0;
#pragma omp simd reduction(+ : sum)
    for (size_t k = 0; k < KALMAN_STATES; k++)
        sum += a[k] * b[k];
    return sum;
}

INLINE void add_scaled(double *restrict to, const double *restrict from, double factor)
{
#pragma omp simd
    for (size_t k = 0; k < KALMAN_STATES; k++)
        to[k] += factor * from[k];
}

/* The state that step number `n` of the order follows, or NULL. */
INLINE const KalmanState *state_before(const Kalman *filter, size_t n)
{
    return filter->steps[filter->order[n]].opens ? NULL : &filter->steps[filter->order[n - 1]].after;
}

INLINE void predict(KalmanState *restrict state, const KalmanState *restrict before, const double *decay)
{
    for (size_t k = 0; k < KALMAN_STATES; k++)
#pragma omp simd
        for (size_t l = 0; l < KALMAN_STATES; l++)
            state->covariance[k][l] =
                identity[k][l] +
                (before ? decay[k] * decay[l] * (before->covariance[k][l] - identity[k][l]) : 0);
    for (size_t c = 0; c < KALMAN_CHANNELS; c++)
#pragma omp simd
        for (size_t k = 0; k < KALMAN_STATES; k++)
            state->mean[c][k] = before ? decay[k] * before->mean[c][k] : 0;
}

VECTORISED void kalman_whiten(const Kalman *filter)
{
    for (size_t n = 0; n < filter->count; n++) {
        KalmanStep *step = &filter->steps[filter->order[n]];
        KalmanState *state = &step->after;
        const double *loading = step->input.loading;
        predict(state, state_before(filter, n), step->input.decay);
        double reach[KALMAN_STATES] = {0};
        for (size_t k = 0; k < KALMAN_STATES; k++)
            add_scaled(reach, state->covariance[k], loading[k]);
        step->scale = filter->unit ? sqrt(1 + dot(loading, loading)) : 1;
        step->sharpness = 1 / sqrt(1 + dot(loading, reach));
        step->cost = -log(step->scale * step->sharpness);
        for (size_t k = 0; k < KALMAN_STATES; k++)
            step->gain[k] = reach[k] * step->sharpness;
        for (size_t k = 0; k < KALMAN_STATES; k++)
            add_scaled(state->covariance[k], step->gain, -step->gain[k]);
        for (size_t c = 0; c < KALMAN_CHANNELS; c++) {
            step->white[c] =
                (step->input.values[c] * step->scale - dot(loading, state->mean[c])) * step->sharpness;
            add_scaled(state->mean[c], step->gain, step->white[c]);
        }
    }
}

/* Takes `pull`, the gradient of the state, from after the step to the prediction. Its covariance is kept
 * symmetric. */
INLINE void update_backward(KalmanStep *step, const KalmanState *predicted, KalmanState *pull, bool unit)
{
    const double *loading = step->input.loading, sharpness = step->sharpness;
    double gain_pull[KALMAN_STATES] = {0}, reach_pull[KALMAN_STATES] = {0};
    double log_sharpness_pull = -step->cost_gradient, log_scale_pull = -step->cost_gradient;
    for (size_t k = 0; k < KALMAN_STATES; k++)
        add_scaled(gain_pull, pull->covariance[k], -2 * step->gain[k]);
    for (size_t c = 0; c < KALMAN_CHANNELS; c++) {
        double white_pull = step->white_gradient[c] + dot(pull->mean[c], step->gain);
        add_scaled(gain_pull, pull->mean[c], step->white[c]);
        add_scaled(pull->mean[c], loading, -white_pull * sharpness);
        add_scaled(step->gradient.loading, predicted->mean[c], -white_pull * sharpness);
        step->gradient.values[c] = white_pull * sharpness * step->scale;
        log_sharpness_pull += white_pull * step->white[c];
        log_scale_pull += step->gradient.values[c] * step->input.values[c];
    }
    double variance_pull = -(log_sharpness_pull + dot(gain_pull, step->gain)) * sharpness * sharpness / 2;
    add_scaled(reach_pull, gain_pull, sharpness);
    add_scaled(reach_pull, loading, variance_pull);
    add_scaled(step->gradient.loading, step->gain, variance_pull / sharpness);
    if (unit)
        add_scaled(step->gradient.loading, loading, log_scale_pull / (step->scale * step->scale));
    for (size_t k = 0; k < KALMAN_STATES; k++) {
        add_scaled(step->gradient.loading, predicted->covariance[k], reach_pull[k]);
        add_scaled(pull->covariance[k], loading, reach_pull[k] / 2);
        add_scaled(pull->covariance[k], reach_pull, loading[k] / 2);
    }
}

INLINE void predict_backward(KalmanStep *restrict step, const KalmanState *restrict before,
                             KalmanState *restrict pull)
{
    const double *decay = step->input.decay;
    for (size_t k = 0; k < KALMAN_STATES; k++)
#pragma omp simd
        for (size_t l = 0; l < KALMAN_STATES; l++) {
            step->gradient.decay[l] +=
                2 * pull->covariance[k][l] * decay[k] * (before->covariance[k][l] - identity[k][l]);
            pull->covariance[k][l] *= decay[k] * decay[l];
        }
    for (size_t c = 0; c < KALMAN_CHANNELS; c++)
#pragma omp simd
        for (size_t k = 0; k < KALMAN_STATES; k++) {
            step->gradient.decay[k] += pull->mean[c][k] * before->mean[c][k];
            pull->mean[c][k] *= decay[k];
        }
}

VECTORISED void kalman_backward(const Kalman *filter)
{
    KalmanState pull = {0}, predicted;
    for (size_t n = filter->count; n-- > 0;) {
        KalmanStep *step = &filter->steps[filter->order[n]];
        const KalmanState *before = state_before(filter, n);
        predict(&predicted, before, step->input.decay);
        step->gradient = (KalmanInput){0};
        update_backward(step, &predicted, &pull, filter->unit);
        if (before)
            predict_backward(step, before, &pull);
        else
            pull = (KalmanState){0};
    }
}

VECTORISED void kalman_colour(const Kalman *filter, float *values)
{
    double mean[KALMAN_STATES][KALMAN_PATHS] = {0};
    for (size_t n = 0; n < filter->count; n++) {
        const KalmanStep *step = &filter->steps[filter->order[n]];
        float *row = values + (size_t)filter->order[n] * KALMAN_PATHS;
        double expected[KALMAN_PATHS] = {0}, spread = 1 / step->sharpness, shrink = 1 / step->scale;
        for (size_t k = 0; k < KALMAN_STATES; k++) {
            double decay = step->opens ? 0 : step->input.decay[k];
#pragma omp simd
            for (size_t p = 0; p < KALMAN_PATHS; p++) {
                expected[p] += step->input.loading[k] * decay * mean[k][p];
                mean[k][p] = decay * mean[k][p] + step->gain[k] * row[p];
            }
        }
#pragma omp simd
        for (size_t p = 0; p < KALMAN_PATHS; p++)
            row[p] = (float)((expected[p] + row[p] * spread) * shrink);
    }
}
