#include "core/base/order.h"

#include <string.h>

#include "core/base/memory.h"

static inline size_t byte_of(int64_t key, int shift)
{
    return ((uint64_t)(key ^ INT64_MIN) >> shift) & UINT8_MAX;
}

/* Keeps the order of those that have the same byte. */
static void deal_by_byte(const Ranked *from, Ranked *to, size_t count, int shift)
{
    size_t next[UINT8_MAX + 1] = {0};
    for (size_t i = 0; i < count; i++)
        next[byte_of(from[i].key, shift)]++;
    for (size_t byte = 0, end = 0; byte <= UINT8_MAX; byte++) {
        end += next[byte];
        next[byte] = end - next[byte];
    }
    for (size_t i = 0; i < count; i++)
        to[next[byte_of(from[i].key, shift)]++] = from[i];
}

Ranked *order_by_key(size_t count, int64_t (*key)(const void *context, size_t position), const void *context,
                     GError **error)
{
    g_autofree Ranked *order = TRY_NEW(Ranked, count, error);
    if (!order)
        return NULL;
    uint64_t varying = 0;
    bool ascends = true;
    for (size_t position = 0; position < count; position++) {
        order[position] = (Ranked){key(context, position), position};
        varying |= (uint64_t)(order[position].key ^ order->key);
        ascends &= position == 0 || order[position - 1].key <= order[position].key;
    }
    if (ascends)
        return g_steal_pointer(&order);
    g_autofree Ranked *spare = TRY_NEW(Ranked, count, error);
    if (!spare)
        return NULL;
    for (int shift = 0; shift < 64; shift += 8) {
        if (!((varying >> shift) & UINT8_MAX))
            continue;
        Ranked *dealt = spare;
        deal_by_byte(order, dealt, count, shift);
        spare = order;
        order = dealt;
    }
    return g_steal_pointer(&order);
}

int order_strings(const void *a, const void *b)
{
    return strcmp(*(const char *const *)a, *(const char *const *)b);
}
