/* A recursion waits on its own last step, so running eight parameter sets side by side costs hardly more than
 * one. */
#pragma once

#include <stdint.h>

#define LANES 8

/* Aligned as a double, so that malloc can supply them. Pass them by pointer: the calling convention for
 * vectors differs between the clones of a VECTORISED function. */
typedef double Lanes __attribute__((vector_size(LANES * sizeof(double)), aligned(sizeof(double))));
typedef uint64_t LaneBits __attribute__((vector_size(sizeof(Lanes)), aligned(sizeof(double))));

#define LANES_OF(value) ((value) - (Lanes){0})
