#include "service/jobs.h"

#include <inttypes.h>
#include <math.h>

#include "service/queue.h"
#include "service/roster.h"
#include "service/stored.h"
#include "service/views.h"

#define TELLING_PROGRESS 0.05 /* from here on, the pace so far is a better guide than the estimate */

static double seconds_left(const Job *job, double progress)
{
    double spent = (g_get_monotonic_time() - job->started) / 1e6;
    double total = progress >= TELLING_PROGRESS ? spent / progress : job->cost.seconds;
    return fmax(0, fmin(total, job->cost.budget_seconds) - spent);
}

JobView *job_view_new(Service *service, JobRecord *record)
{
    JobView *view = g_new(JobView, 1);
    *view = (JobView){record, stored_json(record->result), stored_folds(record), NAN, NAN, NAN};
    const Job *job = g_hash_table_lookup(service->jobs, &record->id);
    if (job && job->started) {
        view->progress = fmin(job->progress, 1);
        view->loss = job->loss;
        view->seconds_left = seconds_left(job, view->progress);
    } else if (job) {
        record->state = JOB_QUEUED; /* storage has one that a crash cut short as running */
        record->started = 0;
    } else if (record->state == JOB_QUEUED || record->state == JOB_RUNNING) {
        record->state = JOB_FAILED;
        g_free(record->error);
        record->error = g_strdup("the end of this job could not be stored; the daemon's log says why");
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
    HOLD(&service->lock);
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
    g_autoptr(GPtrArray) records = store_jobs(service->store, filter, more, error);
    if (!records)
        return NULL;
    g_ptr_array_set_free_func(records, NULL);
    GPtrArray *views = g_ptr_array_new_full(records->len, (GDestroyNotify)job_view_free);
    for (size_t i = 0; i < records->len; i++)
        g_ptr_array_add(views, job_view_new(service, records->pdata[i]));
    return views;
}

bool service_cancel_job(Service *service, int64_t id, GError **error)
{
    HOLD(&service->lock);
    Job *job = g_hash_table_lookup(service->jobs, &id);
    if (job)
        return queue_cancel(job, error);
    g_autoptr(JobRecord) record = store_job(service->store, id, error);
    if (record && record->state != JOB_CANCELLED)
        return FAIL(error, ERROR_CONFLICT, "job %" PRId64 " has already ended, so it cannot be cancelled",
                    id);
    return record;
}

void service_await_job(Service *service, int64_t id, JobEnded *ended, void *context)
{
    HOLD(&service->lock);
    Job *job = g_hash_table_lookup(service->jobs, &id);
    if (!job)
        ended(context);
    else if (!service->stopping)
        queue_await(job, ended, context);
}
