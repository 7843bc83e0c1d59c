#include "core/tensor/floats.h"

#include <sys/mman.h>

enum { HUGE_PAGE = 2 << 20, FLOATS_PER_HUGE_PAGE = HUGE_PAGE / sizeof(float) };

static float *align(void *block, size_t bytes)
{
    return (float *)((char *)block + -(uintptr_t)block % bytes);
}

bool floats_take(Floats *floats, size_t count, GError **error)
{
    float *block = TRY_NEW(float, count + FLOATS_PER_LINE, error);
    *floats = (Floats){block ? align(block, FLOATS_PER_LINE * sizeof(float)) : NULL, .block = block};
    return block != NULL;
}

/* The faults of a large array's small pages take as long as a pass of a network over it. So it asks for huge
 * ones, as many as come nearest to its size. It has a mapping of its own, since in the heap that advice would
 * outlive it, and what aligning skips would be zeroed too. */
bool floats_take_scratch(Floats *floats, size_t count, GError **error)
{
    size_t huge_pages = (count + FLOATS_PER_HUGE_PAGE / 2) / FLOATS_PER_HUGE_PAGE, bytes;
    if (huge_pages == 0 || !g_size_checked_mul(&bytes, huge_pages + 2, HUGE_PAGE))
        return floats_take(floats, count, error);
    void *block = mmap(NULL, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (block == MAP_FAILED)
        return floats_take(floats, count, error);
    *floats = (Floats){align(block, HUGE_PAGE), block, bytes};
    madvise(floats->data, huge_pages * HUGE_PAGE, MADV_HUGEPAGE);
    return true;
}

void floats_clear(Floats *floats)
{
    if (floats->mapped)
        munmap(floats->block, floats->mapped);
    else
        g_free(floats->block);
    *floats = (Floats){0};
}
