/* The ops of a band. A row is one series of one sample; activations hold [rows][positions][channels] in that
 * order, whatever their shape says. tests/models/test_wave_network.c checks their gradients. */
#pragma once

#include "core/tensor/fast_math.h"
#include "core/tensor/gemm.h"
#include "core/tensor/layers.h"

/* x[samples, series, n * features] as [rows, length, features], with zeros before it. x gets no gradient. */
Tensor *wave_op_pad(Tape *tape, Tensor *x, size_t length, size_t features);

/* Gives [samples, series, S]: sum + x weight^T + bias, for a weight of [S, positions * channels]. The sum may
 * be NULL, or [series, S] for all samples alike. */
Tensor *wave_op_skip(Tape *tape, Tensor *x, Dense map, Tensor *sum, size_t series, bool relu);

/* A kernel is [taps * inputs + 1, 2 channels]: the oldest tap first and the bias last, with each channel's
 * filter and gate side by side. This lays branches of [width, inputs, 2 channels / count] side by side in
 * one, aligned on the newest tap. */
Tensor *wave_op_join(Tape *tape, Tensor *const *branches, size_t count, Tensor *bias);
/* The kernel that does to x what this one does to x weight + bias. Either all three learn, or none. */
Tensor *wave_op_fold(Tape *tape, Tensor *kernel, Tensor *weight, Tensor *bias);

typedef struct {
    size_t positions, inputs; /* of x */
    size_t dilation;
    size_t idle_taps, idle_columns; /* the corner of the kernel that is known to be 0 */
} WaveConvolution;

/* Gives [rows, positions left, channels]: dropout(tanh(filter) sigmoid(gate)). */
Tensor *wave_op_gate(Tape *tape, Tensor *x, Tensor *kernel, WaveConvolution convolution, float dropout);

/* MixHop of z[rows, positions, channels] in both directions, plus the newest positions of the residual. The
 * weight is [directions, hops + 1, channels * channels], the bias [directions, channels]. With NULL for the
 * operators, each series is alone. The result has rows of `width`, for the norm that follows. */
Tensor *wave_op_mix(Tape *tape, Tensor *z, Tensor *residual, Dense map, Tensor *operators, size_t width);

/* For the backward pass, in which products with a transposed view would be slow dot products. */
static inline void wave_copy_transposed(float *to, Matrix from)
{
    for (size_t i = 0; i < from.rows; i++)
        for (size_t j = 0; j < from.columns; j++)
            to[j * from.rows + i] = from.data[i * from.stride + j];
}

/* For tanh and the sigmoid, which are flat past the bound. The product of two is finite, and NaN stays. */
FAST_INLINE float wave_bounded_exp(float x)
{
    const float most = 30;
    x = x > most ? most : x;
    return fast_exp(x < -most ? -most : x);
}

/* c = a b + bias, or that added to c. Only `a` may be transposed, and the bias may be NULL. */
void wave_multiply(Matrix c, Matrix a, Matrix b, bool accumulate, const float *bias);

/* The products of a band stay in the cache, and take half the time that the tape's estimate allows. */
static inline Tensor *wave_charge(Tape *tape, double multiplications, Tensor *tensor)
{
    return tape_charge(tape, multiplications / 2, tensor);
}
