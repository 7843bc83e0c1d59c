/* A recursion waits on its own last step, so running eight parameter sets side by side costs hardly more than
 * one. */
#pragma once

#include <stddef.h>

#define LANES 8

/* An array and a loop, for GCC keeps a vector type in memory wherever it is wider than the registers. */
typedef double Lanes[LANES];
#define FOR_LANES _Pragma("omp simd") for (size_t lane = 0; lane < LANES; lane++)

static inline void lanes_fill(Lanes lanes, double value)
{
    for (size_t lane = 0; lane < LANES; lane++)
        lanes[lane] = value;
}
