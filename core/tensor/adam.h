/* Adam with decoupled weight decay, and a running average of the weights. The average is what gets used: it
 * has little of the noise that each batch leaves in the weights themselves. */
#pragma once

#include "core/tensor/weights.h"

/* A batch is always cut into this many shards, each with its own gradient, and these are added in order. */
enum { ADAM_SHARDS = 4 };
enum { ADAM_BLOCKS = ADAM_SHARDS + 4 };

typedef struct {
    const Weights *weights;
    /* Each laid out as the weights' block: */
    float *values, *average, *mean, *square, *gradients[ADAM_SHARDS];
    Floats memory;
    size_t steps;
    /* Of the step under way: */
    float rate, gradient_scale, mean_correction, square_correction, average_share;
} Adam;

/* Borrows `weights`, and never changes them. */
bool adam_init(Adam *adam, const Weights *weights, GError **error);
/* Starts afresh from the weights' block. */
void adam_restart(Adam *adam);
void adam_clear(Adam *adam);

/* The squared norm of one of `parts` parts of the shards' mean gradient. */
double adam_gradient_squares(const Adam *adam, size_t part, size_t parts);

/* A step is adam_start_step, then adam_update of every piece, in any order and on any threads. It leaves
 * frozen parameters alone. */
void adam_start_step(Adam *adam, double rate, double gradient_scale);
size_t adam_piece_count(const Adam *adam);
void adam_update(const Adam *adam, size_t piece);
