#include "core/tensor/floats.h"

#include <sys/mman.h>

enum { HUGE_PAGE = 2 << 20 };

/* A large array is fresh from the kernel, where the faults of its small pages take as long as a pass of a
 * network over it. So it asks for huge ones, as many as come nearest to its size. What aligning skips is
 * never touched. */
bool floats_take(Floats *floats, size_t count, GError **error)
{
    size_t huge_pages = (count + HUGE_PAGE / sizeof(float) / 2) / (HUGE_PAGE / sizeof(float));
    size_t alignment = huge_pages ? HUGE_PAGE : FLOATS_PER_LINE * sizeof(float);
    size_t room = MAX(count, huge_pages * (HUGE_PAGE / sizeof(float)));
    *floats = (Floats){.block = TRY_NEW(float, room + alignment / sizeof(float), error)};
    if (!floats->block)
        return false;
    floats->data = (float *)((char *)floats->block + -(uintptr_t)floats->block % alignment);
    if (huge_pages)
        madvise(floats->data, huge_pages * HUGE_PAGE, MADV_HUGEPAGE);
    return true;
}
