/* Runs tasks, each on a niced thread of its own, when there are cores and memory for them. They share one
 * Crew, so a task that runs alone has every core.
 *
 * Tasks wait in three lanes by how long they take, so a long one never holds up a short one. Quick ones that
 * a client waits for have a fourth, and are not niced. A task's cost is not known until it has looked at its
 * data: it starts as if it cost nothing, and then claims what it needs. All calls are safe on any thread, and
 * only workers_stop blocks.
 *
 * While there are remote workers, a task that may leave takes one of their places in its lane, and no core.
 * Its thread then only sends the work away, and waits. */
#pragma once

#include <pthread.h>
#include <stdint.h>

#include "core/base/error.h"
#include "core/base/work.h"

typedef struct Workers Workers;

typedef struct {
    double seconds, bytes; /* estimates */
    double budget_seconds; /* WORK_OUT_OF_TIME is raised in time to end within this; 0 for never */
    bool may_leave;
    double bytes_if_remote; /* what it then holds here */
} TaskCost;

/* Until WORK_OUT_OF_TIME. */
double task_seconds_allowed(TaskCost cost);
/* How long it should wait for a remote worker before it runs here, so that long tasks hold up no short one.
 */
double task_patience(TaskCost cost);

typedef struct {
    size_t places; /* parts that all remote workers run at once */
    double bytes;  /* for jobs, on the largest of them */
} RemoteRoom;

static inline bool remote_room_holds(RemoteRoom room, TaskCost cost)
{
    return room.places > 0 && cost.bytes <= room.bytes;
}

/* The first member of whatever is to be run. The caller zeroes it and sets the public members. */
typedef struct Task Task;
struct Task {
    void (*run)(Task *task);
    /* Called once, under no lock, when the workers let go of the task: after `run`, or without it. */
    void (*release)(Task *task);
    bool awaited; /* by a client, who should not queue behind jobs */
    /* How often the daemon died while it ran. No two suspects run together, so the next death has one to
     * blame. */
    size_t deaths;

    /* Private to workers.c and admission.c. */
    Workers *workers;
    atomic_int signal;
    TaskCost cost;
    uint64_t order;
    int64_t started;
    bool is_remote; /* `run` may read it after a claim that was granted */
    bool deferred;  /* back among the waiting, though `run` has yet to return */
};

/* Nices the calling thread as a worker is. */
void workers_lower_priority(void);
/* For a Work. */
double workers_clock(void);

Workers *workers_new(size_t cores, size_t memory_bytes);
void workers_set_memory(Workers *workers, size_t memory_bytes);
void workers_set_remote_room(Workers *workers, RemoteRoom room);
/* Cancels every task, and returns when all have been released. None may be submitted afterwards. */
void workers_stop(Workers *workers);
void workers_free(Workers *workers);

/* Whether the lane of such a task has room here, just now. */
bool workers_have_cores(Workers *workers, TaskCost cost);

typedef struct {
    size_t reserved, budget;
} WorkersMemory;
WorkersMemory workers_memory(Workers *workers);
/* For a MemoryLender whose context is the Workers. Lends only what no task holds or waits for. */
bool workers_lend(void *context, size_t bytes);
void workers_repay(void *context, size_t bytes);

void workers_submit(Workers *workers, Task *task);
/* Raises WORK_CANCELLED. A task that is still waiting will not run. */
void workers_cancel(Workers *workers, Task *task);

typedef enum {
    CLAIM_GRANTED,
    CLAIM_DEFERRED, /* return from `run`, which is called again when there is room */
    CLAIM_REFUSED,  /* it needs more than the whole budget: ERROR_TOO_LARGE */
} Claim;

/* For `run`. The budget of time counts from a claim that is granted. A task may claim again for its next
 * stage, which gives up what it held. */
Claim task_claim(Task *task, TaskCost cost, GError **error);
/* For `run`: the crew, this task's signal and a clock. */
Work task_work(Task *task);
