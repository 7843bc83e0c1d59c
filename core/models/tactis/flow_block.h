/* The arithmetic of the flows of a block of tokens, each in one lane of a vector. A layer maps x to
 * p = sum of share * sigmoid(slope * x + shift) over its units, and hands the logit of p to the next. */
#pragma once

#include "core/models/tactis/flow.h"

enum { FLOW_LANES = 16 };

typedef float Lanes[FLOW_LANES] __attribute__((aligned(64)));

typedef struct {
    Lanes slope, shift, share;
    Lanes slope_rate; /* the slope's derivative by its setting */
    /* Of the last evaluation: */
    Lanes below, above; /* the sigmoid, and 1 less it */
    Lanes density;      /* the unit's part of the layer's derivative, up to a factor common to the layer */
} FlowUnit;

typedef struct {
    Lanes x, below, above, density; /* the input, and the sums over the units */
} FlowLayer;

typedef struct {
    size_t layer_count, unit_count;
    size_t first, count, stride; /* which tokens of the settings it holds, and how many those have */
    FlowLayer layers[FLOW_MOST_LAYERS];
    Lanes log_density;
    FlowUnit units[FLOW_MOST_LAYERS * FLOW_MOST_UNITS];
} FlowBlock;

/* Takes the tokens from `first` on. Lanes past the last token hold a harmless flow. */
void flow_block_load(FlowBlock *block, FlowShape shape, const Tensor *settings, size_t first);
/* At x[block->count]. */
void flow_block_evaluate(FlowBlock *block, const float *x);

/* Its `below` is F(x), and its `above` 1 - F(x), which no subtraction has rounded. */
static inline const FlowLayer *flow_block_result(const FlowBlock *block)
{
    return &block->layers[block->layer_count - 1];
}

/* Writes or adds to the block's tokens in the settings' gradient, given the gradients by_level[block->count]
 * of F (NULL for zeros) and by_log_density of ln f, at the last evaluation. */
void flow_block_backward(const FlowBlock *block, const float *by_level, float by_log_density, float *gradient,
                         bool add);
