#include "service/admission.h"

#include <math.h>

#define OVERRUN 2        /* a task leaves its lane once it has taken this many times the lane's limit */
#define TASKS_PER_CORE 4 /* bounds the threads when many estimates are wrong */

static const double lane_seconds[] = {[TASK_QUICK] = 1, [TASK_SHORT] = 20};

double task_seconds_run(const Task *task)
{
    return task->started ? (g_get_monotonic_time() - task->started) / 1e6 : 0;
}

/* A remote task stays in its lane, since those behind it give up waiting by themselves. */
TaskLane task_lane(const Task *task)
{
    double seconds = fmax(task->cost.seconds, task->is_remote ? 0 : task_seconds_run(task) / OVERRUN);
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

/* Remote workers may have had hundreds of jobs when the daemon died, so one death is too little to hold them
 * all up for. */
static bool is_suspect(const Admission *admission, const Task *task)
{
    return task->deaths > (admission->remote.places > 0 ? 1 : 0);
}

Census admission_census(const Admission *admission)
{
    Census census = {admission, .bytes = admission->lent_bytes};
    for (size_t i = 0; i < admission->running->len; i++) {
        const Task *task = admission->running->pdata[i];
        (task->is_remote ? census.away : census.here)[task_lane(task)]++;
        census.all_here += !task->is_remote;
        census.bytes += bytes_here(task, task->is_remote);
        census.has_suspect |= is_suspect(admission, task);
    }
    return census;
}

/* A task that a lowered budget can never hold is let in, to be refused when it claims. */
static bool has_memory(const Census *census, const Task *task)
{
    double bytes = bytes_here(task, admission_sends_away(census->admission, task));
    double budget = census->admission->memory_bytes;
    return bytes == 0 || bytes > budget || census->bytes + bytes <= budget;
}

/* All but quick tasks plan their work for two cores. */
bool census_has_cores_here(const Census *census, TaskLane lane)
{
    size_t cores = census->admission->cores;
    return census->here[lane] < (lane <= TASK_QUICK ? cores : MAX(1, cores / 2)) &&
           census->all_here < (TASKS_PER_CORE + (lane == TASK_AWAITED)) * cores;
}

/* Where tasks are brief, some more have their data ready, so that no worker waits for it to be read. */
static bool has_place_away(const Census *census, TaskLane lane)
{
    size_t places = census->admission->remote.places;
    return census->away[lane] < (lane == TASK_LONG ? places : places + 1 + places / 4);
}

static bool has_cores(const Census *census, const Task *task)
{
    return admission_sends_away(census->admission, task) ? has_place_away(census, task_lane(task))
                                                         : census_has_cores_here(census, task_lane(task));
}

static bool lacks_only_memory(const Census *census, const Task *task)
{
    return has_cores(census, task) && !has_memory(census, task);
}

/* Only a quick task may pass one that waits for memory, or a large task might never find room. */
static bool has_its_turn(const Census *census, const Task *task)
{
    const Admission *admission = census->admission;
    TaskLane lane = task_lane(task);
    for (const GList *link = admission->waiting.head; link && lane > TASK_QUICK; link = link->next) {
        const Task *other = link->data;
        if (other->order >= task->order)
            break;
        bool is_alike = admission_sends_away(admission, other) == admission_sends_away(admission, task);
        if ((is_alike && task_lane(other) == lane) || lacks_only_memory(census, other))
            return false;
    }
    return true;
}

bool census_allows(const Census *census, const Task *task)
{
    return has_cores(census, task) && has_memory(census, task) && has_its_turn(census, task) &&
           !(census->has_suspect && is_suspect(census->admission, task));
}

bool census_can_lend(const Census *census, size_t bytes)
{
    for (const GList *link = census->admission->waiting.head; link; link = link->next)
        if (lacks_only_memory(census, link->data))
            return false;
    return census->bytes + bytes <= census->admission->memory_bytes;
}
