/* Sorting, and grouping by a key where the things themselves must stay in place. */
#pragma once

#include <stdint.h>

#include "core/base/error.h"

typedef struct {
    int64_t key;
    size_t position;
} Ranked;

/* The positions below `count` by ascending key, and by position where keys are equal. For g_free. */
Ranked *order_by_key(size_t count, int64_t (*key)(const void *context, size_t position), const void *context,
                     GError **error);

/* For qsort and its like, over an array of strings. */
int order_strings(const void *a, const void *b);
