/* The causal convolution. Steps are the outer axis, so each tap is one product with rows shifted. */
#include <string.h>

#include "core/tensor/sequence.h"
#include "core/tensor/wide.h"

static Matrix all_rows(const Tensor *tensor, float *data)
{
    return matrix_of(data, tensor->shape.outer * tensor->shape.middle, tensor->shape.inner);
}

/* Those that reach a step of the input. */
static size_t live_taps(const Tensor *self)
{
    return MIN(self->inputs[1]->shape.outer, (self->shape.outer - 1) / self->sizes[0] + 1);
}

/* A tap takes the first rows of x to the last rows of y. */
static Matrix read_by(const Tensor *self, size_t tap, float *x)
{
    return matrix_rows(all_rows(self->inputs[0], x), 0,
                       (self->shape.outer - tap * self->sizes[0]) * self->shape.middle);
}

static Matrix written_by(const Tensor *self, size_t tap, float *y)
{
    Matrix all = all_rows(self, y);
    size_t skipped = tap * self->sizes[0] * self->shape.middle;
    return matrix_rows(all, skipped, all.rows - skipped);
}

static Matrix weight_of(const Tensor *self, size_t tap, float *weight)
{
    Shape shape = self->inputs[1]->shape;
    return matrix_rows(all_rows(self->inputs[1], weight), tap * shape.middle, shape.middle);
}

/* Tap 0 writes every row, so it comes last and brings the bias and the ReLU. */
static void forward(Tensor *self)
{
    memset(self->value, 0, shape_size(self->shape) * sizeof(float));
    for (size_t tap = live_taps(self); tap-- > 0;)
        gemm_ending(written_by(self, tap, self->value), read_by(self, tap, self->inputs[0]->value),
                    weight_of(self, tap, self->inputs[1]->value),
                    tap ? (GemmEnding){true, NULL, -INFINITY}
                        : (GemmEnding){true, self->inputs[2]->value, 0});
}

static void backward(Tensor *self)
{
    Tensor *x = self->inputs[0], *weight = self->inputs[1], *bias = self->inputs[2];
    kernel_rectify_backward(self->gradient, self->value, shape_size(self->shape), 1);
    if (bias->gradient)
        wide_kernels()->sum_rows(tensor_gradient(bias), all_rows(self, self->gradient));
    for (size_t tap = 0; tap < live_taps(self); tap++) {
        Matrix dy = written_by(self, tap, self->gradient);
        if (weight->gradient)
            gemm(weight_of(self, tap, tensor_gradient(weight)),
                 matrix_transpose(read_by(self, tap, x->value)), dy, true);
        if (x->gradient)
            gemm(read_by(self, tap, x->gradient), dy,
                 wide_kernels()->transposed_copy(self->scratch, weight_of(self, tap, weight->value)),
                 tensor_reach(x));
    }
}

Tensor *op_causal_convolution(Tape *tape, Tensor *x, Tensor *weight, Tensor *bias, size_t dilation)
{
    static const Op op = {forward, backward};
    Shape taps = weight->shape;
    g_assert(taps.middle == x->shape.inner && shape_size(bias->shape) == taps.inner && dilation > 0);
    Tensor result = {.shape = {x->shape.outer, x->shape.middle, taps.inner},
                     .op = &op,
                     .inputs = {x, weight, bias},
                     .sizes = {dilation},
                     .scratch = tape_take(tape, x->needs_gradient ? taps.middle * taps.inner : 0)};
    return tape_charge(tape, (double)shape_size(x->shape) * (double)(taps.outer * taps.inner),
                       tape_apply(tape, result));
}
