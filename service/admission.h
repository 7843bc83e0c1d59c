/* Which task may start, given the cores and the memory that the others hold or wait for. Private to
 * workers.c, which calls it under its lock. */
#pragma once

#include "service/workers.h"

typedef enum { TASK_AWAITED, TASK_QUICK, TASK_SHORT, TASK_LONG, TASK_LANES } TaskLane;

typedef struct {
    size_t cores, memory_bytes, lent_bytes;
    RemoteRoom remote;
    GQueue waiting;     /* of Task, by order */
    GPtrArray *running; /* of Task */
} Admission;

/* Since its claim was granted. */
double task_seconds_run(const Task *task);
TaskLane task_lane(const Task *task);

/* Whether the task would be a remote one if it started now. */
bool admission_sends_away(const Admission *admission, const Task *task);

/* What the running tasks hold. It is counted once for all who wait, since both may be thousands, and holds
 * until a task starts or ends. */
typedef struct {
    const Admission *admission;
    size_t here[TASK_LANES], away[TASK_LANES], all_here;
    double bytes; /* with those that are lent */
    bool has_suspect;
} Census;

Census admission_census(const Admission *admission);
/* `task` is not among the running. */
bool census_allows(const Census *census, const Task *task);
bool census_has_cores_here(const Census *census, TaskLane lane);
bool census_can_lend(const Census *census, size_t bytes);
