/* The life of a job, from being queued to its end. Every call must be within a CHANGE, and keeps storage and
 * the lines in memory in step. */
#pragma once

#include "service/line.h"

/* Takes up the jobs that storage holds as queued or running, at the start. */
bool queue_recover(Service *service, GError **error);
/* Records the running jobs as queued, and forgets everyone who waits. No job starts or ends afterwards. */
void queue_suspend(Service *service);

/* Whether a request may add a job. The daemon's own triggers always may, since they add one to a model at
 * most. */
bool queue_has_room(const Service *service, GError **error);
/* Queues a job, or gives the one that is already waiting to do the same. `folds` is 0 for a training. */
Job *queue_add(Service *service, Model *model, JobType type, size_t folds, const char *trigger,
               GError **error);
/* Follows a change of the spec, for which storage queued `training`: cancels the model's other jobs. */
void queue_respecify(Service *service, Model *model, int64_t training);

/* Whether the job may still start or end. */
bool queue_holds(const Job *job);
bool queue_start(Job *job, GError **error);
/* Makes a running job a queued one again, in its old place, without counting the attempt. */
void queue_put_back(Job *job);
/* Stores and serves a version while the job goes on. `version` is the loaded form of `stored`. */
bool queue_publish(Job *job, const NewVersion *stored, Version *version, GError **error);

/* These end the job and call its waiters; the job must not be used afterwards without a reference. On failure
 * they change nothing. `version` is the loaded form of `end->version`, or NULL. */
bool queue_end(Job *job, const JobEnd *end, Version *version, GError **error);
bool queue_cancel(Job *job, GError **error);
/* Ends the job even if storage cannot record that yet. Until it has, a restart runs the job again. */
void queue_fail(Job *job, const char *message);
/* Tries again to record such ends. False if some remain. */
bool queue_store_ends(Service *service);
