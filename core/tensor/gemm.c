#include "core/tensor/gemm.h"

#include <cblas.h>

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

void gemm_using(GemmKernels kernels, Matrix c, Matrix a, Matrix b, bool accumulate)
{
    if (c.transposed) {
        gemm_using(kernels, matrix_transpose(c), matrix_transpose(b), matrix_transpose(a), accumulate);
        return;
    }
#ifdef __x86_64__
    if (kernels != GEMM_BLAS && !(a.transposed && b.transposed)) {
        (kernels == GEMM_AVX512 ? gemm_avx512 : gemm_avx2)(c, a, b, accumulate);
        return;
    }
#endif
    gemm_blas(c, a, b, accumulate);
}

void gemm(Matrix c, Matrix a, Matrix b, bool accumulate)
{
    gemm_using(gemm_best_kernels(), c, a, b, accumulate);
}
