#include "core/tensor/gemm.h"

#include <cblas.h>
#include <glib.h>
#include <math.h>

#include "core/base/simd.h"

GemmKernels gemm_best_kernels(void)
{
#ifdef __x86_64__
    if (__builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma"))
        return __builtin_cpu_supports("avx512f") ? GEMM_AVX512 : GEMM_AVX2;
#endif
    return GEMM_BLAS;
}

static void gemm_blas(Matrix c, Matrix a, Matrix b, bool accumulate)
{
    cblas_sgemm(CblasRowMajor, a.transposed ? CblasTrans : CblasNoTrans,
                b.transposed ? CblasTrans : CblasNoTrans, c.rows, c.columns, a.columns, 1, a.data, a.stride,
                b.data, b.stride, accumulate, c.data, c.stride);
}

static inline float at_least(float floor, float value)
{
    return value < floor ? floor : value;
}

VECTORISED static void end_apart(Matrix c, const float *restrict bias, float floor)
{
    float *restrict data = c.data;
    if (c.transposed)
        for (size_t j = 0; j < c.columns; j++)
            for (size_t i = 0; i < c.rows; i++)
                data[j * c.stride + i] = at_least(floor, data[j * c.stride + i] + bias[j]);
    else
        for (size_t i = 0; i < c.rows; i++)
            for (size_t j = 0; j < c.columns; j++)
                data[i * c.stride + j] = at_least(floor, data[i * c.stride + j] + bias[j]);
}

/* `c` is not transposed. Returns whether it saw to the bias and the floor. */
static bool multiply(GemmKernels kernels G_GNUC_UNUSED, Matrix c, Matrix a, Matrix b, GemmEnding ending)
{
#ifdef __x86_64__
    if (kernels != GEMM_BLAS && !(a.transposed && b.transposed)) {
        (kernels == GEMM_AVX512 ? gemm_avx512 : gemm_avx2)(c, a, b, ending);
        return !b.transposed;
    }
#endif
    gemm_blas(c, a, b, ending.accumulate);
    return false;
}

void gemm_using(GemmKernels kernels, Matrix c, Matrix a, Matrix b, GemmEnding ending)
{
    if (c.transposed)
        multiply(kernels, matrix_transpose(c), matrix_transpose(b), matrix_transpose(a),
                 (GemmEnding){ending.accumulate, NULL, -INFINITY});
    else if (multiply(kernels, c, a, b, ending))
        return;
    if (ending.bias)
        end_apart(c, ending.bias, ending.floor);
}

void gemm_ending(Matrix c, Matrix a, Matrix b, GemmEnding ending)
{
    gemm_using(gemm_best_kernels(), c, a, b, ending);
}

void gemm(Matrix c, Matrix a, Matrix b, bool accumulate)
{
    gemm_ending(c, a, b, (GemmEnding){accumulate, NULL, -INFINITY});
}
