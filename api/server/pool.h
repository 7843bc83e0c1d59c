/* The threads that work for the event loop. All calls are for the loop.
 *
 * libuv's own pool wakes the loop by uv_async_send. Before version 1.45, a loop that displaces the sender in
 * that call spins and then yields its core, which under load is gone for milliseconds. That pool also takes
 * its threads in turn, where this one takes the one that worked last, whose caches are warm. */
#pragma once

#include <uv.h>

#include "core/base/error.h"

typedef struct Pool Pool;
typedef void PoolStep(void *task);

/* Each task goes to `work` on one of the threads, and then to `after` on the loop. */
Pool *pool_new(uv_loop_t *loop, size_t threads, PoolStep *work, PoolStep *after, GError **error);
/* No task may be under way. The loop frees it on its next turn. */
void pool_close(Pool *pool);

/* There is no queue, so a thread must be free. One is by the time that its task goes to `after`. */
void pool_run(Pool *pool, void *task);
