/* The histogram that a target's logits set. In the papers' copula the bins split the levels evenly. A guided
 * copula's split the residuals, reach far into their tails, and keep the normal density's form inside each.
 * Either way, logits of 0 leave the density as it was. */
#pragma once

#include "core/models/tactis/attentional_kalman.h"
#include "core/tensor/tape.h"

/* Lives on the tape; the arrays are NULL while that measures. */
typedef struct {
    size_t count;
    bool normal;
    double *edges, *below; /* [count + 1] ascending: the values, and the base probability under each */
    float *log_masses;     /* [count] of the base probability in each bin */
} Bins;

Bins bins_make(Tape *tape, size_t count, bool normal);

/* `weight` times the sum of -ln c over the targets that `counted`[targets] marks with 1, and of any further
 * costs. logits[1, targets, count]. outcomes[1 or 2, targets, 1] holds each target's value, which gets no
 * gradient, then those costs. */
Tensor *op_histogram_loss(Tape *tape, Bins bins, Tensor *logits, Tensor *outcomes, const float *counted,
                          float weight);

/* For each of KALMAN_PATHS paths, writes the value that has its share of the probability below it.
 * Overwrites logits[paths][count]. */
void bins_invert(const Bins *bins, float *logits, const double *shares, float *values);
