/* Seeded random numbers (SplitMix64). A stream is one word, so that every shard, series or sample path can
 * have its own, and results do not depend on which thread draws first. */
#pragma once

#include <math.h>
#include <stddef.h>
#include <stdint.h>

typedef struct {
    uint64_t state;
} Random;

static inline uint64_t random_next(Random *random)
{
    uint64_t z = random->state += 0x9e3779b97f4a7c15U;
    z = (z ^ (z >> 30)) * 0xbf58476d1ce4e5b9U;
    z = (z ^ (z >> 27)) * 0x94d049bb133111ebU;
    return z ^ (z >> 31);
}

/* The stream numbered `stream` of a seed. */
static inline Random random_stream(uint64_t seed, uint64_t stream)
{
    Random mixer = {seed};
    mixer.state = random_next(&mixer) ^ stream;
    return (Random){random_next(&mixer)};
}

/* Strictly between 0 and 1. */
static inline double random_uniform(Random *random)
{
    return ((double)(random_next(random) >> 12) + 0.5) * 0x1p-52;
}

static inline size_t random_below(Random *random, size_t limit)
{
    return (size_t)(((unsigned __int128)random_next(random) * limit) >> 64);
}

static inline double random_normal(Random *random)
{
    double radius = sqrt(-2 * log(random_uniform(random)));
    return radius * cos(2 * M_PI * random_uniform(random));
}
