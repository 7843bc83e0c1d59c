#include "core/tensor/gemm.h"

#ifdef __x86_64__
#include <immintrin.h>

#define TARGET __attribute__((target("avx512f,avx2,fma")))
#define INLINE TARGET __attribute__((always_inline)) static inline
#define GEMM_NAME gemm_avx512

typedef float Vector __attribute__((vector_size(64)));
enum { LANES = 16, TILE_VECTORS = 4, DOT_ROWS = 4 };

INLINE Vector load_first(const float *from, size_t count)
{
    return _mm512_maskz_loadu_ps((1U << count) - 1, from);
}

INLINE void store_first(float *to, size_t count, Vector v)
{
    _mm512_mask_storeu_ps(to, (1U << count) - 1, v);
}

INLINE Vector larger(Vector a, Vector b)
{
    return _mm512_max_ps(a, b);
}

INLINE Vector interleave_low(Vector a, Vector b)
{
    return _mm512_permutex2var_ps(
        a, _mm512_setr_epi32(0, 16, 1, 17, 2, 18, 3, 19, 4, 20, 5, 21, 6, 22, 7, 23), b);
}

INLINE Vector interleave_high(Vector a, Vector b)
{
    return _mm512_permutex2var_ps(
        a, _mm512_setr_epi32(8, 24, 9, 25, 10, 26, 11, 27, 12, 28, 13, 29, 14, 30, 15, 31), b);
}

INLINE __m128 sum_each(const Vector v[4])
{
    Vector low = _mm512_unpacklo_ps(v[0], v[1]) + _mm512_unpackhi_ps(v[0], v[1]);
    Vector high = _mm512_unpacklo_ps(v[2], v[3]) + _mm512_unpackhi_ps(v[2], v[3]);
    Vector all = _mm512_shuffle_ps(low, high, 0x44) + _mm512_shuffle_ps(low, high, 0xee);
    __m256 half = _mm512_castps512_ps256(all) + (__m256)_mm512_extractf64x4_pd((__m512d)all, 1);
    return _mm256_castps256_ps128(half) + _mm256_extractf128_ps(half, 1);
}

#include "core/tensor/wide_gemm.h"
#include "core/tensor/wide_table.h"

const WideKernels wide_avx512 = WIDE_KERNELS;
#endif
