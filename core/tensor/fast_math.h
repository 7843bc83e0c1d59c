/* An exponential and a logarithm for the loops of VECTORISED functions. Unlike a call to libmvec, they leave
 * the loop's sums in their registers. Both are good to about 3e-7. */
#pragma once

#include <stdint.h>
#include <string.h>

#define FAST_INLINE static inline __attribute__((always_inline))

FAST_INLINE uint32_t bits_of_float(float x)
{
    uint32_t bits;
    memcpy(&bits, &x, sizeof bits);
    return bits;
}

FAST_INLINE float float_of_bits(uint32_t bits)
{
    float x;
    memcpy(&x, &bits, sizeof x);
    return x;
}

/* For x in [-87, 88]. NaN gives NaN. */
FAST_INLINE float fast_exp(float x)
{
    const float rounder = 0x1.8p23F, ln2_head = 0x1.62e4p-1F, ln2_rest = 0x1.7f7d1cp-20F;
    float shifted = x * 1.44269504F + rounder, twos = shifted - rounder;
    float r = x - twos * ln2_head - twos * ln2_rest;
    float series =
        1 + r * (1 + r * (1.F / 2 + r * (1.F / 6 + r * (1.F / 24 + r * (1.F / 120 + r * (1.F / 720))))));
    return series * float_of_bits((bits_of_float(shifted) + 127) << 23);
}

/* For a positive normal x. NaN and infinity give NaN. */
FAST_INLINE float fast_log(float x)
{
    const uint32_t root_half = 0x3f3504f3;
    int32_t twos = (int32_t)(bits_of_float(x) - root_half) >> 23;
    float near_one = float_of_bits(bits_of_float(x) - ((uint32_t)twos << 23));
    float s = (near_one - 1) / (near_one + 1), z = s * s;
    return (float)twos * 0.693147181F + s * (2 + z * (2.F / 3 + z * (2.F / 5 + z * (2.F / 7)))) + x * 0;
}
