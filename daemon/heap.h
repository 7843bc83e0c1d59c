/* Makes glibc's allocator give freed memory back to the system, which by itself it seldom does. */
#pragma once

#include <stdbool.h>
#include <uv.h>

/* Call it before any thread starts. */
void heap_configure(void);

/* A zeroed one is ready for use. */
typedef struct {
    uv_work_t work;
    bool running;
    uint64_t activity;
} HeapTrimmer;

/* Trims in libuv's pool if `activity`, a count of work done, has changed since the last trim. */
void heap_trim_after(HeapTrimmer *trimmer, uv_loop_t *loop, uint64_t activity);
