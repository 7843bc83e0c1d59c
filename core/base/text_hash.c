#include "core/base/text_hash.h"

#include <stdint.h>
#include <stdlib.h>
#include <string.h>

#include "core/base/order.h"

static uint64_t secrets[2];

__attribute__((constructor)) static void draw_secrets(void)
{
    for (size_t k = 0; k < G_N_ELEMENTS(secrets); k++)
        secrets[k] = (uint64_t)g_random_int() << 32 | g_random_int();
}

/* Both halves, because a change to a factor's top bit alters the lower half alike under every secret. */
static inline uint64_t folded_product(uint64_t a, uint64_t b)
{
    unsigned __int128 product = (unsigned __int128)a * b;
    return (uint64_t)product ^ (uint64_t)(product >> 64);
}

static inline uint64_t load(const char *bytes, size_t size)
{
    uint64_t word = 0;
    memcpy(&word, bytes, size);
    return word;
}

unsigned text_hash(const char *text, size_t length, unsigned seed)
{
    uint64_t hash = secrets[0] ^ seed, first = 0, last = 0;
    const char *end = text + length;
    for (; end - text > 16; text += 16)
        hash = folded_product(load(text, 8) ^ secrets[1], load(text + 8, 8) ^ hash);
    /* The rest is read from both of its ends, which may overlap. */
    if (end - text >= 8) {
        first = load(text, 8);
        last = load(end - 8, 8);
    } else if (end - text >= 4) {
        first = load(text, 4);
        last = load(end - 4, 4);
    } else if (end > text) {
        first = load(text, 1) << 8 | load(text + (end - text) / 2, 1);
        last = load(end - 1, 1);
    }
    hash = folded_product(first ^ secrets[1], last ^ hash);
    return (unsigned)folded_product(hash ^ length, UINT64_C(0x9e3779b97f4a7c15));
}

unsigned string_hash(const void *string)
{
    return text_hash(string, strlen(string), 0);
}

const char **string_keys_in_order(GHashTable *table)
{
    unsigned count;
    const char **keys = (const char **)g_hash_table_get_keys_as_array(table, &count);
    qsort(keys, count, sizeof *keys, order_strings);
    return keys;
}
