/* Products of float matrices. OpenBLAS repacks both operands for every call, which costs as much as the
 * product at the sizes of a small network, so x86-64 has kernels of its own. Any thread may call. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

/* A view. Element (i, j) is data[i * stride + j], or data[j * stride + i] if transposed. */
typedef struct {
    float *data;
    size_t rows, columns, stride;
    bool transposed;
} Matrix;

static inline Matrix matrix_of(float *data, size_t rows, size_t columns)
{
    return (Matrix){data, rows, columns, columns, false};
}

static inline Matrix matrix_transpose(Matrix m)
{
    return (Matrix){m.data, m.columns, m.rows, m.stride, !m.transposed};
}

static inline Matrix matrix_rows(Matrix m, size_t first, size_t count)
{
    return (Matrix){m.data + first * (m.transposed ? 1 : m.stride), count, m.columns, m.stride, m.transposed};
}

static inline Matrix matrix_columns(Matrix m, size_t first, size_t count)
{
    return matrix_transpose(matrix_rows(matrix_transpose(m), first, count));
}

/* A product of fewer rows than this may add in another order, and so round differently. */
enum { GEMM_THIN = 16 };

/* c = a b, or c += a b. No size may be 0. */
void gemm(Matrix c, Matrix a, Matrix b, bool accumulate);

/* c = max(floor, c + a b + bias), with a bias for each column. */
typedef struct {
    bool accumulate;   /* otherwise c counts as 0 */
    const float *bias; /* may be NULL; the floor must then be -INFINITY */
    float floor;
} GemmEnding;

void gemm_ending(Matrix c, Matrix a, Matrix b, GemmEnding ending);

/* A processor that runs one of these runs those before it. */
typedef enum { GEMM_BLAS, GEMM_AVX2, GEMM_AVX512 } GemmKernels;

GemmKernels gemm_best_kernels(void);
void gemm_using(GemmKernels kernels, Matrix c, Matrix a, Matrix b, GemmEnding ending);

/* For gemm_using alone: `c` is not transposed, and `a` and `b` are not both. If `b` is, the bias and the
 * floor are left to the caller. */
void gemm_avx2(Matrix c, Matrix a, Matrix b, GemmEnding ending);
void gemm_avx512(Matrix c, Matrix a, Matrix b, GemmEnding ending);
