/* Element-wise loops that several ops share, and what makes such loops vectorise. */
#pragma once

#include <math.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "core/base/simd.h"

/* glibc declares its vector functions (libmvec) only under -ffast-math, which would also drop NaN checks. */
#if defined(__x86_64__) && defined(__GLIBC__) && !defined(__clang__)
__attribute__((simd("notinbranch"), const)) float expf(float);
#endif

/* A dropout mask is a hash of each element's position, so the backward pass recomputes it. */
typedef struct {
    uint32_t key, threshold;
    float scale; /* of the elements kept */
} Dropout;

static inline float dropout_factor(Dropout dropout, uint32_t position)
{
    uint32_t bits = (position + dropout.key) * 0x9e3779b1U;
    bits = (bits ^ (bits >> 16)) * 0x85ebca6bU;
    bits = (bits ^ (bits >> 13)) * 0xc2b2ae35U;
    return bits >= dropout.threshold ? dropout.scale : 0;
}

/* to += factor * from */
void kernel_add_scaled(float *to, const float *from, float factor, size_t count);
float kernel_sum(const float *values, size_t count);
float kernel_dot(const float *a, const float *b, size_t count);
/* out = total * softmax(in), which may be the same array. Nothing underflows to 0. */
void kernel_softmax(float *out, const float *in, size_t count, float total);
/* Takes dy back through a ReLU and dropout of this scale. Their result y is 0 wherever either stopped it. */
void kernel_rectify_backward(float *dy, const float *y, size_t count, float scale);
bool kernel_all_finite(const float *values, size_t count);

/* Denormal numbers, which decaying weights and small probabilities become, are many times slower on some
 * processors. This makes them 0 on the calling thread, and returns the mode to put back. */
unsigned denormals_flush(void);
void denormals_restore(unsigned mode);
