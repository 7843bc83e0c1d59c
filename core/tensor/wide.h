/* Kernels that keep their sums in vector registers, which the compiler does not manage from plain loops. Each
 * is written once, in wide_*.h, and compiled for each vector width by wide_*.c. Any thread may call. */
#pragma once

#include "core/tensor/floats.h"
#include "core/tensor/gemm.h"
#include "core/tensor/kernels.h"

/* One head of self-attention over one sequence, whose tokens are the rows of each matrix. */
typedef struct {
    Matrix queries, keys, values; /* [length, head width] */
    const float *barriers;        /* [length] added to a key's scores: 0, or -INFINITY for some but not all */
    Dropout dropout;              /* of the weights, at position query + length * key */
    float *scratch;               /* [head_scratch_size], on a cache line */
} Head;

static inline size_t head_scratch_size(size_t length, size_t width)
{
    return floats_in_whole_lines(length) * (6 * floats_in_whole_lines(width) + 2 * FLOATS_PER_LINE);
}

/* Layer norm of each row of x + branch. */
typedef struct {
    size_t rows, width;
    const float *x, *branch;   /* [rows][width]; the branch may be NULL */
    const float *gain, *shift; /* [width], or both NULL */
    float *means, *inverses;   /* [rows in whole lines], left by the forward pass for the backward one */
} RowNorm;

typedef struct {
    float *x, *branch;            /* each may be NULL */
    bool add_to_x, add_to_branch; /* rather than overwrite */
    float *gain, *shift;          /* added to; each may be NULL */
} RowNormGradients;

/* One step of a recurrent layer. Each array is [samples][units], but the gates. */
typedef struct {
    size_t samples, units;
    /* [samples][4 units] The forward pass turns their sums into their values, and the backward pass those
     * into the gradients of the sums. */
    float *gates;
    const float *before; /* an LSTM's memory or a GRU's state, as the step finds it */
    float *memory, *state;
} CellStep;

typedef struct {
    const float *output; /* the part of the state's gradient that comes from outside the layer */
    /* The part that comes from the next step. It is left as what reaches the step before, other than through
     * the gates. */
    float *state;
    float *memory; /* likewise */
} CellGradients;

typedef struct {
    void (*forward)(CellStep step);
    void (*backward)(CellStep step, CellGradients gradients);
} CellKernels;

typedef struct {
    void (*attend)(const Head *head, Matrix result);
    /* Overwrites the gradients of the queries, the keys and the values. */
    void (*attend_backward)(const Head *head, Matrix dresult, const Matrix gradients[3]);
    void (*norm)(RowNorm norm, float *y);
    void (*norm_backward)(RowNorm norm, const float *dy, RowNormGradients gradients);
    /* Adds each row in turn to sums[columns]. Not for a transposed matrix. */
    void (*sum_rows)(float *sums, Matrix rows);
    /* c += a b, with none transposed. Unlike gemm it copies nothing, which is faster where c has few rows. */
    void (*add_product)(Matrix c, Matrix a, Matrix b);
    /* Writes the transpose of `m`, which is not itself transposed, row by row. */
    Matrix (*transposed_copy)(float *to, Matrix m);
    CellKernels lstm, gru;
} WideKernels;

extern const WideKernels wide_portable, wide_avx2, wide_avx512;

static inline const WideKernels *wide_kernels_of(GemmKernels kernels G_GNUC_UNUSED)
{
#ifdef __x86_64__
    if (kernels != GEMM_BLAS)
        return kernels == GEMM_AVX512 ? &wide_avx512 : &wide_avx2;
#endif
    return &wide_portable;
}

static inline const WideKernels *wide_kernels(void)
{
    return wide_kernels_of(gemm_best_kernels());
}
