/* A Kalman filter that whitens a chain of values, with its gradient and its inverse. Each step's value is
 * loading . x + noise, where the noise and each part of the state x are standard normal, and part k keeps
 * decay[k] of itself from one step to the next. Several channels of values pass through the same filter. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum { KALMAN_STATES = 8, KALMAN_CHANNELS = 4, KALMAN_PATHS = 16 };

typedef struct {
    double covariance[KALMAN_STATES][KALMAN_STATES], mean[KALMAN_CHANNELS][KALMAN_STATES];
} KalmanState;

typedef struct {
    double loading[KALMAN_STATES], decay[KALMAN_STATES], values[KALMAN_CHANNELS];
} KalmanInput;

typedef struct {
    bool opens; /* a new chain */
    KalmanInput input;
    /* From kalman_whiten: */
    double white[KALMAN_CHANNELS];
    double cost; /* -ln of the slope of `white` in the value */
    double scale, sharpness, gain[KALMAN_STATES];
    KalmanState after;
    /* For kalman_backward, and from it: */
    double white_gradient[KALMAN_CHANNELS], cost_gradient;
    KalmanInput gradient;
} KalmanStep;

typedef struct {
    KalmanStep *steps;
    uint32_t *order; /* [count] of the steps, chain by chain */
    size_t count;
    bool unit; /* the values come scaled to a variance of 1 */
} Kalman;

void kalman_whiten(const Kalman *filter);
void kalman_backward(const Kalman *filter);
/* After kalman_whiten: turns white values[count][KALMAN_PATHS] back into the chains' own. */
void kalman_colour(const Kalman *filter, float *values);
