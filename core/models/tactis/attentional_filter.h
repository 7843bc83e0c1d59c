/* A Kalman filter that whitens a chain of values, with its gradient and its inverse. Each step's value is
 * loading . x + noise, where the noise and each part of the state x are standard normal, and part k keeps
 * decay[k] of itself from one step to the next. Several channels of values pass through the same filter. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum { FILTER_STATES = 8, FILTER_CHANNELS = 4, FILTER_PATHS = 16 };

typedef struct {
    double covariance[FILTER_STATES][FILTER_STATES], mean[FILTER_CHANNELS][FILTER_STATES];
} FilterState;

typedef struct {
    double loading[FILTER_STATES], decay[FILTER_STATES], values[FILTER_CHANNELS];
} FilterInput;

typedef struct {
    bool opens; /* a new chain */
    FilterInput input;
    /* From filter_whiten: */
    double white[FILTER_CHANNELS];
    double cost; /* -ln of the slope of `white` in the value */
    double scale, sharpness, gain[FILTER_STATES];
    FilterState after;
    /* For filter_backward, and from it: */
    double white_gradient[FILTER_CHANNELS], cost_gradient;
    FilterInput gradient;
} FilterStep;

typedef struct {
    FilterStep *steps;
    uint32_t *order; /* [count] of the steps, chain by chain */
    size_t count;
    bool unit; /* the values come scaled to a variance of 1 */
} Filter;

void filter_whiten(const Filter *filter);
void filter_backward(const Filter *filter);
/* After filter_whiten: turns white values[count][FILTER_PATHS] back into the chains' own. */
void filter_colour(const Filter *filter, float *values);
