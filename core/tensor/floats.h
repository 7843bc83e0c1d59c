/* Arrays of floats that start on a cache line, where a vector load never straddles two. */
#pragma once

#include <stdint.h>

#include "core/base/memory.h"

enum { FLOATS_PER_LINE = 16 };

typedef struct {
    float *data;
    void *block;
} Floats;

static inline size_t floats_in_whole_lines(size_t count)
{
    return (count + FLOATS_PER_LINE - 1) / FLOATS_PER_LINE * FLOATS_PER_LINE;
}

/* Zeroed. */
bool floats_take(Floats *floats, size_t count, GError **error);

static inline void floats_clear(Floats *floats)
{
    g_free(floats->block);
    *floats = (Floats){0};
}
