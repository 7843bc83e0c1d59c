/* Each model's line of jobs, in memory alone: they go to the workers one at a time, in order. queue.h keeps
 * storage in step with it. Every call but job_await must be within a CHANGE. */
#pragma once

#include "service/state.h"

/* Adds a job at the end. The model holds the reference. */
Job *line_enter(Service *service, Model *model, int64_t id, JobType type, size_t folds, const char *trigger);
/* Gives the first job to the workers, unless they have it or it must wait for embeddings. */
void line_advance(Service *service, Model *model);
/* Advances the lines that waited for embeddings. While some still do, it rings the alarm again. */
void line_release_held(Service *service);
/* Stops the job and calls its waiters. It must not be used afterwards without a reference. */
void line_leave(Job *job);
/* The same for all of the model's jobs, as after it was deleted. */
void line_drop_all(Model *model);

/* The job no longer counts as running. */
void job_stop_clock(Job *job);
/* Needs the service's lock. */
void job_await(Job *job, JobEnded *ended, void *context);
