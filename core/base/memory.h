/* Allocation for sizes that come from input. GLib's g_new aborts when memory runs out; this fails. */
#pragma once

#include "core/base/error.h"

/* Zeroed, never NULL for a count of 0, freed with g_free. NULL with ERROR_TOO_LARGE on failure; an error
 * that is already set stays, so that several allocations can be checked together. */
void *memory_take(size_t count, size_t size, GError **error) G_GNUC_MALLOC;

#define TRY_NEW(type, count, error) ((type *)memory_take((count), sizeof(type), (error)))
