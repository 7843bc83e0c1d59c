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

/* Cuts tokens into groups of length * spacing, and each group into `spacing` interleaved sequences. */
typedef struct {
    size_t length, spacing;
    /* [tokens] or NULL, borrowed until the pass ends. No token attends to one that has the ignored mark,
     * unless its whole sequence has. */
    const uint8_t *marks;
    uint8_t ignored_mark;
    /* If set, a sequence in which no token has the `needed_mark` gives zeros, for a caller that reads no
     * others. */
    bool skips_unneeded;
    uint8_t needed_mark;
} Sequences;

/* Multi-head attention within each sequence: [1, tokens, 3 W] -> [1, tokens, W]. A row of `projected` holds
 * the queries of all heads, then the keys, then the values; no other op may read it. Dropout acts on the
 * weights. Memory does not grow with the square of the length. */
Tensor *op_self_attention(Tape *tape, Tensor *projected, Sequences sequences, size_t heads, float dropout);

/* The mean of weight (x - target)^2. Only x gets a gradient. */
Tensor *op_squared_error(Tape *tape, Tensor *x, Tensor *target, Tensor *weight);
