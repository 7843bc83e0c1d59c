/* What the files of the service share. Storage is the record of models and jobs; this is the part of it that
 * is alive.
 *
 * Whoever changes either is in a CHANGE, so changes come one at a time. A commit may wait long behind a bulk
 * write, so a change lets go of `lock` meanwhile, and readers take only that. To a reader, storage can
 * therefore be one commit ahead of memory, and memory is what counts: it says what forecasts are made from.
 */
#pragma once

#include "service/adaptation.h"
#include "service/alarm.h"
#include "service/attempts.h"
#include "service/embedder.h"
#include "service/held.h"
#include "service/jobs.h"
#include "service/ledger.h"
#include "service/registry.h"
#include "service/remote/announcer.h"
#include "service/schedule.h"
#include "service/workers.h"

/* The version and the embeddings that reembedding.c last compared. */
typedef struct {
    int64_t active;
    const char *embedder;
    size_t width;
} Vetted;

/* How the error of a job begins that is given up for killing the daemon. Stored jobs are known by it. */
#define GIVEN_UP "given up: "

static inline bool says_given_up(const char *error)
{
    return error && g_str_has_prefix(error, GIVEN_UP);
}

typedef struct {
    ModelRecord *record;
    Vetted vetted;
    Retrain retrain;
    Adaptation adaptation;
    int64_t ended, took; /* of the last training, in microseconds */
    bool damaged;        /* as in ScheduleFacts */
    size_t given_up;     /* likewise */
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
    int64_t queued;       /* on the monotonic clock */

    _Atomic double progress, loss;

    /* Its worker's. */
    bool hurried;           /* it has had its try at a provisional version */
    double seconds_hurried; /* what that took of its budget */
    bool stays_here;        /* remote workers have failed its present stage */

    /* Under the service's lock. */
    Model *model; /* NULL once it has left the queue */
    bool submitted;
    int64_t started; /* on the monotonic clock; 0 while it waits */
    TaskCost cost;
    GSList *waiters;
} Job;

/* The end of a job that storage has not taken yet, as on a full disk. */
typedef struct {
    int64_t id, ended;
    JobState state;
    char error[];
} UnstoredEnd;

typedef struct {
    atomic_size_t pending, running;
    atomic_uint_fast64_t ended[JOB_STATES], microseconds;
} JobCounts;

#define WIDENING_SERIALS 256

struct Service {
    Store *store;
    Attempts *attempts;
    Registry *registry;
    Workers *workers;
    Board *board;
    Announcer *announcer; /* NULL without NATS */
    Embedder *embedder;
    Ledger *ledger;
    pthread_t scheduler;
    bool scheduling; /* whether that thread runs; for whoever starts and stops the service */
    Alarm alarm;     /* the scheduler's: rung by new data and by any change to a model */
    JobCounts counts;
    _Atomic int64_t widenings[WIDENING_SERIALS]; /* how many were stored, by a hash of the dataset's name */
    struct {
        atomic_size_t count,
            bytes; /* of the orders with the workers, and their tables; raised under `lock` */
    } instants;

    pthread_mutex_t change_lock; /* taken before `lock` */
    pthread_mutex_t lock;        /* guards what follows */
    ServiceSettings settings;
    GHashTable *models;   /* name to Model */
    GHashTable *jobs;     /* id to Job */
    GHashTable *unstored; /* id to UnstoredEnd */
    bool stopping;
    bool committing; /* a change has let go of `lock` */
    bool jobs_held;  /* one may be waiting for embeddings */
    bool jobs_ended; /* since finished jobs were last pruned */
};

typedef Service *Changing;

static inline Changing change_begin(Service *service)
{
    pthread_mutex_lock(&service->change_lock);
    pthread_mutex_lock(&service->lock);
    return service;
}

static inline void change_end(Changing *service)
{
    pthread_mutex_unlock(&(*service)->lock);
    pthread_mutex_unlock(&(*service)->change_lock);
}

/* Returns once the change that is under way, if any, has ended. The caller holds neither lock. */
static inline void change_await(Service *service)
{
    HOLD(&service->change_lock);
}

/* Holds both locks until the end of the block. */
#define CHANGE(service) Changing changing __attribute__((cleanup(change_end), unused)) = change_begin(service)

/* Within a CHANGE: the value of a call to storage, during which readers go on. */
#define COMMIT(service, call) \
    ({ \
        (service)->committing = true; \
        pthread_mutex_unlock(&(service)->lock); \
        __auto_type committed = (call); \
        pthread_mutex_lock(&(service)->lock); \
        (service)->committing = false; \
        committed; \
    })

/* Takes the record. Needs the service's lock. */
JobView *job_view_new(Service *service, JobRecord *record);
