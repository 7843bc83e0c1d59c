/* Where a stage of a job is computed: by a remote worker if there is one, and otherwise on the job's own
 * thread. For that thread. */
#pragma once

#include "core/compose/commission.h"
#include "service/state.h"

/* Zeroed but for the job. */
typedef struct {
    Job *job;
    TaskCost claimed;
    bool must_wait; /* a claim was deferred: the job's `run` must return, and is called again */
    char worker[WORKER_NAME_SIZE]; /* that did the last stage; empty if none did */
} Placement;

/* These give false with no error if the job must wait. */
bool placement_claim(Placement *placement, TaskCost cost, GError **error);
/* Under the last claim, which it makes again if the work comes back undone. */
bool placement_run(Placement *placement, Commission *commission, const Work *work, GError **error);
