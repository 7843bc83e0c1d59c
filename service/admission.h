/* Which task may start, given the cores and the memory that the others hold or wait for. Private to
 * workers.c, which calls it under its lock. */
#pragma once

#include "service/workers.h"

typedef enum { TASK_AWAITED, TASK_QUICK, TASK_SHORT, TASK_LONG } TaskLane;

typedef struct {
    size_t cores, memory_bytes, lent_bytes;
    RemoteRoom remote;
    GQueue waiting;     /* of Task, by order */
    GPtrArray *running; /* of Task */
} Admission;

/* Since its claim was granted. */
double task_seconds_run(const Task *task);
TaskLane task_lane(const Task *task);

/* The bytes that are lent, or that running tasks have claimed. */
double admission_reserved(const Admission *admission);
/* Whether the task would be a remote one if it started now. */
bool admission_sends_away(const Admission *admission, const Task *task);
/* `task` is not among the running. */
bool admission_allows(const Admission *admission, const Task *task);
bool admission_can_lend(const Admission *admission, size_t bytes);
