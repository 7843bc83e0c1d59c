#include "service/workers.h"

#include <malloc.h>
#include <sys/resource.h>
#include <unistd.h>

#include "service/admission.h"
#include "service/alarm.h"
#include "service/held.h"

#define NICENESS 10
#define BUDGET_SHARE 0.9 /* the rest is for finishing and storing the best result so far */
#define TICK (50 * G_TIME_SPAN_MILLISECOND)

struct Workers {
    Crew *crew;
    pthread_t dispatcher;
    Alarm alarm;

    pthread_mutex_t lock; /* guards what follows, and the tasks' private members */
    Admission admission;
    GArray *ended;  /* of pthread_t, to be joined */
    size_t threads; /* started and not yet joined */
    uint64_t submitted;
    bool stopping;
};

void workers_lower_priority(void)
{
    setpriority(PRIO_PROCESS, gettid(), getpriority(PRIO_PROCESS, getpid()) + NICENESS);
}

double workers_clock(void)
{
    return g_get_monotonic_time() / 1e6;
}

double task_seconds_allowed(TaskCost cost)
{
    return BUDGET_SHARE * cost.budget_seconds;
}

static int by_order(const void *a, const void *b, G_GNUC_UNUSED void *context)
{
    return ((const Task *)a)->order < ((const Task *)b)->order ? -1 : 1;
}

/* True if the task went back to waiting. */
static bool leave_running(Workers *workers, Task *task)
{
    HOLD(&workers->lock);
    g_ptr_array_remove_fast(workers->admission.running, task);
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
    task->is_remote = admission_sends_away(&workers->admission, task);
    if (pthread_create(&thread, NULL, run_task, task) != 0)
        return false;
    g_ptr_array_add(workers->admission.running, task);
    workers->threads++;
    return true;
}

static void start_waiting_tasks(Workers *workers, GPtrArray *dropped)
{
    Census census = admission_census(&workers->admission);
    for (GList *link = workers->admission.waiting.head, *next; link; link = next) {
        Task *task = link->data;
        next = link->next;
        if (task->deferred)
            continue;
        if (workers->stopping || task->signal == WORK_CANCELLED)
            g_ptr_array_add(dropped, task);
        else if (census_allows(&census, task) && start_task(workers, task))
            census = admission_census(&workers->admission);
        else
            continue;
        g_queue_delete_link(&workers->admission.waiting, link);
    }
}

static void signal_running_tasks(Workers *workers)
{
    for (size_t i = 0; i < workers->admission.running->len; i++) {
        Task *task = workers->admission.running->pdata[i];
        double allowed =
            task->is_remote ? 0 : task_seconds_allowed(task->cost); /* the worker keeps its time */
        if (workers->stopping)
            task->signal = WORK_CANCELLED;
        else if (task->signal == WORK_GO_ON && allowed > 0 && task_seconds_run(task) >= allowed)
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
        bool idle = workers->threads == 0 && workers->admission.waiting.length == 0,
             stopping = workers->stopping;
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
    *workers =
        (Workers){.crew = crew_new(cores - 1, workers_lower_priority),
                  .alarm = ALARM_INIT,
                  .lock = PTHREAD_MUTEX_INITIALIZER,
                  .admission = {.cores = cores, .memory_bytes = memory_bytes, .running = g_ptr_array_new()},
                  .ended = g_array_new(false, false, sizeof(pthread_t))};
    if (pthread_create(&workers->dispatcher, NULL, dispatch, workers) != 0)
        g_error("cannot start the thread that dispatches jobs");
    return workers;
}

void workers_set_memory(Workers *workers, size_t memory_bytes)
{
    HOLD(&workers->lock);
    workers->admission.memory_bytes = memory_bytes;
    alarm_ring(&workers->alarm);
}

void workers_set_remote_room(Workers *workers, RemoteRoom room)
{
    HOLD(&workers->lock);
    workers->admission.remote = room;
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
    g_ptr_array_unref(workers->admission.running);
    g_array_unref(workers->ended);
    g_free(workers);
}

bool workers_have_cores(Workers *workers, TaskCost cost)
{
    HOLD(&workers->lock);
    Census census = admission_census(&workers->admission);
    return census_has_cores_here(&census, task_lane(&(Task){.cost = cost}));
}

WorkersMemory workers_memory(Workers *workers)
{
    HOLD(&workers->lock);
    return (WorkersMemory){admission_census(&workers->admission).bytes, workers->admission.memory_bytes};
}

bool workers_lend(void *context, size_t bytes)
{
    Workers *workers = context;
    HOLD(&workers->lock);
    Census census = admission_census(&workers->admission);
    if (!census_can_lend(&census, bytes))
        return false;
    workers->admission.lent_bytes += bytes;
    return true;
}

void workers_repay(void *context, size_t bytes)
{
    Workers *workers = context;
    HOLD(&workers->lock);
    workers->admission.lent_bytes -= bytes;
    alarm_ring(&workers->alarm);
}

void workers_submit(Workers *workers, Task *task)
{
    HOLD(&workers->lock);
    task->workers = workers;
    task->order = workers->submitted++;
    g_queue_push_tail(&workers->admission.waiting, task);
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
    if (cost.bytes > workers->admission.memory_bytes) {
        g_set_error(error, FORECASTD_ERROR, ERROR_TOO_LARGE,
                    "this needs about %.1f MB of memory, and the budget for jobs is %.1f MB; name fewer "
                    "`targets`, a coarser `frequency` or a lighter `kind`, or raise the setting `job-memory`",
                    cost.bytes / 1e6, workers->admission.memory_bytes / 1e6);
        return CLAIM_REFUSED;
    }
    g_ptr_array_remove_fast(workers->admission.running, task);
    task->cost = cost;
    task->started = 0;
    if (task->signal == WORK_OUT_OF_TIME)
        task->signal = WORK_GO_ON;
    Census census = admission_census(&workers->admission);
    task->deferred = !census_allows(&census, task);
    alarm_ring(&workers->alarm);
    if (task->deferred) {
        g_queue_insert_sorted(&workers->admission.waiting, task, by_order, NULL);
        return CLAIM_DEFERRED;
    }
    if (task->awaited && task_lane(task) != TASK_AWAITED)
        workers_lower_priority();
    task->is_remote = admission_sends_away(&workers->admission, task);
    task->started = g_get_monotonic_time();
    g_ptr_array_add(workers->admission.running, task);
    return CLAIM_GRANTED;
}

Work task_work(Task *task)
{
    Workers *workers = task->workers;
    HOLD(&workers->lock);
    /* Beside another task the crew has no core to spare, and a client would wait for its niced threads. */
    bool alone = task_lane(task) == TASK_AWAITED && workers->admission.running->len > 1;
    return (Work){.crew = alone ? NULL : workers->crew, .signal = &task->signal, .clock = workers_clock};
}
