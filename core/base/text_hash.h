/* A hash for tables in memory whose keys are long, as the names of metrics' items are. It takes eight bytes
 * at a step, where g_str_hash takes one. */
#pragma once

#include <stdint.h>
#include <string.h>

/* `seed` may be the hash of another part of the key. */
static inline unsigned text_hash(const char *text, size_t length, unsigned seed)
{
    const uint64_t golden = UINT64_C(0x9e3779b97f4a7c15);
    uint64_t hash = (uint64_t)seed << 32 ^ length, word;
    for (; length >= sizeof word; text += sizeof word, length -= sizeof word) {
        memcpy(&word, text, sizeof word);
        hash = (hash ^ word) * golden;
        hash ^= hash >> 32;
    }
    for (word = 0; length > 0; length--)
        word = word << 8 | (uint8_t)*text++;
    return (hash ^ word) * golden >> 32;
}
