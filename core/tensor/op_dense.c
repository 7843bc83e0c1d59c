/* The dense layer. Every axis is the one product y = x w, on views that may be transposed. */
#include "core/tensor/ops.h"
#include "core/tensor/wide.h"

/* Rows are taken in bands of this many, so that each stays in the cache for all the passes over it. */
enum { BAND = 192 };

/* The values or gradient of a tensor, as rows of features that lie on its outer or its inner axis. */
static Matrix rows_of(const Tensor *tensor, float *data, bool on_outer)
{
    Shape shape = tensor->shape;
    return on_outer ? matrix_transpose(matrix_of(data, shape.outer, shape.middle * shape.inner))
                    : matrix_of(data, shape.outer * shape.middle, shape.inner);
}

static Matrix x_view(const Tensor *self, float *data)
{
    return rows_of(self->inputs[0], data, self->mode == DENSE_FROM_OUTER);
}

static Matrix y_view(const Tensor *self, float *data)
{
    return rows_of(self, data, self->mode == DENSE_TO_OUTER);
}

static Matrix weight_view(const Tensor *self, float *data)
{
    Matrix stored = rows_of(self->inputs[1], data, false);
    return self->mode == DENSE_TO_OUTER ? matrix_transpose(stored) : stored;
}

static void sum_rows(float *restrict sums, Matrix y)
{
    if (y.transposed)
        for (size_t j = 0; j < y.columns; j++)
            sums[j] += kernel_sum(y.data + j * y.stride, y.rows);
    else
        wide_kernels()->sum_rows(sums, y);
}

VECTORISED static void drop(float *y, size_t count, Dropout dropout, uint32_t position)
{
    for (size_t i = 0; i < count; i++)
        y[i] *= dropout_factor(dropout, position++);
}

static void forward(Tensor *self, bool relu)
{
    Matrix x = x_view(self, self->inputs[0]->value), y = y_view(self, self->value);
    for (size_t first = 0; first < y.rows; first += BAND) {
        Matrix band = matrix_rows(y, first, MIN(BAND, y.rows - first));
        gemm_ending(band, matrix_rows(x, first, band.rows), weight_view(self, self->inputs[1]->value),
                    (GemmEnding){.bias = self->inputs[2]->value, .floor = relu ? 0 : -INFINITY});
        if (self->dropout.threshold > 0)
            drop(band.data, band.rows * y.columns, self->dropout, first * y.columns);
    }
}

static void backward(Tensor *self, bool relu)
{
    Tensor *x = self->inputs[0], *weight = self->inputs[1], *bias = self->inputs[2];
    Matrix dy = y_view(self, self->gradient);
    bool add_to_x = tensor_reach(x);
    Matrix back = matrix_transpose(weight_view(self, weight->value));
    for (size_t first = 0; first < dy.rows; first += BAND) {
        Matrix band = matrix_rows(dy, first, MIN(BAND, dy.rows - first));
        if (relu)
            kernel_rectify_backward(band.data, self->value + first * dy.columns, band.rows * dy.columns,
                                    self->dropout.scale);
        if (bias->gradient)
            sum_rows(tensor_gradient(bias), band);
        if (weight->gradient)
            gemm(weight_view(self, weight->gradient),
                 matrix_transpose(matrix_rows(x_view(self, x->value), first, band.rows)), band,
                 tensor_reach(weight));
        if (x->gradient)
            gemm(matrix_rows(x_view(self, x->gradient), first, band.rows), band, back, add_to_x);
    }
}

static void linear_forward(Tensor *self)
{
    forward(self, false);
}

static void linear_backward(Tensor *self)
{
    backward(self, false);
}

static void relu_forward(Tensor *self)
{
    forward(self, true);
}

static void relu_backward(Tensor *self)
{
    backward(self, true);
}

static Tensor *apply(Tape *tape, Tensor dense)
{
    Shape in = dense.inputs[0]->shape;
    Matrix x = x_view(&dense, NULL), weight = weight_view(&dense, NULL);
    g_assert(x.columns == weight.rows && shape_size(dense.inputs[2]->shape) == weight.columns);
    if (dense.mode == DENSE_INNER)
        dense.shape = (Shape){in.outer, in.middle, weight.columns};
    else if (dense.mode == DENSE_FROM_OUTER)
        dense.shape = (Shape){in.middle, in.inner, weight.columns};
    else
        dense.shape = (Shape){weight.columns, in.outer, in.middle};
    return tape_charge(tape, (double)shape_size(in) * (double)weight.columns, tape_apply(tape, dense));
}

Tensor *op_dense(Tape *tape, Tensor *x, Tensor *weight, Tensor *bias, DenseAxis axis)
{
    static const Op op = {linear_forward, linear_backward};
    return apply(tape, (Tensor){.op = &op, .inputs = {x, weight, bias}, .mode = axis});
}

Tensor *op_dense_relu(Tape *tape, Tensor *x, Tensor *weight, Tensor *bias, DenseAxis axis, float dropout)
{
    static const Op op = {relu_forward, relu_backward};
    g_assert(axis != DENSE_TO_OUTER);
    Dropout mask = tape_dropout(tape, dropout);
    return apply(tape, (Tensor){.op = &op, .inputs = {x, weight, bias}, .mode = axis, .dropout = mask});
}
