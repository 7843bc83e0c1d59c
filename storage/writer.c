/* Writes take turns. One that finds nobody writing is made by its own thread, which spares two hand-offs. The
 * others wait for the writer thread, and share one transaction and one fsync. That thread also does the
 * upkeep. */
#include <semaphore.h>
#include <sys/resource.h>

#include "core/base/waiting.h"
#include "storage/internal.h"
#include "storage/rows.h"
#include "storage/schema.h"

#define IDLE_MICROSECONDS G_USEC_PER_SEC
/* In a stream of writes that their own threads make, the writer thread is woken for upkeep this often. */
#define TENDING_MICROSECONDS 50000

/* Lives on the stack of the thread that waits for it. */
struct Write {
    Operation *operation;
    void *argument;
    bool alone, undoes, frees, has_steps;
    GError *error;
    sem_t finished;
    Write *next;
};

static void announce(Store *store, const GPtrArray *revised)
{
    pthread_mutex_lock(&store->listener_lock);
    for (size_t i = 0; i < revised->len && store->listener; i++)
        store->listener(revised->pdata[i], store->listener_context);
    pthread_mutex_unlock(&store->listener_lock);
}

static void publish(Store *store)
{
    g_autoptr(GPtrArray) revised = g_ptr_array_new_with_free_func(g_free);
    for (size_t i = 0; i < store->mirror.staged->len; i++) {
        const Dataset *dataset = store->mirror.staged->pdata[i];
        store->counted.points_written +=
            dataset->next.state.points_written - dataset->now.state.points_written;
    }
    store->counted.commits++;
    store->counted.folds += store->log.next.size.rows < store->log.now.size.rows;
    store->log.now = store->log.next;
    if (store->changes_widenings)
        kept_widenings_forget(store->kept_widenings);
    mirror_commit(&store->mirror, revised);
    announce(store, revised);
}

/* A commit that fails late, as at its fsync, is whole in the WAL, and a restart would take it for good. The
 * next commit overwrites it. */
static void bury_failed_commit(Sql *sql)
{
    GError *failure = g_steal_pointer(&sql->error);
    schema_stamp(sql);
    sql_rollback(sql);
    g_clear_error(&sql->error);
    sql->error = failure;
}

/* Runs the writes from `first` up to `end` in one transaction. */
static bool transact(Store *store, const Write *first, const Write *end, GError **error)
{
    Sql *sql = store->sql;
    int64_t start = g_get_monotonic_time();
    SQL_RUN(sql, "BEGIN IMMEDIATE");
    store->changes_widenings = false;
    for (const Write *write = first; write != end && sql_ok(sql); write = write->next)
        write->operation(store, write->argument);
    rows_save_datasets(sql, &store->mirror);
    bool commits = sql_ok(sql) && !first->undoes;
    if (commits)
        SQL_RUN(sql, "COMMIT");
    store->counted.commit_seconds += (double)(g_get_monotonic_time() - start) / G_USEC_PER_SEC;
    if (commits && sql_ok(sql)) {
        publish(store);
    } else {
        sql_rollback(sql);
        if (commits)
            bury_failed_commit(sql);
        mirror_rollback(&store->mirror);
        store->log.next = store->log.now;
    }
    return sql_take_error(sql, error);
}

static bool transact_one(Store *store, const Write *write, GError **error)
{
    if (write->has_steps) {
        write->operation(store, write->argument);
        return sql_take_error(store->sql, error);
    }
    if (transact(store, write, write->next, error))
        return true;
    if (!write->frees || !g_error_matches(*error, FORECASTD_ERROR, ERROR_NO_SPACE))
        return false;
    g_clear_error(error);
    upkeep_make_room(store);
    return transact(store, write, write->next, error);
}

bool writer_transact(Store *store, Operation *operation, void *argument, bool frees, GError **error)
{
    return transact_one(store, &(Write){.operation = operation, .argument = argument, .frees = frees}, error);
}

/* If any write of a group fails, each is run again by itself, so that only the guilty ones fail. */
static void run_group(Store *store, Write *group)
{
    store->is_idle = false;
    if (group->next && transact(store, group, NULL, NULL))
        return;
    for (Write *write = group; write; write = write->next) {
        if (!transact_one(store, write, &write->error) && error_status(write->error) >= 500)
            store->counted.failed_writes++;
    }
}

/* The caller holds the lock. */
static Write *take_group(Store *store)
{
    Write *group = store->first, *last = group;
    if (!group)
        return NULL;
    while (!last->alone && last->next && !last->next->alone)
        last = last->next;
    store->first = g_steal_pointer(&last->next);
    return group;
}

/* Shows the figures first, so that they include a write once it has returned. */
static void finish(Store *store, Write *group)
{
    store->counted.log_points = store->log.now.size.points;
    pthread_mutex_lock(&store->lock);
    store->figures = store->counted;
    pthread_mutex_unlock(&store->lock);
    while (group) {
        Write *write = group;
        group = write->next;
        sem_post(&write->finished);
    }
}

static bool has_work(const Store *store)
{
    return store->first || store->owes_upkeep || store->stopping;
}

/* Waits until there is work or nothing has been written for a while, and takes the turn. The caller holds the
 * lock. */
static void await_turn(Store *store)
{
    while (store->is_turn_taken || (!has_work(store) && g_get_monotonic_time() < store->idle_at))
        wait_until(&store->wake, &store->lock,
                   store->is_turn_taken ? g_get_monotonic_time() + IDLE_MICROSECONDS : store->idle_at);
    store->is_turn_taken = true;
}

static void end_turn(Store *store, bool owes_upkeep)
{
    pthread_mutex_lock(&store->lock);
    store->is_turn_taken = false;
    store->owes_upkeep = owes_upkeep;
    store->idle_at = g_get_monotonic_time() + IDLE_MICROSECONDS;
    bool wakes = has_work(store);
    pthread_mutex_unlock(&store->lock);
    /* Under the lock, the writer thread would wake only to wait for that. */
    if (wakes)
        pthread_cond_signal(&store->wake);
}

static void *run_writer(void *data)
{
    Store *store = data;
    for (;;) {
        pthread_mutex_lock(&store->lock);
        await_turn(store);
        store->is_idle |= !has_work(store);
        Write *group = take_group(store);
        bool stopping = store->stopping;
        pthread_mutex_unlock(&store->lock);
        if (!group && stopping)
            return NULL;
        if (group) {
            run_group(store, group);
            finish(store, group);
        }
        bool has_more = upkeep_step(store, store->is_idle);
        store->tended = g_get_monotonic_time();
        finish(store, NULL);
        end_turn(store, has_more);
    }
}

bool writer_start(Store *store, GError **error)
{
    finish(store, NULL);
    store->owes_upkeep = true;
    store->niceness = getpriority(PRIO_PROCESS, 0);
    int failure = pthread_create(&store->thread, NULL, run_writer, store);
    if (failure)
        return FAIL(error, ERROR_INTERNAL, "cannot start the writer thread: %s", g_strerror(failure));
    pthread_setname_np(store->thread, "writer");
    store->started = true;
    return true;
}

void writer_stop(Store *store)
{
    if (!store->started)
        return;
    pthread_mutex_lock(&store->lock);
    store->stopping = true;
    pthread_cond_signal(&store->wake);
    pthread_mutex_unlock(&store->lock);
    pthread_join(store->thread, NULL);
}

/* Returns whether the caller has got the turn instead. A niced thread never does, since it could hold up the
 * others' writes for long. */
static bool enqueue(Store *store, Write *write)
{
    bool may_write = !write->alone && getpriority(PRIO_PROCESS, 0) <= store->niceness;
    pthread_mutex_lock(&store->lock);
    bool is_free = !store->is_turn_taken && !has_work(store);
    if (is_free && may_write) {
        store->is_turn_taken = true;
    } else {
        *(store->first ? &store->last->next : &store->first) = write;
        store->last = write;
    }
    pthread_mutex_unlock(&store->lock);
    if (is_free && !may_write)
        pthread_cond_signal(&store->wake);
    return is_free && may_write;
}

static bool submit(Store *store, Write *write, GError **error)
{
    sem_init(&write->finished, 0, 0);
    if (enqueue(store, write)) {
        run_group(store, write);
        finish(store, write);
        end_turn(store, g_get_monotonic_time() - store->tended >= TENDING_MICROSECONDS ||
                            log_wants_folding(&store->log));
    }
    while (sem_wait(&write->finished) != 0)
        continue;
    sem_destroy(&write->finished);
    if (!write->error)
        return true;
    g_propagate_error(error, write->error);
    return false;
}

bool store_write(Store *store, Operation *operation, void *argument, GError **error)
{
    return submit(store, &(Write){.operation = operation, .argument = argument}, error);
}

bool store_write_alone(Store *store, Operation *operation, void *argument, GError **error)
{
    return submit(store, &(Write){.operation = operation, .argument = argument, .alone = true}, error);
}

bool store_write_to_free(Store *store, Operation *operation, void *argument, GError **error)
{
    return submit(store, &(Write){.operation = operation, .argument = argument, .alone = true, .frees = true},
                  error);
}

bool store_write_in_steps(Store *store, Operation *operation, void *argument, GError **error)
{
    return submit(store,
                  &(Write){.operation = operation, .argument = argument, .alone = true, .has_steps = true},
                  error);
}

bool store_write_and_undo(Store *store, Operation *operation, void *argument, GError **error)
{
    return submit(
        store, &(Write){.operation = operation, .argument = argument, .alone = true, .undoes = true}, error);
}
