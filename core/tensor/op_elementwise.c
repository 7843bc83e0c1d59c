/* The ops in which an element of the result comes from one element of each input, and the loss. */
#include <string.h>

#include "core/tensor/ops.h"

/* `base` is `out` itself, another array, or NULL for zeros. */
VECTORISED static void add_dropped(float *out, const float *base, const float *in, size_t count,
                                   Dropout dropout)
{
    uint32_t position = 0;
    if (dropout.threshold == 0)
        for (size_t i = 0; i < count; i++)
            out[i] = (base ? base[i] : 0) + in[i];
    else
        for (size_t i = 0; i < count; i++)
            out[i] = (base ? base[i] : 0) + in[i] * dropout_factor(dropout, position++);
}

static void residual_forward(Tensor *self)
{
    add_dropped(self->value, self->inputs[0]->value, self->inputs[1]->value, shape_size(self->shape),
                self->dropout);
}

static void residual_backward(Tensor *self)
{
    Tensor *x = self->inputs[0], *branch = self->inputs[1];
    size_t count = shape_size(self->shape);
    tensor_add_gradient(x, self->gradient);
    if (branch->gradient)
        add_dropped(branch->gradient, tensor_reach(branch) ? branch->gradient : NULL, self->gradient, count,
                    self->dropout);
}

Tensor *op_residual(Tape *tape, Tensor *x, Tensor *branch, float dropout)
{
    static const Op op = {residual_forward, residual_backward};
    g_assert(shape_size(x->shape) == shape_size(branch->shape));
    Dropout mask = tape_dropout(tape, dropout);
    return tape_apply(tape, (Tensor){.shape = x->shape, .op = &op, .inputs = {x, branch}, .dropout = mask});
}

Tensor *op_add(Tape *tape, Tensor *a, Tensor *b)
{
    return op_residual(tape, a, b, 0);
}

static void dropout_forward(Tensor *self)
{
    add_dropped(self->value, NULL, self->inputs[0]->value, shape_size(self->shape), self->dropout);
}

static void dropout_backward(Tensor *self)
{
    Tensor *x = self->inputs[0];
    add_dropped(x->gradient, tensor_reach(x) ? x->gradient : NULL, self->gradient, shape_size(self->shape),
                self->dropout);
}

Tensor *op_dropout(Tape *tape, Tensor *x, float dropout)
{
    static const Op op = {dropout_forward, dropout_backward};
    Dropout mask = tape_dropout(tape, dropout);
    if (mask.threshold == 0)
        return x;
    return tape_apply(tape, (Tensor){.shape = x->shape, .op = &op, .inputs = {x}, .dropout = mask});
}

VECTORISED static void gather_forward(Tensor *self)
{
    const uint32_t *rows = self->detail;
    size_t width = self->shape.inner;
    for (size_t r = 0; r < self->shape.middle; r++)
        memcpy(self->value + r * width, self->inputs[0]->value + rows[r] * width, width * sizeof(float));
}

VECTORISED static void gather_backward(Tensor *self)
{
    const uint32_t *rows = self->detail;
    size_t width = self->shape.inner;
    float *restrict dx = tensor_gradient(self->inputs[0]);
    const float *restrict dy = self->gradient;
    for (size_t r = 0; r < self->shape.middle; r++)
        for (size_t i = 0; i < width; i++)
            dx[rows[r] * width + i] += dy[r * width + i];
}

Tensor *op_gather(Tape *tape, Tensor *x, const uint32_t *rows, size_t count)
{
    static const Op op = {gather_forward, gather_backward};
    Shape shape = {1, count, x->shape.inner};
    return tape_apply(tape, (Tensor){.shape = shape, .op = &op, .inputs = {x}, .detail = rows});
}

/* Where the gates of a row of x start. */
static inline size_t gate_offset(const Tensor *self, size_t outer, size_t middle)
{
    return (self->mode == GATE_BY_OUTER ? outer : middle) * self->shape.inner;
}

VECTORISED static void gate_forward(Tensor *self)
{
    Shape shape = self->shape;
    const float *restrict x = self->inputs[0]->value;
    float *restrict y = self->value;
    for (size_t a = 0; a < shape.outer; a++)
        for (size_t b = 0; b < shape.middle; b++, x += shape.inner, y += shape.inner) {
            const float *gates = self->inputs[1]->value + gate_offset(self, a, b);
#pragma omp simd
            for (size_t i = 0; i < shape.inner; i++)
                y[i] = x[i] * gates[i];
        }
}

/* Both gradients in one pass, since x may be larger than the cache. */
VECTORISED static void gate_backward(Tensor *self)
{
    Shape shape = self->shape;
    const float *x = self->inputs[0]->value, *gates = self->inputs[1]->value, *dy = self->gradient;
    float *dx = self->inputs[0]->gradient, *dgates = tensor_gradient(self->inputs[1]);
    bool add = tensor_reach(self->inputs[0]);
    for (size_t a = 0, row = 0; a < shape.outer; a++)
        for (size_t b = 0; b < shape.middle; b++, row += shape.inner) {
            size_t first = gate_offset(self, a, b);
            if (dgates)
#pragma omp simd
                for (size_t i = 0; i < shape.inner; i++)
                    dgates[first + i] += dy[row + i] * x[row + i];
            if (dx)
#pragma omp simd
                for (size_t i = 0; i < shape.inner; i++)
                    dx[row + i] = (add ? dx[row + i] : 0) + dy[row + i] * gates[first + i];
        }
}

Tensor *op_gate(Tape *tape, Tensor *x, Tensor *gates, GateAxis axis)
{
    static const Op op = {gate_forward, gate_backward};
    size_t samples = axis == GATE_BY_OUTER ? x->shape.outer : x->shape.middle;
    g_assert(shape_size(gates->shape) == samples * x->shape.inner);
    return tape_apply(tape, (Tensor){.shape = x->shape, .op = &op, .inputs = {x, gates}, .mode = axis});
}

VECTORISED static void squared_error_forward(Tensor *self)
{
    const float *x = self->inputs[0]->value, *target = self->inputs[1]->value,
                *weight = self->inputs[2]->value;
    size_t count = shape_size(self->inputs[0]->shape);
    float sum = 0;
#pragma omp simd reduction(+ : sum)
    for (size_t i = 0; i < count; i++)
        sum += weight[i] * (x[i] - target[i]) * (x[i] - target[i]);
    self->value[0] = sum / (float)count;
}

VECTORISED static void squared_error_backward(Tensor *self)
{
    const float *x = self->inputs[0]->value, *target = self->inputs[1]->value,
                *weight = self->inputs[2]->value;
    size_t count = shape_size(self->inputs[0]->shape);
    float *dx = tensor_gradient(self->inputs[0]), factor = 2 * self->gradient[0] / (float)count;
    for (size_t i = 0; i < count; i++)
        dx[i] += factor * weight[i] * (x[i] - target[i]);
}

Tensor *op_squared_error(Tape *tape, Tensor *x, Tensor *target, Tensor *weight)
{
    static const Op op = {squared_error_forward, squared_error_backward};
    size_t count = shape_size(x->shape);
    g_assert(shape_size(target->shape) == count && shape_size(weight->shape) == count);
    g_assert(!target->needs_gradient && !weight->needs_gradient);
    return tape_apply(tape, (Tensor){.shape = {1, 1, 1}, .op = &op, .inputs = {x, target, weight}});
}
