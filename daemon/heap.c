#include "daemon/heap.h"

#include <glib.h>
#include <malloc.h>

void heap_configure(void)
{
    /* Left alone, these two grow to 32 and 64 MB after the first large block is freed, and every arena then
     * keeps that much at its top, where malloc_trim does not reach. */
    mallopt(M_MMAP_THRESHOLD, 1 << 20);
    mallopt(M_TRIM_THRESHOLD, 2 << 20);
    mallopt(M_ARENA_MAX, (int)uv_available_parallelism() + 2);
    /* Trimming is all that libuv's pool does. */
    g_setenv("UV_THREADPOOL_SIZE", "1", true);
}

static void trim(uv_work_t *work G_GNUC_UNUSED)
{
    malloc_trim(0);
}

static void after_trim(uv_work_t *work, int status G_GNUC_UNUSED)
{
    HeapTrimmer *trimmer = work->data;
    trimmer->running = false;
}

void heap_trim_after(HeapTrimmer *trimmer, uv_loop_t *loop, uint64_t activity)
{
    if (trimmer->running || activity == trimmer->activity)
        return;
    *trimmer = (HeapTrimmer){.work.data = trimmer, .running = true, .activity = activity};
    uv_queue_work(loop, &trimmer->work, trim, after_trim);
}
