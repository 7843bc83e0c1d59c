/* The marginal distributions: a token's code sets a deep sigmoidal flow, which is the distribution function
 * of its value. */
#pragma once

#include "core/tensor/layers.h"

enum { FLOW_MOST_LAYERS = 4, FLOW_MOST_UNITS = 64 };

typedef struct {
    size_t layers, units;
    size_t mlp_layers, mlp_width; /* hidden layers of the network that sets the flow */
} FlowShape;

typedef struct {
    FlowShape shape;
    Mlp mlp;
} Flow;

/* With fresh weights, every token's flow is close to the logistic distribution of variance 1. */
Flow flow_declare(Weights *weights, FlowShape shape, size_t code_width);

/* Gives the settings[layers * 3 * units, 1, N] of the flows of codes[1, N, width]. Each layer has its units'
 * slopes (before a softplus), then their shifts, then their shares (before a softmax). */
Tensor *flow_settings(Tape *tape, const Flow *flow, Tensor *codes);

/* These two read values[N], which get no gradient. */

/* The sum of -ln f(value), times `weight`. An outlier's pull on the slopes is capped. */
Tensor *flow_loss(Tape *tape, FlowShape shape, Tensor *settings, Tensor *values, float weight);
/* F(value), as [1, N, 1]. */
Tensor *flow_levels(Tape *tape, FlowShape shape, Tensor *settings, Tensor *values);

/* No quantile lies further from 0 than this. */
#define FLOW_REACH 1000.0F
/* F need not span (0, 1), so a level is moved to lie this far inside F(-FLOW_REACH) to F(FLOW_REACH). */
#define FLOW_MARGIN 1e-4F

/* Fills quantiles[N][level_count], finite and ascending, for ascending levels. */
void flow_quantiles(FlowShape shape, const Tensor *settings, const double *levels, size_t level_count,
                    float *quantiles);
