/* What the wide kernels share. The includer defines Vector and its LANES, TARGET and INLINE, loads and stores
 * of a vector's first lanes, larger, and interleave_low and _high, which alternate the lanes of the lower or
 * upper halves of two vectors. */
#pragma once

#include "core/tensor/wide.h"

typedef Vector Unaligned __attribute__((aligned(4)));
typedef uint32_t Bits __attribute__((vector_size(sizeof(Vector))));

/* `count` may exceed LANES. */
INLINE Vector load(const float *from, size_t count)
{
    return count >= LANES ? *(const Unaligned *)from : load_first(from, count);
}

INLINE void store(float *to, size_t count, Vector v)
{
    if (count >= LANES)
        *(Unaligned *)to = v;
    else
        store_first(to, count, v);
}

/* The function works on the `count` columns from `column`, and is inlined twice: for whole vectors,
 * and for what is left of a row. */
#define FOR_STRIPS(width, function, ...) \
    do { \
        size_t column = 0; \
        for (; column + LANES <= (width); column += LANES) \
            function(__VA_ARGS__, column, LANES); \
        if (column < (width)) \
            function(__VA_ARGS__, column, (width) % LANES); \
    } while (0)

INLINE Vector splat(float value)
{
    return value - (Vector){0};
}

INLINE void transpose(Vector to[LANES], const Vector from[LANES])
{
    Vector rows[LANES], next[LANES];
    UNROLL (16)
        for (size_t i = 0; i < LANES; i++)
            rows[i] = from[i];
    UNROLL (16)
        for (int round = 0; round < __builtin_ctz(LANES); round++) {
            UNROLL (16)
                for (size_t i = 0; i < LANES / 2; i++) {
                    next[2 * i] = interleave_low(rows[i], rows[i + LANES / 2]);
                    next[2 * i + 1] = interleave_high(rows[i], rows[i + LANES / 2]);
                }
            UNROLL (16)
                for (size_t i = 0; i < LANES; i++)
                    rows[i] = next[i];
        }
    UNROLL (16)
        for (size_t i = 0; i < LANES; i++)
            to[i] = rows[i];
}

/* Lane i is the sum of the lanes of v[i]. Overwrites v. */
INLINE Vector sum_lanes(Vector v[LANES])
{
    UNROLL (16)
        for (int round = 1; round <= __builtin_ctz(LANES); round++) {
            size_t half = LANES >> round;
            UNROLL (16)
                for (size_t i = 0; i < half; i++)
                    v[i] = interleave_low(v[i], v[i + half]) + interleave_high(v[i], v[i + half]);
        }
    return v[0];
}

/* 2^x for x < 127, to 3e-7 of itself. It is exactly 0 from -127 down. */
INLINE Vector power_of_two(Vector x)
{
    const float rounder = 0x1.8p23F + 127; /* adding it leaves the biased exponent in the lowest bits */
    x = larger(splat(-127), x);
    Vector whole = x + rounder, f = x - (whole - rounder);
    Vector power = 1 + f * (0.69314698F +
                            f * (0.24022242F + f * (0.055507338F + f * (0.0096715138F + f * 0.0013264723F))));
    return power * (Vector)((Bits)whole << 23);
}
