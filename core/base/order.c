#include "core/base/order.h"

#include <stdlib.h>
#include <string.h>

#include "core/base/memory.h"

static int compare_ranked(const void *left, const void *right)
{
    const Ranked *a = left, *b = right;
    return COMPARE(a->key, b->key) ?: COMPARE(a->position, b->position);
}

Ranked *order_by_key(size_t count, int64_t (*key)(const void *context, size_t position), const void *context,
                     GError **error)
{
    Ranked *order = TRY_NEW(Ranked, count, error);
    if (!order)
        return NULL;
    for (size_t position = 0; position < count; position++)
        order[position] = (Ranked){key(context, position), position};
    qsort(order, count, sizeof *order, compare_ranked);
    return order;
}

int order_strings(const void *a, const void *b)
{
    return strcmp(*(const char *const *)a, *(const char *const *)b);
}
