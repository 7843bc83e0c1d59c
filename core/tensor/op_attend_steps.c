/* Attention of one sequence's steps over another's. The scratch holds each sample's weights [Q, T], and then
 * room for the gradient of one sample's. */
#include "core/tensor/gemm.h"
#include "core/tensor/sequence.h"

enum { QUERIES, KEYS, VALUES };

/* A sample's steps, in the values or gradient of a tensor. */
static Matrix sample_of(const Tensor *tensor, float *data, size_t sample)
{
    Shape shape = tensor->shape;
    return (Matrix){data + sample % shape.middle * shape.inner, shape.outer, shape.inner,
                    shape.middle * shape.inner, false};
}

static Matrix input_of(const Tensor *self, size_t input, size_t sample)
{
    return sample_of(self->inputs[input], self->inputs[input]->value, sample);
}

static Matrix shares_of(const Tensor *self, size_t sample)
{
    size_t queries = self->shape.outer, keys = self->inputs[KEYS]->shape.outer;
    return matrix_of(self->scratch + sample * queries * keys, queries, keys);
}

static float temperature(const Tensor *self)
{
    return 1 / sqrtf((float)self->inputs[KEYS]->shape.inner);
}

VECTORISED static void forward(Tensor *self)
{
    float scale = temperature(self);
    for (size_t s = 0; s < self->shape.middle; s++) {
        Matrix shares = shares_of(self, s);
        gemm(shares, input_of(self, QUERIES, s), matrix_transpose(input_of(self, KEYS, s)), false);
        for (size_t i = 0; i < shares.rows * shares.columns; i++)
            shares.data[i] *= scale;
        for (size_t q = 0; q < shares.rows; q++)
            kernel_softmax(shares.data + q * shares.stride, shares.data + q * shares.stride, shares.columns,
                           1);
        gemm(sample_of(self, self->value, s), shares, input_of(self, VALUES, s), false);
    }
}

static void add_product(Tensor *to, size_t sample, Matrix a, Matrix b)
{
    if (to->gradient)
        gemm(sample_of(to, tensor_gradient(to), sample), a, b, true);
}

VECTORISED static void backward(Tensor *self)
{
    float scale = temperature(self);
    Matrix dscores = shares_of(self, self->shape.middle);
    for (size_t s = 0; s < self->shape.middle; s++) {
        Matrix shares = shares_of(self, s), dy = sample_of(self, self->gradient, s);
        gemm(dscores, dy, matrix_transpose(input_of(self, VALUES, s)), false);
        for (size_t q = 0; q < shares.rows; q++) {
            const float *share = shares.data + q * shares.stride;
            float *d = dscores.data + q * shares.stride, mean = kernel_dot(share, d, shares.columns);
            for (size_t k = 0; k < shares.columns; k++)
                d[k] = scale * share[k] * (d[k] - mean);
        }
        add_product(self->inputs[VALUES], s, matrix_transpose(shares), dy);
        add_product(self->inputs[KEYS], s, matrix_transpose(dscores), input_of(self, QUERIES, s));
        add_product(self->inputs[QUERIES], s, dscores, input_of(self, KEYS, s));
    }
}

Tensor *op_attend_steps(Tape *tape, Tensor *queries, Tensor *keys, Tensor *values)
{
    static const Op op = {forward, backward};
    size_t samples = keys->shape.middle, pairs = queries->shape.outer * keys->shape.outer;
    g_assert(queries->shape.inner == keys->shape.inner);
    g_assert(queries->shape.middle == samples || queries->shape.middle == 1);
    g_assert(values->shape.outer == keys->shape.outer && values->shape.middle == samples);
    Tensor result = {.shape = {queries->shape.outer, samples, values->shape.inner},
                     .op = &op,
                     .inputs = {queries, keys, values},
                     .scratch = tape_take(tape, (samples + 1) * pairs)};
    return tape_charge(tape, (double)(samples * pairs) * (double)(keys->shape.inner + values->shape.inner),
                       tape_apply(tape, result));
}
