#include "service/admission.h"

#include <math.h>

#define OVERRUN 2        /* a task leaves its lane once it has taken this many times the lane's limit */
#define TASKS_PER_CORE 4 /* bounds the threads when many estimates are wrong */

static const double lane_seconds[] = {[TASK_QUICK] = 1, [TASK_SHORT] = 20};

double task_seconds_run(const Task *task)
{
    return task->started ? (g_get_monotonic_time() - task->started) / 1e6 : 0;
}

TaskLane task_lane(const Task *task)
{
    double seconds = fmax(task->cost.seconds, task_seconds_run(task) / OVERRUN);
    if (seconds <= lane_seconds[TASK_QUICK])
        return task->awaited ? TASK_AWAITED : TASK_QUICK;
    return seconds <= lane_seconds[TASK_SHORT] ? TASK_SHORT : TASK_LONG;
}

double task_patience(TaskCost cost)
{
    TaskLane lane = task_lane(&(Task){.cost = cost});
    return lane == TASK_LONG ? INFINITY : OVERRUN * lane_seconds[lane];
}

bool admission_sends_away(const Admission *admission, const Task *task)
{
    return task->cost.may_leave && remote_room_holds(admission->remote, task->cost);
}

static double bytes_here(const Task *task, bool is_remote)
{
    return is_remote ? task->cost.bytes_if_remote : task->cost.bytes;
}

double admission_reserved(const Admission *admission)
{
    double bytes = admission->lent_bytes;
    for (size_t i = 0; i < admission->running->len; i++) {
        const Task *task = admission->running->pdata[i];
        bytes += bytes_here(task, task->is_remote);
    }
    return bytes;
}

/* A task that a lowered budget can never hold is let in, to be refused when it claims. */
static bool has_memory(const Admission *admission, const Task *task)
{
    double bytes = bytes_here(task, admission_sends_away(admission, task)), budget = admission->memory_bytes;
    return bytes == 0 || bytes > budget || admission_reserved(admission) + bytes <= budget;
}

/* All but quick tasks plan their work for two cores. Where remote tasks are brief, some more have their data
 * ready, so that no worker waits for it to be read. */
static size_t slots_in(const Admission *admission, TaskLane lane, bool is_remote)
{
    size_t places = admission->remote.places;
    if (is_remote)
        return lane == TASK_LONG ? places : places + 1 + places / 4;
    return lane <= TASK_QUICK ? admission->cores : MAX(1, admission->cores / 2);
}

static bool has_cores(const Admission *admission, const Task *task)
{
    TaskLane lane = task_lane(task);
    bool is_remote = admission_sends_away(admission, task);
    size_t alike = 0, taken = 0;
    for (size_t i = 0; i < admission->running->len; i++) {
        const Task *other = admission->running->pdata[i];
        alike += other->is_remote == is_remote;
        taken += other->is_remote == is_remote && task_lane(other) == lane;
    }
    size_t most_tasks = (TASKS_PER_CORE + (lane == TASK_AWAITED)) * admission->cores;
    return taken < slots_in(admission, lane, is_remote) && (is_remote || alike < most_tasks);
}

static bool lacks_only_memory(const Admission *admission, const Task *task)
{
    return has_cores(admission, task) && !has_memory(admission, task);
}

/* Only a quick task may pass one that waits for memory, or a large task might never find room. */
static bool has_its_turn(const Admission *admission, const Task *task)
{
    TaskLane lane = task_lane(task);
    for (const GList *link = admission->waiting.head; link && lane > TASK_QUICK; link = link->next) {
        const Task *other = link->data;
        if (other->order >= task->order)
            break;
        bool is_alike = admission_sends_away(admission, other) == admission_sends_away(admission, task);
        if ((is_alike && task_lane(other) == lane) || lacks_only_memory(admission, other))
            return false;
    }
    return true;
}

static bool would_join_a_suspect(const Admission *admission, const Task *task)
{
    for (size_t i = 0; task->suspect && i < admission->running->len; i++)
        if (((const Task *)admission->running->pdata[i])->suspect)
            return true;
    return false;
}

bool admission_allows(const Admission *admission, const Task *task)
{
    return has_cores(admission, task) && has_memory(admission, task) && has_its_turn(admission, task) &&
           !would_join_a_suspect(admission, task);
}

bool admission_can_lend(const Admission *admission, size_t bytes)
{
    for (const GList *link = admission->waiting.head; link; link = link->next)
        if (lacks_only_memory(admission, link->data))
            return false;
    return admission_reserved(admission) + bytes <= admission->memory_bytes;
}
