/* The wide kernels for any processor: the compiler maps vectors of four to SSE2 or NEON. */
#include <string.h>

#define TARGET
#define INLINE __attribute__((always_inline)) static inline

typedef float Vector __attribute__((vector_size(16)));
enum { LANES = 4 };

INLINE Vector load_first(const float *from, size_t count)
{
    return (Vector){from[0], count > 1 ? from[1] : 0, count > 2 ? from[2] : 0};
}

INLINE void store_first(float *to, size_t count, Vector v)
{
    memcpy(to, &v, count * sizeof(float));
}

INLINE Vector larger(Vector a, Vector b)
{
    __auto_type first = a > b;
    return (Vector)(((typeof(first))a & first) | ((typeof(first))b & ~first));
}

INLINE Vector interleave_low(Vector a, Vector b)
{
    return (Vector){a[0], b[0], a[1], b[1]};
}

INLINE Vector interleave_high(Vector a, Vector b)
{
    return (Vector){a[2], b[2], a[3], b[3]};
}

#include "core/tensor/wide_table.h"

const WideKernels wide_portable = WIDE_KERNELS;
