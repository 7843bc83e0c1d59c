/* The ops that divide by a sum over their input: layer norm, softmax and attention. */
#include <string.h>

#include "core/tensor/ops.h"

#define NORM_EPSILON 1e-3F

/* The scratch holds each sample's mean and inverse deviation. */
VECTORISED static void layer_norm_forward(Tensor *self)
{
    Shape shape = self->shape;
    size_t plane = shape.middle * shape.inner, width = shape.inner;
    const float *gain = self->inputs[1]->value, *shift = self->inputs[2]->value;
    float count = (float)(shape.outer * width);
    for (size_t s = 0; s < shape.middle; s++) {
        const float *x = self->inputs[0]->value + s * width;
        float *restrict y = self->value + s * width;
        float mean = 0, squares = 0;
        for (size_t a = 0; a < shape.outer; a++)
            mean += kernel_sum(x + a * plane, width) / count;
        for (size_t a = 0; a < shape.outer; a++) {
            for (size_t i = 0; i < width; i++)
                y[a * plane + i] = x[a * plane + i] - mean;
            squares += kernel_dot(y + a * plane, y + a * plane, width);
        }
        float inverse = 1 / sqrtf(squares / count + NORM_EPSILON);
        for (size_t a = 0; a < shape.outer; a++)
            for (size_t i = 0; i < width; i++)
                y[a * plane + i] = y[a * plane + i] * inverse * gain[a * width + i] + shift[a * width + i];
        self->scratch[2 * s] = mean;
        self->scratch[2 * s + 1] = inverse;
    }
}

VECTORISED static void layer_norm_backward(Tensor *self)
{
    Shape shape = self->shape;
    size_t plane = shape.middle * shape.inner, width = shape.inner;
    const float *x = self->inputs[0]->value, *gain = self->inputs[1]->value;
    float *restrict dx = tensor_gradient(self->inputs[0]), *restrict dy = self->gradient;
    float *restrict dgain = tensor_gradient(self->inputs[1]), *restrict dshift =
                                                                  tensor_gradient(self->inputs[2]);
    float count = (float)(shape.outer * width);
    for (size_t s = 0; s < shape.middle; s++) {
        float mean = self->scratch[2 * s], inverse = self->scratch[2 * s + 1], level = 0, slope = 0;
        for (size_t a = 0; a < shape.outer; a++) {
            size_t row = a * plane + s * width, cell = a * width;
#pragma omp simd reduction(+ : level, slope)
            for (size_t i = 0; i < width; i++) {
                float standard = (x[row + i] - mean) * inverse;
                dgain[cell + i] += dy[row + i] * standard;
                dshift[cell + i] += dy[row + i];
                dy[row + i] *= gain[cell + i];
                level += dy[row + i];
                slope += dy[row + i] * standard;
            }
        }
        level /= count;
        slope *= inverse / count;
        for (size_t a = 0; dx && a < shape.outer; a++)
            for (size_t i = a * plane + s * width, end = i + width; i < end; i++)
                dx[i] += inverse * (dy[i] - level - slope * (x[i] - mean));
    }
}

Tensor *op_layer_norm(Tape *tape, Tensor *x, Tensor *gain, Tensor *shift)
{
    static const Op op = {layer_norm_forward, layer_norm_backward};
    size_t cells = x->shape.outer * x->shape.inner;
    g_assert(shape_size(gain->shape) == cells && shape_size(shift->shape) == cells);
    g_assert(gain->needs_gradient == tape->learning && shift->needs_gradient == tape->learning);
    float *moments = tape_take(tape, 2 * x->shape.middle);
    return tape_apply(tape,
                      (Tensor){.shape = x->shape, .op = &op, .inputs = {x, gain, shift}, .scratch = moments});
}

static void unit_softmax_forward(Tensor *self)
{
    size_t width = self->shape.inner;
    for (size_t row = 0; row < shape_size(self->shape); row += width)
        kernel_softmax(self->value + row, self->inputs[0]->value + row, width, (float)width);
}

VECTORISED static void unit_softmax_backward(Tensor *self)
{
    size_t width = self->shape.inner;
    float *restrict dx = tensor_gradient(self->inputs[0]);
    const float *y = self->value, *dy = self->gradient;
    for (size_t row = 0; row < shape_size(self->shape); row += width) {
        float level = kernel_dot(y + row, dy + row, width) / (float)width;
        for (size_t i = row; i < row + width; i++)
            dx[i] += y[i] * (dy[i] - level);
    }
}

Tensor *op_unit_softmax(Tape *tape, Tensor *x)
{
    static const Op op = {unit_softmax_forward, unit_softmax_backward};
    return tape_apply(tape, (Tensor){.shape = x->shape, .op = &op, .inputs = {x}});
}

/* The scratch holds each sample's attention weights, that of the zero token last. */
static void attend_forward(Tensor *self)
{
    Shape shape = self->inputs[1]->shape;
    memset(self->value, 0, shape_size(self->shape) * sizeof(float));
    for (size_t s = 0; s < shape.outer; s++) {
        const float *tokens = self->inputs[1]->value + s * shape.middle * shape.inner;
        size_t count = (size_t)self->inputs[2]->value[s];
        float *attention = self->scratch + s * (shape.middle + 1);
        for (size_t t = 0; t < count; t++)
            attention[t] = kernel_dot(self->inputs[0]->value, tokens + t * shape.inner, shape.inner);
        attention[count] = 0;
        kernel_softmax(attention, attention, count + 1, 1);
        for (size_t t = 0; t < count; t++)
            kernel_add_scaled(self->value + s * shape.inner, tokens + t * shape.inner, attention[t],
                              shape.inner);
    }
}

static void attend_backward(Tensor *self)
{
    Shape shape = self->inputs[1]->shape;
    float *dquery = tensor_gradient(self->inputs[0]);
    for (size_t s = 0; s < shape.outer; s++) {
        const float *dy = self->gradient + s * shape.inner,
                    *attention = self->scratch + s * (shape.middle + 1);
        float level = kernel_dot(dy, self->value + s * shape.inner, shape.inner);
        for (size_t t = 0; t < (size_t)self->inputs[2]->value[s]; t++) {
            const float *token = self->inputs[1]->value + (s * shape.middle + t) * shape.inner;
            kernel_add_scaled(dquery, token, attention[t] * (kernel_dot(dy, token, shape.inner) - level),
                              shape.inner);
        }
    }
}

Tensor *op_attend(Tape *tape, Tensor *query, Tensor *tokens, Tensor *counts)
{
    static const Op op = {attend_forward, attend_backward};
    Shape in = tokens->shape;
    g_assert(shape_size(query->shape) == in.inner && shape_size(counts->shape) == in.outer);
    g_assert(!tokens->needs_gradient && !counts->needs_gradient);
    return tape_apply(tape, (Tensor){.shape = {1, in.outer, in.inner},
                                     .op = &op,
                                     .inputs = {query, tokens, counts},
                                     .scratch = tape_take(tape, in.outer * (in.middle + 1))});
}
