#include "core/tensor/gemm.h"

#ifdef __x86_64__
#include <immintrin.h>

#define TARGET __attribute__((target("avx2,fma")))
#define INLINE TARGET __attribute__((always_inline)) static inline
#define GEMM_NAME gemm_avx2

typedef float Vector __attribute__((vector_size(32)));
enum { LANES = 8, TILE_VECTORS = 2, DOT_ROWS = 3 };

INLINE __m256i first_lanes(size_t count)
{
    return _mm256_cmpgt_epi32(_mm256_set1_epi32((int)count), _mm256_setr_epi32(0, 1, 2, 3, 4, 5, 6, 7));
}

INLINE Vector load_first(const float *from, size_t count)
{
    return _mm256_maskload_ps(from, first_lanes(count));
}

INLINE void store_first(float *to, size_t count, Vector v)
{
    _mm256_maskstore_ps(to, first_lanes(count), v);
}

INLINE Vector larger(Vector a, Vector b)
{
    return _mm256_max_ps(a, b);
}

INLINE Vector interleave_low(Vector a, Vector b)
{
    return _mm256_permute2f128_ps(_mm256_unpacklo_ps(a, b), _mm256_unpackhi_ps(a, b), 0x20);
}

INLINE Vector interleave_high(Vector a, Vector b)
{
    return _mm256_permute2f128_ps(_mm256_unpacklo_ps(a, b), _mm256_unpackhi_ps(a, b), 0x31);
}

INLINE __m128 sum_each(const Vector v[4])
{
    Vector low = _mm256_unpacklo_ps(v[0], v[1]) + _mm256_unpackhi_ps(v[0], v[1]);
    Vector high = _mm256_unpacklo_ps(v[2], v[3]) + _mm256_unpackhi_ps(v[2], v[3]);
    Vector all = _mm256_shuffle_ps(low, high, 0x44) + _mm256_shuffle_ps(low, high, 0xee);
    return _mm256_castps256_ps128(all) + _mm256_extractf128_ps(all, 1);
}

#include "core/tensor/wide_gemm.h"
#include "core/tensor/wide_table.h"

const WideKernels wide_avx2 = WIDE_KERNELS;
#endif
