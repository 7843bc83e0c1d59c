/* Turns the eight convolutions of a layer, and the lift before the first, into one matrix. */
#include <string.h>

#include "core/models/waveform/band_ops.h"

enum { JOINED_BIAS = OP_MAX_INPUTS - 1 };

static float *bias_row(const Tensor *kernel, float *data)
{
    return data + (kernel->shape.middle - 1) * kernel->shape.inner;
}

/* Where a branch lies in the joined kernel. */
static Matrix place_of(const Tensor *self, float *data, size_t branch)
{
    Shape shape = self->inputs[branch]->shape;
    size_t rows = shape.outer * shape.middle, stride = self->shape.inner;
    return (Matrix){bias_row(self, data) - rows * stride + branch * shape.inner, rows, shape.inner, stride,
                    false};
}

static void join_forward(Tensor *self)
{
    memset(self->value, 0, shape_size(self->shape) * sizeof(float));
    memcpy(bias_row(self, self->value), self->inputs[JOINED_BIAS]->value, self->shape.inner * sizeof(float));
    for (size_t b = 0; b < self->mode; b++) {
        Matrix place = place_of(self, self->value, b);
        for (size_t i = 0; i < place.rows; i++)
            memcpy(place.data + i * place.stride, self->inputs[b]->value + i * place.columns,
                   place.columns * sizeof(float));
    }
}

VECTORISED static void join_backward(Tensor *self)
{
    tensor_add_gradient(self->inputs[JOINED_BIAS], bias_row(self, self->gradient));
    for (size_t b = 0; b < self->mode; b++) {
        Matrix place = place_of(self, self->gradient, b);
        float *restrict branch = tensor_gradient(self->inputs[b]);
        for (size_t i = 0; branch && i < place.rows; i++)
            for (size_t j = 0; j < place.columns; j++)
                branch[i * place.columns + j] += place.data[i * place.stride + j];
    }
}

Tensor *wave_op_join(Tape *tape, Tensor *const *branches, size_t count, Tensor *bias)
{
    static const Op op = {join_forward, join_backward};
    g_assert(count > 0 && count <= JOINED_BIAS);
    Shape widest = branches[count - 1]->shape;
    Tensor join = {
        .shape = {1, widest.outer * widest.middle + 1, count * widest.inner}, .op = &op, .mode = count};
    for (size_t b = 0; b < count; b++)
        join.inputs[b] = branches[b];
    join.inputs[JOINED_BIAS] = bias;
    return tape_apply(tape, join);
}

enum { KERNEL, LIFT, LIFT_BIAS };

/* The values or the gradients of one tap: folded = lift kernel, and bias gains lift_bias kernel. */
typedef struct {
    Matrix folded, bias, kernel, lift, lift_bias;
} Tap;

static Tap tap_of(const Tensor *self, size_t tap, float *folded, float *const inputs[3])
{
    Shape lift = self->inputs[LIFT]->shape;
    size_t columns = self->shape.inner;
    return (Tap){matrix_of(folded + tap * lift.middle * columns, lift.middle, columns),
                 matrix_of(bias_row(self, folded), 1, columns),
                 matrix_of(inputs[KERNEL] + tap * lift.inner * columns, lift.inner, columns),
                 matrix_of(inputs[LIFT], lift.middle, lift.inner),
                 matrix_of(inputs[LIFT_BIAS], 1, lift.inner)};
}

static Tap tap_values(const Tensor *self, size_t tap)
{
    float *values[] = {self->inputs[KERNEL]->value, self->inputs[LIFT]->value,
                       self->inputs[LIFT_BIAS]->value};
    return tap_of(self, tap, self->value, values);
}

static void fold_forward(Tensor *self)
{
    const Tensor *kernel = self->inputs[KERNEL];
    memcpy(bias_row(self, self->value), bias_row(kernel, kernel->value), self->shape.inner * sizeof(float));
    for (size_t t = 0; t < self->mode; t++) {
        Tap tap = tap_values(self, t);
        gemm(tap.folded, tap.lift, tap.kernel, false);
        gemm(tap.bias, tap.lift_bias, tap.kernel, true);
    }
}

static void fold_backward(Tensor *self)
{
    float *gradients[3];
    for (size_t i = 0; i < 3; i++)
        gradients[i] = tensor_gradient(self->inputs[i]);
    g_assert(gradients[KERNEL] && gradients[LIFT] && gradients[LIFT_BIAS]);
    kernel_add_scaled(bias_row(self->inputs[KERNEL], gradients[KERNEL]), bias_row(self, self->gradient), 1,
                      self->shape.inner);
    for (size_t t = 0; t < self->mode; t++) {
        Tap tap = tap_values(self, t), d = tap_of(self, t, self->gradient, gradients);
        gemm(d.kernel, matrix_transpose(tap.lift), d.folded, true);
        gemm(d.kernel, matrix_transpose(tap.lift_bias), d.bias, true);
        gemm(d.lift, d.folded, matrix_transpose(tap.kernel), true);
        gemm(d.lift_bias, d.bias, matrix_transpose(tap.kernel), true);
    }
}

Tensor *wave_op_fold(Tape *tape, Tensor *kernel, Tensor *weight, Tensor *bias)
{
    static const Op op = {fold_forward, fold_backward};
    size_t taps = (kernel->shape.middle - 1) / weight->shape.inner;
    return tape_apply(tape, (Tensor){.shape = {1, taps * weight->shape.middle + 1, kernel->shape.inner},
                                     .op = &op,
                                     .inputs = {kernel, weight, bias},
                                     .mode = taps});
}
