/* The ops that only move values. */
#include <string.h>

#include "core/tensor/sequence.h"

static void concat_forward(Tensor *self)
{
    size_t rows = self->shape.outer * self->shape.middle;
    float *to = self->value;
    for (size_t row = 0; row < rows; row++)
        for (size_t side = 0; side < 2; side++) {
            size_t width = self->inputs[side]->shape.inner;
            memcpy(to, self->inputs[side]->value + row * width, width * sizeof(float));
            to += width;
        }
}

static void concat_backward(Tensor *self)
{
    size_t rows = self->shape.outer * self->shape.middle;
    const float *from = self->gradient;
    for (size_t side = 0; side < 2; side++) {
        size_t width = self->inputs[side]->shape.inner;
        float *to = tensor_gradient(self->inputs[side]);
        for (size_t row = 0; to && row < rows; row++)
            kernel_add_scaled(to + row * width, from + row * self->shape.inner, 1, width);
        from += width;
    }
}

Tensor *op_concat(Tape *tape, Tensor *left, Tensor *right)
{
    static const Op op = {concat_forward, concat_backward};
    if (!left || !right)
        return left ? left : right;
    g_assert(left->shape.outer == right->shape.outer && left->shape.middle == right->shape.middle);
    Shape shape = {left->shape.outer, left->shape.middle, left->shape.inner + right->shape.inner};
    return tape_apply(tape, (Tensor){.shape = shape, .op = &op, .inputs = {left, right}});
}

static void repeat_forward(Tensor *self)
{
    size_t size = shape_size(self->inputs[0]->shape);
    for (size_t t = 0; t < self->shape.outer; t++)
        memcpy(self->value + t * size, self->inputs[0]->value, size * sizeof(float));
}

static void repeat_backward(Tensor *self)
{
    size_t size = shape_size(self->inputs[0]->shape);
    for (size_t t = 0; t < self->shape.outer; t++)
        tensor_add_gradient(self->inputs[0], self->gradient + t * size);
}

Tensor *op_repeat(Tape *tape, Tensor *x, size_t steps)
{
    static const Op op = {repeat_forward, repeat_backward};
    if (!x)
        return NULL;
    g_assert(x->shape.outer == 1);
    Shape shape = {steps, x->shape.middle, x->shape.inner};
    return tape_apply(tape, (Tensor){.shape = shape, .op = &op, .inputs = {x}});
}

static void stretch_forward(Tensor *self)
{
    memcpy(self->value, self->inputs[0]->value + self->sizes[0], shape_size(self->shape) * sizeof(float));
}

static void stretch_backward(Tensor *self)
{
    kernel_add_scaled(tensor_gradient(self->inputs[0]) + self->sizes[0], self->gradient, 1,
                      shape_size(self->shape));
}

/* As many values as the shape holds, from `offset` on. */
static Tensor *stretch(Tape *tape, Tensor *x, size_t offset, Shape shape)
{
    static const Op op = {stretch_forward, stretch_backward};
    g_assert(offset + shape_size(shape) <= shape_size(x->shape));
    return tape_apply(tape, (Tensor){.shape = shape, .op = &op, .inputs = {x}, .sizes = {offset}});
}

Tensor *op_steps(Tape *tape, Tensor *x, size_t first, size_t count)
{
    if (first == 0 && count == x->shape.outer)
        return x;
    Shape shape = {count, x->shape.middle, x->shape.inner};
    return stretch(tape, x, first * shape.middle * shape.inner, shape);
}

Tensor *op_front(Tape *tape, Tensor *x, size_t count)
{
    return op_steps(tape, x, 0, count);
}

Tensor *op_reshape(Tape *tape, Tensor *x, Shape shape)
{
    g_assert(shape_size(shape) == shape_size(x->shape));
    return stretch(tape, x, 0, shape);
}
