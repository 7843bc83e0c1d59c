/* Jobs, which survive a restart. Times are microseconds since 1970, with 0 for not yet. A call on a job that
 * does not exist, as after its model was deleted, is ERROR_NOT_FOUND. */
#pragma once

#include "storage/models.h"

typedef enum { JOB_TRAIN, JOB_BACKTEST } JobType;
typedef enum { JOB_QUEUED, JOB_RUNNING, JOB_SUCCEEDED, JOB_FAILED, JOB_CANCELLED, JOB_STATES } JobState;

const char *job_type_name(JobType type);
const char *job_state_name(JobState state);

typedef struct {
    int64_t id; /* never used twice */
    char *model;
    JobType type;
    char *trigger, *request; /* `request` is JSON, or NULL */
    JobState state;
    int64_t attempts; /* how often it was started */
    int64_t created, started, ended;
    char *error, *result; /* `result` is JSON; either may be NULL */
    int64_t version;      /* the number of the version that it left; 0 for none */
    bool promoted;        /* whether that version became active */
} JobRecord;

void job_record_free(JobRecord *record);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(JobRecord, job_record_free)

/* Queues a job. A training is not queued twice: if the model has one that waits, that one is returned. */
JobRecord *store_add_job(Store *store, const char *model, JobType type, const char *trigger,
                         const char *request, GError **error);
/* Makes a queued job, or one that a crash left running, running, and counts the attempt. ERROR_CONFLICT if it
 * has ended. */
JobRecord *store_start_job(Store *store, int64_t id, GError **error);
/* Puts a running job back in the queue, as at a clean stop, and takes back its attempt. */
bool store_requeue_job(Store *store, int64_t id, GError **error);

typedef struct {
    int64_t generation; /* of the spec that was trained */
    const char *kind, *spec, *report;
    GBytes *bytes;
    bool promote; /* a pinned model keeps its active version all the same */
    size_t keep;  /* afterwards only the active version and this many of the newest stay; 0 keeps all */
    bool provisional;
} NewVersion;

/* Stores a version on the job's way, which leaves the job as it is. ERROR_CONFLICT if the job has ended or
 * the spec has changed. Here and at a job's end, a version that would eat into the reserve is ERROR_NO_SPACE.
 */
bool store_add_version(Store *store, int64_t job, const NewVersion *version, GError **error);

typedef struct {
    JobState state; /* succeeded, failed or cancelled */
    const char *error, *result;
    const NewVersion *version;     /* may be NULL */
    const ScheduleState *schedule; /* the model's new one; may be NULL */
} JobEnd;

/* Ends the job, stores and promotes its version, and prunes, in one commit. If the model's spec has changed
 * since `version->generation`, the version and the schedule are dropped and the job ends as cancelled, with
 * an error that says so. ERROR_CONFLICT if it had ended already. Returns the job as it now is. */
JobRecord *store_end_job(Store *store, int64_t id, const JobEnd *end, GError **error);

JobRecord *store_job(Store *store, int64_t id, GError **error);

typedef struct {
    const char *model; /* NULL for all */
    unsigned states;   /* bits of 1 << JobState; 0 for all */
    unsigned types;    /* bits of 1 << JobType; 0 for all */
    int64_t before;    /* only smaller ids; 0 for the first page */
    size_t limit;      /* 0 for all */
} JobFilter;

/* Of JobRecord, newest first. `more` may be NULL. */
GPtrArray *store_jobs(Store *store, const JobFilter *filter, bool *more, GError **error);
/* Of each model's ended jobs, keeps the newest `keep`. */
bool store_prune_jobs(Store *store, size_t keep, GError **error);
