/* Lets the event loop's thread onto a busy core at once when it wakes. */
#pragma once

/* Asks Linux for short turns for the calling thread, and not for those that it starts. Its share of the CPU
 * stays the same. Kernels before 6.12 ignore it. */
void time_slice_shorten(void);
