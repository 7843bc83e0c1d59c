/* What enters a band, and what each of its layers hands to the head. */
#include <string.h>

#include "core/models/waveform/band_ops.h"
#include "core/tensor/wide.h"

static void pad_forward(Tensor *self)
{
    size_t given = self->inputs[0]->shape.inner, width = self->shape.middle * self->shape.inner;
    memset(self->value, 0, shape_size(self->shape) * sizeof(float));
    for (size_t row = 0; row < self->shape.outer; row++)
        memcpy(self->value + (row + 1) * width - given, self->inputs[0]->value + row * given,
               given * sizeof(float));
}

Tensor *wave_op_pad(Tape *tape, Tensor *x, size_t length, size_t features)
{
    static const Op op = {pad_forward, NULL};
    g_assert(!x->needs_gradient && x->shape.inner <= length * features);
    Shape shape = {x->shape.outer * x->shape.middle, length, features};
    return tape_apply(tape, (Tensor){.shape = shape, .op = &op, .inputs = {x}});
}

enum { X, WEIGHT, BIAS, SUM };

static Matrix sum_view(const Tensor *self, float *data)
{
    return matrix_of(data, self->shape.outer * self->shape.middle, self->shape.inner);
}

static Matrix weight_view(const Tensor *self, float *data)
{
    return matrix_of(data, self->shape.inner, self->inputs[WEIGHT]->shape.inner);
}

static Matrix x_view(const Tensor *self, float *data)
{
    return matrix_of(data, self->shape.outer * self->shape.middle, self->inputs[WEIGHT]->shape.inner);
}

static void skip_forward(Tensor *self)
{
    const Tensor *sum = self->inputs[SUM];
    for (size_t at = 0; sum && at < shape_size(self->shape); at += shape_size(sum->shape))
        memcpy(self->value + at, sum->value, shape_size(sum->shape) * sizeof(float));
    gemm_ending(sum_view(self, self->value), x_view(self, self->inputs[X]->value),
                matrix_transpose(weight_view(self, self->inputs[WEIGHT]->value)),
                (GemmEnding){sum != NULL, self->inputs[BIAS]->value, self->mode ? 0 : -INFINITY});
}

VECTORISED static void skip_backward(Tensor *self)
{
    Tensor *x = self->inputs[X], *weight = self->inputs[WEIGHT], *sum = self->inputs[SUM];
    Matrix dy = sum_view(self, self->gradient);
    size_t size = shape_size(self->shape);
    if (self->mode)
        for (size_t i = 0; i < size; i++)
            dy.data[i] *= self->value[i] > 0 ? 1.F : 0.F;
    for (size_t at = 0; sum && at < size; at += shape_size(sum->shape))
        tensor_add_gradient(sum, dy.data + at);
    if (self->inputs[BIAS]->gradient)
        wide_kernels()->sum_rows(tensor_gradient(self->inputs[BIAS]), dy);
    if (weight->gradient)
        gemm(weight_view(self, weight->gradient), matrix_transpose(dy), x_view(self, x->value),
             tensor_reach(weight));
    if (x->gradient)
        gemm(x_view(self, x->gradient), dy, weight_view(self, weight->value), tensor_reach(x));
}

Tensor *wave_op_skip(Tape *tape, Tensor *x, Dense map, Tensor *sum, size_t series, bool relu)
{
    static const Op op = {skip_forward, skip_backward};
    Tensor *weight = tape_parameter(tape, map.weight);
    Tensor skip = {
        .shape = {shape_size(x->shape) / weight->shape.inner / series, series, weight->shape.middle},
        .op = &op,
        .inputs = {x, weight, tape_parameter(tape, map.bias), sum},
        .mode = relu};
    return wave_charge(tape, (double)shape_size(x->shape) * (double)skip.shape.inner, tape_apply(tape, skip));
}
