/* The differentiable operations. Shapes are written [outer, middle, inner]. Each op has a row in the
 * finite-difference table of tests/tensor/test_ops.c. */
#pragma once

#include "core/tensor/tape.h"

/* Which axis a dense layer maps. Together the last two mix along the outer axis without a transpose. */
typedef enum {
    DENSE_INNER,      /* [A, B, K] -> [A, B, N], weight [K, N] */
    DENSE_FROM_OUTER, /* [K, A, B] -> [A, B, N], weight [K, N] */
    DENSE_TO_OUTER,   /* [A, B, K] -> [N, A, B], weight [N, K] */
} DenseAxis;

/* x weight + bias[N] */
Tensor *op_dense(Tape *tape, Tensor *x, Tensor *weight, Tensor *bias, DenseAxis axis);
/* dropout(relu(x weight + bias[N])), in one pass over the result. Not for DENSE_TO_OUTER. */
Tensor *op_dense_relu(Tape *tape, Tensor *x, Tensor *weight, Tensor *bias, DenseAxis axis, float dropout);

/* x + dropout(branch) */
Tensor *op_residual(Tape *tape, Tensor *x, Tensor *branch, float dropout);
Tensor *op_add(Tape *tape, Tensor *a, Tensor *b);
/* Gives x itself if nothing is dropped. */
Tensor *op_dropout(Tape *tape, Tensor *x, float dropout);
/* Gives [1, count, W]: these rows of x[1, N, W], which may repeat. Borrows `rows` until the pass ends. */
Tensor *op_gather(Tape *tape, Tensor *x, const uint32_t *rows, size_t count);
/* The first `count` of the outer axis. */
Tensor *op_front(Tape *tape, Tensor *x, size_t count);

typedef enum { GATE_BY_OUTER, GATE_BY_MIDDLE } GateAxis;

/* x times gates[S, N], where x is [S, B, N] or [A, S, N]. */
Tensor *op_gate(Tape *tape, Tensor *x, Tensor *gates, GateAxis axis);

/* Standardises each sample of x[A, samples, N] over its A N values, then applies gain and shift [A, 1, N]. */
Tensor *op_layer_norm(Tape *tape, Tensor *x, Tensor *gain, Tensor *shift);
/* Standardises each row of x + branch along the inner axis, then applies gain and shift [N]. The branch may
 * be NULL, and so may gain and shift together. */
Tensor *op_norm_rows(Tape *tape, Tensor *x, Tensor *branch, Tensor *gain, Tensor *shift);
/* N softmax(x) along the inner axis of size N: positive factors that average 1. */
Tensor *op_unit_softmax(Tape *tape, Tensor *x);
/* Attention of one query[N] over tokens[samples, most, N], of which each sample has the first
 * counts[samples]. One more token, of zeros, is always there. Gives [1, samples, N]. Only the query gets a
 * gradient. */
Tensor *op_attend(Tape *tape, Tensor *query, Tensor *tokens, Tensor *counts);

/* The mean of weight (x - target)^2. Only x gets a gradient. */
Tensor *op_squared_error(Tape *tape, Tensor *x, Tensor *target, Tensor *weight);
