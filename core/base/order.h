/* Sorting and searching, and grouping by a key where the things themselves must stay in place. */
#pragma once

#include <stdint.h>

#include "core/base/error.h"

/* -1, 0 or 1, as qsort wants. Keys chain with ?:, and swapping the two reverses the order. */
#define COMPARE(a, b) (((a) > (b)) - ((a) < (b)))

/* By bisection, how many of the positions below `count` meet `condition`, which calls its position `k`. Those
 * that do must come first. */
#define COUNT_LEADING(k, count, condition) \
    ({ \
        size_t low_ = 0; \
        for (size_t high_ = (count); low_ < high_;) { \
            size_t k = low_ + (high_ - low_) / 2; /* NOLINT(bugprone-macro-parentheses) */ \
            if (condition) \
                low_ = (k) + 1; \
            else \
                high_ = (k); \
        } \
        low_; \
    })

typedef struct {
    int64_t key;
    size_t position;
} Ranked;

/* The positions below `count` by ascending key, and by position where keys are equal. For g_free. */
Ranked *order_by_key(size_t count, int64_t (*key)(const void *context, size_t position), const void *context,
                     GError **error);

/* For qsort and its like, over an array of strings. */
int order_strings(const void *a, const void *b);
