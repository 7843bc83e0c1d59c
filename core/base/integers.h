/* Division that rounds down or up, where C's rounds toward 0. Divisors are positive. */
#pragma once

#include <stddef.h>
#include <stdint.h>

static inline int64_t floor_divide(int64_t value, int64_t divisor)
{
    return value / divisor - (value % divisor < 0);
}

static inline int64_t floor_modulo(int64_t value, int64_t divisor)
{
    int64_t rest = value % divisor;
    return rest < 0 ? rest + divisor : rest;
}

static inline size_t ceil_divide(size_t value, size_t divisor)
{
    return (value + divisor - 1) / divisor;
}

/* The place of a grid index in a cycle of `season` steps; 0 if the season is 0. */
static inline size_t season_phase(int64_t index, size_t season)
{
    return season > 1 ? (size_t)floor_modulo(index, (int64_t)season) : 0;
}
