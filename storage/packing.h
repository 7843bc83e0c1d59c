/* Values that are short decimals, as most posted ones are, in a few bits each. Private to storage/. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

/* Writes up to CHUNK_POINTS values to `packed`, which has room for as many doubles. Returns the size, or 0 if
 * they would not come back bit for bit or would save no room to speak of. */
size_t packing_encode(const double *values, size_t count, char *packed);
/* False unless the `size` bytes are a packing of `count` values. They may be any bytes. */
bool packing_decode(const char *packed, size_t size, size_t count, double *values);
/* Keeps the first values that fit `room`, which is less than the packing's size and has space for some. Sets
 * their count, and gives the new size. */
size_t packing_shorten(char *packed, size_t *count, size_t room);
