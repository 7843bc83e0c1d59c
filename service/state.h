/* What the files of the service share. Storage is the record of models and jobs; this is the part of it that
 * is alive. `lock` is held across each write that changes either, so the two agree whenever it is free. It is
 * therefore held during I/O: the event loop and forecasts do without it. */
#pragma once

#include "service/alarm.h"
#include "service/held.h"
#include "service/jobs.h"
#include "service/registry.h"
#include "service/schedule.h"
#include "service/workers.h"

typedef struct {
    ModelRecord *record;
    Retrain retrain;
    int64_t ended, took; /* of the last training, in microseconds */
    GQueue jobs;         /* of Job, in the order that they will run; only the first is with the workers */
} Model;

/* A job that has not ended. Counted: its model holds a reference, and so do the workers. */
typedef struct {
    Task task;
    atomic_size_t references;

    /* Immutable. A change of the spec cancels the job or replaces this object. */
    Service *service;
    int64_t id, generation;
    JobType type;
    size_t folds; /* of a backtest */
    char *name, *spec, *trigger;
    DatasetState dataset; /* when it was queued */

    _Atomic double progress, loss;

    /* Under the service's lock. */
    Model *model; /* NULL once it has left the queue */
    bool submitted;
    int64_t started; /* on the monotonic clock; 0 while it waits */
    TaskCost cost;
    GSList *waiters;
} Job;

typedef struct {
    atomic_size_t pending, running;
    atomic_uint_fast64_t ended[JOB_STATES], microseconds;
} JobCounts;

struct Service {
    Store *store;
    Registry *registry;
    Workers *workers;
    pthread_t scheduler;
    bool scheduling; /* whether that thread runs; for whoever starts and stops the service */
    Alarm alarm;     /* the scheduler's: rung by new data and by any change to a model */
    JobCounts counts;

    pthread_mutex_t lock; /* guards what follows */
    ServiceSettings settings;
    GHashTable *models; /* name to Model */
    GHashTable *jobs;   /* id to Job */
    bool stopping;
    bool jobs_ended; /* since finished jobs were last pruned */
};
