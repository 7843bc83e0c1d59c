#include "api/server/pool.h"

#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <semaphore.h>
#include <unistd.h>

#define TAKEN_AT_ONCE 64

typedef struct {
    Pool *pool;
    pthread_t thread;
    sem_t go;
    void *task; /* NULL tells it to end */
} PoolThread;

struct Pool {
    PoolStep *work, *after;
    int done[2]; /* a pipe, into which a thread writes its address once it has done its task */
    uv_poll_t poll;
    GPtrArray *idle; /* a stack */
    PoolThread threads[];
};

static void *take_tasks(void *data)
{
    PoolThread *self = data;
    for (;;) {
        while (sem_wait(&self->go) != 0)
            continue;
        if (!self->task)
            return NULL;
        self->pool->work(self->task);
        /* The pipe has room for all the threads, so this neither waits nor fails. */
        if (write(self->pool->done[1], &data, sizeof data) < 0)
            g_error("cannot wake the event loop: %s", g_strerror(errno));
    }
}

static void finish_tasks(uv_poll_t *poll, int status G_GNUC_UNUSED, int events G_GNUC_UNUSED)
{
    Pool *pool = poll->data;
    void *done[TAKEN_AT_ONCE];
    ssize_t count = read(pool->done[0], done, sizeof done) / (ssize_t)sizeof *done;
    for (ssize_t i = 0; i < count; i++) {
        PoolThread *thread = done[i];
        g_ptr_array_add(pool->idle, thread);
        pool->after(g_steal_pointer(&thread->task));
    }
}

static bool start_thread(Pool *pool, PoolThread *thread, GError **error)
{
    thread->pool = pool;
    sem_init(&thread->go, 0, 0);
    int failure = pthread_create(&thread->thread, NULL, take_tasks, thread);
    if (failure)
        return FAIL(error, ERROR_INTERNAL, "cannot start a thread for requests: %s", g_strerror(failure));
    pthread_setname_np(thread->thread, "request");
    g_ptr_array_add(pool->idle, thread);
    return true;
}

Pool *pool_new(uv_loop_t *loop, size_t threads, PoolStep *work, PoolStep *after, GError **error)
{
    int done[2];
    if (pipe2(done, O_CLOEXEC | O_NONBLOCK) != 0)
        return FAIL_NULL(error, ERROR_INTERNAL, "cannot make a pipe: %s", g_strerror(errno));
    Pool *pool = g_malloc0(sizeof *pool + threads * sizeof *pool->threads);
    *pool = (Pool){work, after, {done[0], done[1]}, .idle = g_ptr_array_new()};
    uv_poll_init(loop, &pool->poll, done[0]);
    pool->poll.data = pool;
    uv_poll_start(&pool->poll, UV_READABLE, finish_tasks);
    for (size_t i = 0; i < threads; i++) {
        if (!start_thread(pool, &pool->threads[i], error)) {
            pool_close(pool);
            return NULL;
        }
    }
    return pool;
}

static void free_pool(uv_handle_t *poll)
{
    Pool *pool = poll->data;
    close(pool->done[0]);
    close(pool->done[1]);
    g_ptr_array_unref(pool->idle);
    g_free(pool);
}

void pool_close(Pool *pool)
{
    for (size_t i = 0; i < pool->idle->len; i++) {
        PoolThread *thread = pool->idle->pdata[i];
        sem_post(&thread->go);
        pthread_join(thread->thread, NULL);
        sem_destroy(&thread->go);
    }
    uv_close((uv_handle_t *)&pool->poll, free_pool);
}

void pool_run(Pool *pool, void *task)
{
    PoolThread *thread = g_ptr_array_steal_index(pool->idle, pool->idle->len - 1);
    thread->task = task;
    sem_post(&thread->go);
}
