/* Ops together with their parameters. A layer is a value that holds its parameters' numbers. */
#pragma once

#include "core/tensor/ops.h"

typedef struct {
    size_t weight, bias;
    DenseAxis axis;
} Dense;

/* The weights start with `gain` times the spread that keeps a signal's variance. */
Dense dense_declare(Weights *weights, size_t inputs, size_t outputs, DenseAxis axis, float gain, float decay);
Tensor *dense_apply(Tape *tape, Dense dense, Tensor *x);
Tensor *dense_apply_relu(Tape *tape, Dense dense, Tensor *x, float dropout);

typedef struct {
    size_t gain, shift;
} Norm;

/* For tensors of [outer, samples, inner]. */
Norm norm_declare(Weights *weights, size_t outer, size_t inner);
Tensor *norm_apply(Tape *tape, Norm norm, Tensor *x);
