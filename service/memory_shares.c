#include "service/memory_shares.h"

#include <glib.h>
#include <stdint.h>

#include "service/machine.h"

#define MEGABYTE ((size_t)1 << 20)
/* The program and its libraries, stacks, SQLite's page caches and the writer's log. */
#define FIXED_BYTES (32 * MEGABYTE)

static const struct {
    size_t divisor, most;
} shares[] = {
    [SHARE_JOBS] = {2, SIZE_MAX},          [SHARE_REQUESTS] = {4, SIZE_MAX},
    [SHARE_VERSIONS] = {16, SIZE_MAX},     [SHARE_UPLOADS] = {8, 512 * MEGABYTE},
    [SHARE_CACHE] = {32, 64 * MEGABYTE},   [SHARE_DOCUMENTS] = {40, 160 * MEGABYTE},
    [SHARE_POINTS] = {160, 16 * MEGABYTE}, [SHARE_BODY] = {8, 256 * MEGABYTE},
};

size_t memory_share_of(MemoryShare share, size_t memory)
{
    size_t spare = memory - MIN(FIXED_BYTES, memory / 2);
    return MIN(spare / shares[share].divisor, shares[share].most);
}

size_t memory_share(MemoryShare share)
{
    return memory_share_of(share, machine_memory());
}
