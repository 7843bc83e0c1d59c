#include "service/jobs.h"

#include <inttypes.h>
#include <math.h>

#include "service/queue.h"
#include "service/roster.h"
#include "service/stored.h"

#define UNENDED (1U << JOB_QUEUED | 1U << JOB_RUNNING)
#define TELLING_PROGRESS 0.05 /* from here on, the pace so far is a better guide than the estimate */

static double seconds_left(const Job *job, double progress)
{
    double spent = (g_get_monotonic_time() - job->started) / 1e6;
    double total = progress >= TELLING_PROGRESS ? spent / progress : job->cost.seconds;
    return fmax(0, fmin(total, job->cost.budget_seconds) - spent);
}

static bool has_ended(const JobRecord *record)
{
    return !(UNENDED & 1U << record->state);
}

/* Storage is ahead while a job's end is being committed, and behind if it could not take that. It also has a
 * job that a crash cut short as running. */
static void follow_memory(Service *service, JobRecord *record)
{
    const Job *job = g_hash_table_lookup(service->jobs, &record->id);
    const UnstoredEnd *unstored = g_hash_table_lookup(service->unstored, &record->id);
    if (job) {
        record->state = job->started ? JOB_RUNNING : JOB_QUEUED;
        record->started = job->started ? record->started : 0;
        record->ended = record->version = 0;
        g_clear_pointer(&record->error, g_free);
        g_clear_pointer(&record->result, g_free);
    } else if (unstored && !has_ended(record)) {
        record->state = unstored->state;
        record->ended = unstored->ended;
        record->error = g_strdup(unstored->error);
    }
}

JobView *job_view_new(Service *service, JobRecord *record)
{
    follow_memory(service, record);
    JobView *view = g_new(JobView, 1);
    *view = (JobView){record, stored_json(record->result), stored_folds(record), NAN, NAN, NAN};
    const Job *job = g_hash_table_lookup(service->jobs, &record->id);
    if (job && job->started) {
        view->progress = fmin(job->progress, 1);
        view->loss = job->loss;
        view->seconds_left = seconds_left(job, view->progress);
    }
    return view;
}

void job_view_free(JobView *view)
{
    if (!view)
        return;
    job_record_free(view->record);
    json_decref(view->result);
    g_free(view);
}

static int64_t add_job(Service *service, const char *name, JobType type, size_t folds, const char *trigger,
                       GError **error)
{
    CHANGE(service);
    Model *model = roster_find(service, name, error);
    const Job *job = model ? queue_add(service, model, type, folds, trigger, error) : NULL;
    return job ? job->id : 0;
}

int64_t service_train(Service *service, const char *model, const char *trigger, GError **error)
{
    return add_job(service, model, JOB_TRAIN, 0, trigger, error);
}

int64_t service_backtest(Service *service, const char *model, size_t folds, GError **error)
{
    return add_job(service, model, JOB_BACKTEST, folds, TRIGGER_REQUEST, error);
}

JobView *service_job(Service *service, int64_t id, GError **error)
{
    HOLD(&service->lock);
    JobRecord *record = store_job(service->store, id, error);
    return record ? job_view_new(service, record) : NULL;
}

GPtrArray *service_jobs(Service *service, const JobFilter *filter, bool *more, GError **error)
{
    HOLD(&service->lock);
    if (filter->model && !roster_find(service, filter->model, error))
        return NULL;
    /* Storage is also asked for the states in which memory may know better. */
    JobFilter page = *filter;
    page.states = filter->states && !service->committing ? filter->states | UNENDED : 0;
    g_autoptr(GPtrArray) views = g_ptr_array_new_with_free_func((GDestroyNotify)job_view_free);
    for (*more = true; *more && views->len < filter->limit;) {
        page.limit = filter->limit - views->len;
        g_autoptr(GPtrArray) records = store_jobs(service->store, &page, more, error);
        if (!records)
            return NULL;
        for (size_t i = 0; i < records->len; i++) {
            JobRecord *record = records->pdata[i];
            page.before = record->id;
            follow_memory(service, record);
            if (!filter->states || filter->states & 1U << record->state)
                g_ptr_array_add(views, job_view_new(service, g_steal_pointer(&records->pdata[i])));
        }
    }
    return g_steal_pointer(&views);
}

bool service_cancel_job(Service *service, int64_t id, GError **error)
{
    CHANGE(service);
    Job *job = g_hash_table_lookup(service->jobs, &id);
    if (job)
        return queue_cancel(job, error);
    g_autoptr(JobRecord) record = store_job(service->store, id, error);
    if (record && record->state != JOB_CANCELLED)
        return FAIL(error, ERROR_CONFLICT, "job %" PRId64 " has already ended, so it cannot be cancelled",
                    id);
    return record;
}

/* False if the job is not in memory. */
static bool join_waiters(Service *service, int64_t id, JobEnded *ended, void *context)
{
    HOLD(&service->lock);
    Job *job = g_hash_table_lookup(service->jobs, &id);
    if (job && !service->stopping)
        job_await(job, ended, context);
    return job;
}

void service_await_job(Service *service, int64_t id, JobEnded *ended, void *context)
{
    if (join_waiters(service, id, ended, context))
        return;
    g_autoptr(JobView) view = service_job(service, id, NULL);
    if (view && !has_ended(view->record)) { /* it is just being queued */
        change_await(service);
        if (join_waiters(service, id, ended, context))
            return;
    }
    ended(context);
}
