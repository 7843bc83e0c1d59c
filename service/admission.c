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

double admission_reserved(const Admission *admission)
{
    double bytes = admission->lent_bytes;
    for (size_t i = 0; i < admission->running->len; i++)
        bytes += ((const Task *)admission->running->pdata[i])->cost.bytes;
    return bytes;
}

/* A task that a lowered budget can never hold is let in, to be refused when it claims. */
static bool has_memory(const Admission *admission, const Task *task)
{
    double bytes = task->cost.bytes, budget = admission->memory_bytes;
    return bytes == 0 || bytes > budget || admission_reserved(admission) + bytes <= budget;
}

/* All but quick tasks plan their work for two cores. */
static bool has_cores(const Admission *admission, const Task *task)
{
    TaskLane lane = task_lane(task);
    size_t taken = 0, slots = lane <= TASK_QUICK ? admission->cores : MAX(1, admission->cores / 2);
    for (size_t i = 0; i < admission->running->len; i++)
        taken += task_lane(admission->running->pdata[i]) == lane;
    size_t most_tasks = (TASKS_PER_CORE + (lane == TASK_AWAITED)) * admission->cores;
    return taken < slots && admission->running->len < most_tasks;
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
        if (task_lane(other) == lane || lacks_only_memory(admission, other))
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
