/* Ops and layers for sequences, which are laid out [steps, samples, width]. Dense layers along the inner axis
 * apply to them as they are. Each op has a row in the finite-difference table of tests/tensor/test_ops.c. */
#pragma once

#include "core/tensor/layers.h"

/* [A, B, K] and [A, B, N] -> [A, B, K + N]. If one is NULL, gives the other. */
Tensor *op_concat(Tape *tape, Tensor *left, Tensor *right);
/* [1, S, N] -> [steps, S, N]. NULL gives NULL. */
Tensor *op_repeat(Tape *tape, Tensor *x, size_t steps);
/* [T, S, N] -> [count, S, N]: the steps from `first` on. */
Tensor *op_steps(Tape *tape, Tensor *x, size_t first, size_t count);
/* The same values in the same order. */
Tensor *op_reshape(Tape *tape, Tensor *x, Shape shape);

/* Scaled dot-product attention, within each sample, of queries[Q, S, N] over keys[T, S, N] with
 * values[T, S, V], which may be the keys. Gives [Q, S, V]. Queries of [Q, 1, N] serve all samples. */
Tensor *op_attend_steps(Tape *tape, Tensor *queries, Tensor *keys, Tensor *values);

/* relu(bias[N] + the sum over taps k of x[t - k dilation] weight[k]), with x[T, S, K] taken as 0 before its
 * first step, and weight[taps, K, N]. Gives [T, S, N]. */
Tensor *op_causal_convolution(Tape *tape, Tensor *x, Tensor *weight, Tensor *bias, size_t dilation);

/* The mean over rows of -log(the probability of the row's class), for logits[A, S, N] and classes[S], whose
 * values are the classes' numbers. With N = 1 the logit is the log-odds of class 1. */
Tensor *op_cross_entropy(Tape *tape, Tensor *logits, Tensor *classes);

typedef enum { RECURRENT_LSTM, RECURRENT_GRU } RecurrentCell;

/* x[T, S, K] -> the states [T, S, H], by PyTorch's equations. `start` [1, S, H] is the state before the first
 * step, and an LSTM's memory too; NULL means zeros. The bias is [4 H].
 * LSTM: the weights are [K, 4 H] and [H, 4 H], with the gates in the order input, forget, new, output.
 * GRU: [K, 3 H] in the order new, reset, update, and [H, 3 H] in the order reset, update, new. The bias has
 * the order of the first, and then the bias that the reset gate scales. */
typedef struct {
    Tensor *input, *state, *bias;
} RecurrentWeights;

Tensor *op_recur(Tape *tape, RecurrentCell cell, Tensor *x, RecurrentWeights weights, Tensor *start);

typedef struct {
    RecurrentCell cell;
    size_t input, state, bias;
} Recurrent;

/* Units in multiples of 16 are the fastest. */
Recurrent recurrent_declare(Weights *weights, RecurrentCell cell, size_t inputs, size_t units);
Tensor *recurrent_apply(Tape *tape, Recurrent layer, Tensor *x, Tensor *start);

/* Saved by number. */
typedef enum { SEQUENCE_LSTM, SEQUENCE_GRU, SEQUENCE_CNN, SEQUENCE_CNN_LSTM } SequenceCell;
typedef enum { POOL_LAST, POOL_ATTENTION } SequencePooling;

/* NULL-terminated, in the order of the enums: "lstm", "gru", "cnn", "cnn_lstm"; "last", "attention". */
extern const char *const sequence_cell_names[], *const sequence_pooling_names[];

enum { SEQUENCE_MOST_CONVOLUTIONS = 8 };

typedef struct {
    SequenceCell cell;
    SequencePooling pooling;
    size_t inputs, units;
    size_t steps; /* a CNN gets the layers that it needs to see this far back */
} SequenceDesign;

typedef struct {
    SequenceDesign design;
    size_t convolution_count;
    Dense convolutions[SEQUENCE_MOST_CONVOLUTIONS];
    Recurrent recurrent;
    size_t query;
} SequenceEncoder;

SequenceEncoder sequence_encoder_declare(Weights *weights, SequenceDesign design);
/* [T, S, inputs] -> [T, S, units]. No step reads a later one. Dropout acts between layers. */
Tensor *sequence_encoder_apply(Tape *tape, const SequenceEncoder *encoder, Tensor *x, float dropout);
/* The encoder's states [T, S, units] -> [1, S, units] */
Tensor *sequence_encoder_pool(Tape *tape, const SequenceEncoder *encoder, Tensor *states);
