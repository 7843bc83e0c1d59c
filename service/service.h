/* The service runs what lies between the API and storage: the registry of versions, the training workers and
 * the scheduler. Its calls are in forecasts.h, models.h and jobs.h, and all are safe on any thread. */
#pragma once

#include <stdint.h>

#include "core/base/account.h"
#include "service/embedding_client.h"

typedef struct Board Board;
typedef struct Service Service;
typedef struct Store Store;

/* 0 stands for the default. */
typedef struct {
    size_t threads;        /* cores that training may use; default: all that the process has */
    size_t memory_bytes;   /* for running jobs together; default: SHARE_JOBS */
    size_t registry_bytes; /* for loaded versions; default: SHARE_VERSIONS */
    size_t versions_kept;  /* the newest of each model, and the active one; default: SERVICE_VERSIONS_KEPT */
    size_t jobs_kept;      /* finished jobs of each model; default: SERVICE_JOBS_KEPT */
    size_t most_jobs;      /* that have not ended, past which requests add none; default: SERVICE_MOST_JOBS */
    size_t ledger_bytes;   /* for all models' past forecasts; default: SERVICE_LEDGER_MEGABYTES */
    EmbeddingServer embedder; /* read only at the start; the store must have been opened with its name */
    const char *nats;         /* likewise; NULL for no remote workers */
    size_t worker_timeout;    /* likewise; seconds; default: SERVICE_WORKER_TIMEOUT */
} ServiceSettings;

#define SERVICE_VERSIONS_KEPT 10
#define SERVICE_JOBS_KEPT 100
#define SERVICE_MOST_JOBS 10000
#define SERVICE_LEDGER_MEGABYTES 256
#define SERVICE_WORKER_TIMEOUT 10

/* Reads the models, queues again the jobs that a stop or a crash cut short, and starts the threads. The store
 * must outlive the service, which takes its on-change callback. */
Service *service_start(Store *store, const ServiceSettings *settings, GError **error);
/* For a reload. A change of `threads` takes a restart. */
void service_configure(Service *service, const ServiceSettings *settings);
/* Interrupts the running jobs, which run again at the next start, and joins the threads. Nobody who waits for
 * a job is called afterwards. The other calls still work, but no job starts. */
void service_stop(Service *service);
/* Stops the service if that has not been done. No other call may be under way. */
void service_free(Service *service);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Service, service_free)

/* Lends requests up to `most` bytes of the memory that jobs are not using. */
MemoryLender service_lender(Service *service, size_t most);

/* See remote/board.h. Without a queue, no worker may join it. */
Board *service_board(Service *service);
bool service_has_queue(const Service *service);

/* After a post that changed `posted` documents: gives the embedding server a few seconds for them. */
void service_await_embeddings(Service *service, const char *dataset, size_t posted);
/* For g_free: why documents are not being embedded, or NULL if nothing is wrong. Does not block. */
char *service_embedder_failure(Service *service);

typedef struct {
    size_t models;
    size_t jobs_queued, jobs_running;
    uint64_t jobs_succeeded, jobs_failed, jobs_cancelled; /* since the start */
    double job_seconds;                                   /* spent by those jobs */
    size_t memory_reserved, memory_budget;                /* bytes, for running jobs */
    size_t versions_loaded, registry_bytes;
    uint64_t version_loads, version_load_failures;
} ServiceFigures;

/* Does not block. */
ServiceFigures service_figures(Service *service);
