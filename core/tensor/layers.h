/* Ops together with their parameters. A layer is a value that holds its parameters' numbers. */
#pragma once

#include "core/tensor/ops.h"

typedef struct {
    size_t weight, bias;
    DenseAxis axis;
} Dense;

/* The weights start with `gain` times the spread that keeps a signal's variance. */
Parameter dense_weight(Shape shape, size_t inputs, float gain, float decay);
Dense dense_declare(Weights *weights, size_t inputs, size_t outputs, DenseAxis axis, float gain, float decay);
Tensor *dense_apply(Tape *tape, Dense dense, Tensor *x);
Tensor *dense_apply_relu(Tape *tape, Dense dense, Tensor *x, float dropout);

typedef struct {
    size_t gain, shift;
} Norm;

/* For tensors of [outer, samples, inner]. */
Norm norm_declare(Weights *weights, size_t outer, size_t inner);
Tensor *norm_apply(Tape *tape, Norm norm, Tensor *x);

/* For op_norm_rows on rows of this width. The branch may be NULL. */
Norm norm_rows_declare(Weights *weights, size_t width);
Tensor *norm_rows_apply(Tape *tape, Norm norm, Tensor *x, Tensor *branch);

enum { MLP_MOST_HIDDEN = 4 };

/* Hidden ReLU layers, of which there may be none, then a linear output. All along the inner axis. */
typedef struct {
    size_t hidden;
    Dense layers[MLP_MOST_HIDDEN + 1];
} Mlp;

/* `gain` is that of the output layer. */
Mlp mlp_declare(Weights *weights, size_t inputs, size_t hidden, size_t width, size_t outputs, float gain);
Tensor *mlp_apply(Tape *tape, const Mlp *mlp, Tensor *x, float dropout);
