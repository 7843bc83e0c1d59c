/* Arrays of floats that start on a cache line, where a vector load never straddles two. */
#pragma once

#include <stdint.h>

#include "core/base/memory.h"

enum { FLOATS_PER_LINE = 16 };

typedef struct {
    float *data;
    void *block;
    size_t mapped; /* bytes, if the block is not from the heap */
} Floats;

static inline size_t floats_in_whole_lines(size_t count)
{
    return (count + FLOATS_PER_LINE - 1) / FLOATS_PER_LINE * FLOATS_PER_LINE;
}

/* Zeroed. */
bool floats_take(Floats *floats, size_t count, GError **error);
/* The same, for an array that is soon freed. A large one may take up to 1 MB more than its size, which no
 * estimate counts, so this is not for what a model keeps. */
bool floats_take_scratch(Floats *floats, size_t count, GError **error);
void floats_clear(Floats *floats);
