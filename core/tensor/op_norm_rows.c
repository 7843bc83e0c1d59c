/* Layer norm along the inner axis, with the residual sum before it. */
#include "core/tensor/ops.h"
#include "core/tensor/wide.h"

enum { X, BRANCH, GAIN, SHIFT };

static const float *value_of(const Tensor *tensor)
{
    return tensor ? tensor->value : NULL;
}

static RowNorm row_norm_of(const Tensor *self)
{
    size_t rows = self->shape.outer * self->shape.middle;
    return (RowNorm){.rows = rows,
                     .width = self->shape.inner,
                     .x = self->inputs[X]->value,
                     .branch = value_of(self->inputs[BRANCH]),
                     .gain = value_of(self->inputs[GAIN]),
                     .shift = value_of(self->inputs[SHIFT]),
                     .means = self->scratch,
                     .inverses = self->scratch + floats_in_whole_lines(rows)};
}

static void forward(Tensor *self)
{
    wide_kernels()->norm(row_norm_of(self), self->value);
}

static void backward(Tensor *self)
{
    RowNormGradients gradients = {.x = self->inputs[X]->gradient, .add_to_x = tensor_reach(self->inputs[X])};
    if (self->inputs[BRANCH]) {
        gradients.branch = self->inputs[BRANCH]->gradient;
        gradients.add_to_branch = tensor_reach(self->inputs[BRANCH]);
    }
    if (self->inputs[GAIN]) {
        gradients.gain = tensor_gradient(self->inputs[GAIN]);
        gradients.shift = tensor_gradient(self->inputs[SHIFT]);
    }
    wide_kernels()->norm_backward(row_norm_of(self), self->gradient, gradients);
}

Tensor *op_norm_rows(Tape *tape, Tensor *x, Tensor *branch, Tensor *gain, Tensor *shift)
{
    static const Op op = {forward, backward};
    size_t size = shape_size(x->shape), width = x->shape.inner;
    g_assert(!branch || shape_size(branch->shape) == size);
    g_assert(gain ? shape_size(gain->shape) == width && shape_size(shift->shape) == width : !shift);
    float *moments = tape_take(tape, 2 * floats_in_whole_lines(size / width));
    return tape_apply(
        tape, (Tensor){.shape = x->shape, .op = &op, .inputs = {x, branch, gain, shift}, .scratch = moments});
}
