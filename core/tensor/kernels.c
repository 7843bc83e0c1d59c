#include "core/tensor/kernels.h"

#include <glib.h>
#ifdef __x86_64__
#include <pmmintrin.h>
#endif

VECTORISED void kernel_add_scaled(float *restrict to, const float *restrict from, float factor, size_t count)
{
    for (size_t i = 0; i < count; i++)
        to[i] += factor * from[i];
}

VECTORISED float kernel_sum(const float *values, size_t count)
{
    float sum = 0;
#pragma omp simd reduction(+ : sum)
    for (size_t i = 0; i < count; i++)
        sum += values[i];
    return sum;
}

VECTORISED float kernel_dot(const float *a, const float *b, size_t count)
{
    float sum = 0;
#pragma omp simd reduction(+ : sum)
    for (size_t i = 0; i < count; i++)
        sum += a[i] * b[i];
    return sum;
}

VECTORISED void kernel_softmax(float *out, const float *in, size_t count, float total)
{
    const float lowest = -40; /* the vector expf is many times slower far below this */
    float top = in[0], sum = 0;
#pragma omp simd reduction(max : top)
    for (size_t i = 0; i < count; i++)
        top = in[i] > top ? in[i] : top;
    for (size_t i = 0; i < count; i++)
        out[i] = in[i] - top < lowest ? lowest : in[i] - top;
#pragma omp simd reduction(+ : sum)
    for (size_t i = 0; i < count; i++) {
        out[i] = expf(out[i]);
        sum += out[i];
    }
    for (size_t i = 0; i < count; i++)
        out[i] *= total / sum;
}

VECTORISED void kernel_rectify_backward(float *restrict dy, const float *restrict y, size_t count,
                                        float scale)
{
    for (size_t i = 0; i < count; i++)
        dy[i] *= y[i] > 0 ? scale : 0;
}

VECTORISED bool kernel_all_finite(const float *values, size_t count)
{
    unsigned faults = 0;
    for (size_t i = 0; i < count; i++)
        faults |= !(fabsf(values[i]) < INFINITY);
    return !faults;
}

unsigned denormals_flush(void)
{
#ifdef __x86_64__
    unsigned mode = _mm_getcsr();
    _mm_setcsr(mode | _MM_FLUSH_ZERO_ON | _MM_DENORMALS_ZERO_ON);
    return mode;
#else
    return 0;
#endif
}

void denormals_restore(unsigned mode G_GNUC_UNUSED)
{
#ifdef __x86_64__
    _mm_setcsr(mode);
#endif
}
