#include "core/base/memory.h"

void *memory_take(size_t count, size_t size, GError **error)
{
    void *block = g_try_malloc0_n(MAX(count, 1), size);
    if (block || (error && *error))
        return block;
    return FAIL_NULL(error, ERROR_TOO_LARGE, "there is no room for %.0f MB more; use less data at a time",
                     (double)count * (double)size / 1e6);
}
