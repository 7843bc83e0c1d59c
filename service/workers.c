#include "service/workers.h"

#include <malloc.h>
#include <math.h>
#include <sys/resource.h>
#include <unistd.h>

#include "service/alarm.h"
#include "service/held.h"

#define NICENESS 10
#define BUDGET_SHARE 0.9 /* the rest is for finishing and storing the best result so far */
#define OVERRUN 2        /* a task leaves its lane once it has taken this many times the lane's limit */
#define TASKS_PER_CORE 4 /* bounds the threads when many estimates are wrong */
#define TICK (50 * G_TIME_SPAN_MILLISECOND)

typedef enum { AWAITED, QUICK, SHORT, LONG } TaskLane;
static const double lane_seconds[] = {[QUICK] = 1, [SHORT] = 20};

struct Workers {
    size_t cores;
    Crew *crew;
    pthread_t dispatcher;
    Alarm alarm;

    pthread_mutex_t lock; /* guards what follows, and the tasks' private members */
    GQueue waiting;       /* of Task, by order */
    GPtrArray *running;   /* of Task */
    GArray *ended;        /* of pthread_t, to be joined */
    size_t threads;       /* started and not yet joined */
    size_t memory_bytes, lent_bytes;
    uint64_t submitted;
    bool stopping;
};

void workers_lower_priority(void)
{
    setpriority(PRIO_PROCESS, gettid(), getpriority(PRIO_PROCESS, getpid()) + NICENESS);
}

static double seconds_run(const Task *task)
{
    return task->started ? (g_get_monotonic_time() - task->started) / 1e6 : 0;
}

static TaskLane lane_of(const Task *task)
{
    double seconds = fmax(task->cost.seconds, seconds_run(task) / OVERRUN);
    if (seconds <= lane_seconds[QUICK])
        return task->awaited ? AWAITED : QUICK;
    return seconds <= lane_seconds[SHORT] ? SHORT : LONG;
}

static double memory_reserved(const Workers *workers)
{
    double bytes = workers->lent_bytes;
    for (size_t i = 0; i < workers->running->len; i++)
        bytes += ((const Task *)workers->running->pdata[i])->cost.bytes;
    return bytes;
}

/* A task that a lowered budget can never hold is let in, to be refused when it claims. */
static bool has_memory(const Workers *workers, const Task *task)
{
    double bytes = task->cost.bytes, budget = workers->memory_bytes;
    return bytes == 0 || bytes > budget || memory_reserved(workers) + bytes <= budget;
}

/* All but quick tasks plan their work for two cores. */
static bool has_cores(const Workers *workers, const Task *task)
{
    TaskLane lane = lane_of(task);
    size_t taken = 0, slots = lane <= QUICK ? workers->cores : MAX(1, workers->cores / 2);
    for (size_t i = 0; i < workers->running->len; i++)
        taken += lane_of(workers->running->pdata[i]) == lane;
    size_t most_tasks = (TASKS_PER_CORE + (lane == AWAITED)) * workers->cores;
    return taken < slots && workers->running->len < most_tasks;
}

/* Only a quick task may pass one that waits for memory, or a large task might never find room. */
static bool has_its_turn(const Workers *workers, const Task *task)
{
    TaskLane lane = lane_of(task);
    for (const GList *link = workers->waiting.head; link && lane > QUICK; link = link->next) {
        const Task *other = link->data;
        if (other->order >= task->order)
            break;
        if (lane_of(other) == lane || (has_cores(workers, other) && !has_memory(workers, other)))
            return false;
    }
    return true;
}

static bool would_join_a_suspect(const Workers *workers, const Task *task)
{
    for (size_t i = 0; task->suspect && i < workers->running->len; i++)
        if (((const Task *)workers->running->pdata[i])->suspect)
            return true;
    return false;
}

/* `task` is not among the running. */
static bool may_start(const Workers *workers, const Task *task)
{
    return has_cores(workers, task) && has_memory(workers, task) && has_its_turn(workers, task) &&
           !would_join_a_suspect(workers, task);
}

static int by_order(const void *a, const void *b, G_GNUC_UNUSED void *context)
{
    return ((const Task *)a)->order < ((const Task *)b)->order ? -1 : 1;
}

/* True if the task went back to waiting. */
static bool leave_running(Workers *workers, Task *task)
{
    HOLD(&workers->lock);
    g_ptr_array_remove_fast(workers->running, task);
    task->started = 0;
    bool deferred = task->deferred;
    task->deferred = false;
    return deferred;
}

static void *run_task(void *data)
{
    Task *task = data;
    Workers *workers = task->workers;
    bool awaited = task->awaited;
    if (!awaited)
        workers_lower_priority();
    task->run(task);
    if (!leave_running(workers, task)) {
        alarm_ring(&workers->alarm);
        task->release(task);
        if (!awaited) /* the next client would wait for it, and the daemon trims once requests ebb */
            malloc_trim(0);
    }
    HOLD(&workers->lock);
    pthread_t self = pthread_self();
    g_array_append_val(workers->ended, self);
    alarm_ring(&workers->alarm);
    return NULL;
}

/* If there is no thread to be had, the task waits for the next tick. */
static bool start_task(Workers *workers, Task *task)
{
    pthread_t thread;
    if (pthread_create(&thread, NULL, run_task, task) != 0)
        return false;
    g_ptr_array_add(workers->running, task);
    workers->threads++;
    return true;
}

static void start_waiting_tasks(Workers *workers, GPtrArray *dropped)
{
    for (GList *link = workers->waiting.head, *next; link; link = next) {
        Task *task = link->data;
        next = link->next;
        if (task->deferred)
            continue;
        if (workers->stopping || task->signal == WORK_CANCELLED)
            g_ptr_array_add(dropped, task);
        else if (!may_start(workers, task) || !start_task(workers, task))
            continue;
        g_queue_delete_link(&workers->waiting, link);
    }
}

static void signal_running_tasks(Workers *workers)
{
    for (size_t i = 0; i < workers->running->len; i++) {
        Task *task = workers->running->pdata[i];
        double budget = task->cost.budget_seconds;
        if (workers->stopping)
            task->signal = WORK_CANCELLED;
        else if (task->signal == WORK_GO_ON && budget > 0 && seconds_run(task) >= BUDGET_SHARE * budget)
            task->signal = WORK_OUT_OF_TIME;
    }
}

static void join_ended_threads(Workers *workers)
{
    size_t count;
    pthread_mutex_lock(&workers->lock);
    g_autofree pthread_t *threads = g_array_steal(workers->ended, &count);
    workers->threads -= count;
    pthread_mutex_unlock(&workers->lock);
    for (size_t i = 0; i < count; i++)
        pthread_join(threads[i], NULL);
}

static void release_task(void *data)
{
    Task *task = data;
    task->release(task);
}

static void *dispatch(void *data)
{
    Workers *workers = data;
    for (;;) {
        join_ended_threads(workers);
        GPtrArray *dropped = g_ptr_array_new_with_free_func(release_task);
        pthread_mutex_lock(&workers->lock);
        signal_running_tasks(workers);
        start_waiting_tasks(workers, dropped);
        bool idle = workers->threads == 0 && workers->waiting.length == 0, stopping = workers->stopping;
        pthread_mutex_unlock(&workers->lock);
        g_ptr_array_unref(dropped);
        if (idle && stopping)
            return NULL;
        alarm_sleep(&workers->alarm, 0, idle ? G_TIME_SPAN_DAY : TICK);
    }
}

Workers *workers_new(size_t cores, size_t memory_bytes)
{
    Workers *workers = g_new(Workers, 1);
    *workers = (Workers){.cores = cores,
                         .crew = crew_new(cores - 1, workers_lower_priority),
                         .alarm = ALARM_INIT,
                         .lock = PTHREAD_MUTEX_INITIALIZER,
                         .running = g_ptr_array_new(),
                         .ended = g_array_new(false, false, sizeof(pthread_t)),
                         .memory_bytes = memory_bytes};
    if (pthread_create(&workers->dispatcher, NULL, dispatch, workers) != 0)
        g_error("cannot start the thread that dispatches jobs");
    return workers;
}

void workers_set_memory(Workers *workers, size_t memory_bytes)
{
    HOLD(&workers->lock);
    workers->memory_bytes = memory_bytes;
    alarm_ring(&workers->alarm);
}

void workers_stop(Workers *workers)
{
    pthread_mutex_lock(&workers->lock);
    bool stopped = workers->stopping;
    workers->stopping = true;
    pthread_mutex_unlock(&workers->lock);
    if (stopped)
        return;
    alarm_ring(&workers->alarm);
    pthread_join(workers->dispatcher, NULL);
}

void workers_free(Workers *workers)
{
    workers_stop(workers);
    crew_free(workers->crew);
    g_ptr_array_unref(workers->running);
    g_array_unref(workers->ended);
    g_free(workers);
}

WorkersMemory workers_memory(Workers *workers)
{
    HOLD(&workers->lock);
    return (WorkersMemory){memory_reserved(workers), workers->memory_bytes};
}

bool workers_lend(void *context, size_t bytes)
{
    Workers *workers = context;
    HOLD(&workers->lock);
    for (const GList *link = workers->waiting.head; link; link = link->next)
        if (has_cores(workers, link->data) && !has_memory(workers, link->data))
            return false;
    if (memory_reserved(workers) + bytes > workers->memory_bytes)
        return false;
    workers->lent_bytes += bytes;
    return true;
}

void workers_repay(void *context, size_t bytes)
{
    Workers *workers = context;
    HOLD(&workers->lock);
    workers->lent_bytes -= bytes;
    alarm_ring(&workers->alarm);
}

void workers_submit(Workers *workers, Task *task)
{
    HOLD(&workers->lock);
    task->workers = workers;
    task->order = workers->submitted++;
    g_queue_push_tail(&workers->waiting, task);
    alarm_ring(&workers->alarm);
}

void workers_cancel(Workers *workers, Task *task)
{
    HOLD(&workers->lock);
    task->signal = WORK_CANCELLED;
    alarm_ring(&workers->alarm);
}

Claim task_claim(Task *task, TaskCost cost, GError **error)
{
    Workers *workers = task->workers;
    HOLD(&workers->lock);
    if (cost.bytes > workers->memory_bytes) {
        g_set_error(error, FORECASTD_ERROR, ERROR_TOO_LARGE,
                    "this needs about %.1f MB of memory, and the budget for jobs is %.1f MB; name fewer "
                    "`targets`, a coarser `frequency` or a lighter `kind`, or raise the setting `job-memory`",
                    cost.bytes / 1e6, workers->memory_bytes / 1e6);
        return CLAIM_REFUSED;
    }
    g_ptr_array_remove_fast(workers->running, task);
    task->cost = cost;
    task->started = 0;
    if (task->signal == WORK_OUT_OF_TIME)
        task->signal = WORK_GO_ON;
    task->deferred = !may_start(workers, task);
    alarm_ring(&workers->alarm);
    if (task->deferred) {
        g_queue_insert_sorted(&workers->waiting, task, by_order, NULL);
        return CLAIM_DEFERRED;
    }
    if (task->awaited && lane_of(task) != AWAITED)
        workers_lower_priority();
    task->started = g_get_monotonic_time();
    g_ptr_array_add(workers->running, task);
    return CLAIM_GRANTED;
}

static double monotonic_seconds(void)
{
    return g_get_monotonic_time() / 1e6;
}

Work task_work(Task *task)
{
    Workers *workers = task->workers;
    HOLD(&workers->lock);
    /* Beside another task the crew has no core to spare, and a client would wait for its niced threads. */
    bool alone = lane_of(task) == AWAITED && workers->running->len > 1;
    return (Work){.crew = alone ? NULL : workers->crew, .signal = &task->signal, .clock = monotonic_seconds};
}
