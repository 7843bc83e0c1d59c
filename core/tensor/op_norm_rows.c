/* Layer norm along the inner axis, with the residual sum before it. */
#include "core/tensor/ops.h"

#define EPSILON 1e-5F

enum { X, BRANCH, GAIN, SHIFT };

static const float *value_of(const Tensor *tensor)
{
    return tensor ? tensor->value : NULL;
}

/* The scratch holds the standardised rows, then each one's inverse deviation. */
VECTORISED static void forward(Tensor *self)
{
    size_t width = self->shape.inner, size = shape_size(self->shape);
    const float *x = self->inputs[X]->value, *branch = value_of(self->inputs[BRANCH]);
    const float *gain = value_of(self->inputs[GAIN]), *shift = value_of(self->inputs[SHIFT]);
    for (size_t row = 0, r = 0; row < size; row += width, r++) {
        float *z = self->scratch + row, *y = self->value + row;
        for (size_t i = 0; i < width; i++)
            z[i] = x[row + i] + (branch ? branch[row + i] : 0);
        float mean = kernel_sum(z, width) / (float)width;
        for (size_t i = 0; i < width; i++)
            z[i] -= mean;
        float inverse = self->scratch[size + r] = 1 / sqrtf(kernel_dot(z, z, width) / (float)width + EPSILON);
        for (size_t i = 0; i < width; i++) {
            z[i] *= inverse;
            y[i] = gain ? z[i] * gain[i] + shift[i] : z[i];
        }
    }
}

VECTORISED static void backward(Tensor *self)
{
    size_t width = self->shape.inner, size = shape_size(self->shape);
    const float *gain = value_of(self->inputs[GAIN]);
    float *dgain = gain ? tensor_gradient(self->inputs[GAIN]) : NULL;
    float *dshift = gain ? tensor_gradient(self->inputs[SHIFT]) : NULL;
    for (size_t row = 0, r = 0; row < size; row += width, r++) {
        float *z = self->scratch + row, *dy = self->gradient + row;
        for (size_t i = 0; dgain && i < width; i++) {
            dgain[i] += dy[i] * z[i];
            dshift[i] += dy[i];
        }
        for (size_t i = 0; gain && i < width; i++)
            dy[i] *= gain[i];
        float level = kernel_sum(dy, width) / (float)width, slope = kernel_dot(dy, z, width) / (float)width;
        for (size_t i = 0; i < width; i++)
            dy[i] = self->scratch[size + r] * (dy[i] - level - slope * z[i]);
    }
    tensor_add_gradient(self->inputs[X], self->gradient);
    if (self->inputs[BRANCH])
        tensor_add_gradient(self->inputs[BRANCH], self->gradient);
}

Tensor *op_norm_rows(Tape *tape, Tensor *x, Tensor *branch, Tensor *gain, Tensor *shift)
{
    static const Op op = {forward, backward};
    size_t size = shape_size(x->shape), width = x->shape.inner;
    g_assert(!branch || shape_size(branch->shape) == size);
    g_assert(gain ? shape_size(gain->shape) == width && shape_size(shift->shape) == width : !shift);
    return tape_apply(tape, (Tensor){.shape = x->shape,
                                     .op = &op,
                                     .inputs = {x, branch, gain, shift},
                                     .scratch = tape_take(tape, size + size / width)});
}
