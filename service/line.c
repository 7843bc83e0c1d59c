#include "service/line.h"

#include <math.h>

#include "service/reembedding.h"
#include "service/runner.h"

typedef struct {
    JobEnded *ended;
    void *context;
} Waiter;

static void job_unref(Task *task)
{
    Job *job = (Job *)task;
    if (--job->references > 0)
        return;
    g_free(job->name);
    g_free(job->spec);
    g_free(job->trigger);
    g_free(job);
}

Job *line_enter(Service *service, Model *model, int64_t id, JobType type, size_t folds, const char *trigger)
{
    Job *job = g_new(Job, 1);
    *job = (Job){.task = {.run = runner_run, .release = job_unref},
                 .references = 1,
                 .service = service,
                 .id = id,
                 .generation = model->record->generation,
                 .type = type,
                 .folds = folds,
                 .name = g_strdup(model->record->name),
                 .spec = g_strdup(model->record->spec),
                 .trigger = g_strdup(trigger),
                 .queued = g_get_monotonic_time(),
                 .loss = NAN,
                 .model = model};
    store_dataset_state(service->store, model->record->dataset, &job->dataset);
    g_queue_push_tail(&model->jobs, job);
    g_hash_table_replace(service->jobs, &job->id, job);
    g_hash_table_remove(service->unstored, &job->id);
    service->counts.pending++;
    return job;
}

void line_advance(Service *service, Model *model)
{
    Job *job = g_queue_peek_head(&model->jobs);
    if (!job || job->submitted || service->stopping)
        return;
    if (reembedding_holds(job)) {
        service->jobs_held = true;
        alarm_ring(&service->alarm);
        return;
    }
    job->submitted = true;
    job->references++;
    workers_submit(service->workers, &job->task);
}

void line_release_held(Service *service)
{
    if (!service->jobs_held)
        return;
    service->jobs_held = false;
    GHashTableIter models;
    g_hash_table_iter_init(&models, service->models);
    for (void *model; g_hash_table_iter_next(&models, NULL, &model);)
        line_advance(service, model);
}

void job_stop_clock(Job *job)
{
    if (!job->started)
        return;
    job->service->counts.running--;
    job->service->counts.microseconds += g_get_monotonic_time() - job->started;
    job->started = 0;
}

void line_leave(Job *job)
{
    Service *service = job->service;
    job_stop_clock(job);
    service->counts.pending--;
    g_hash_table_remove(service->jobs, &job->id);
    g_queue_remove(&job->model->jobs, job);
    job->model = NULL;
    workers_cancel(service->workers, &job->task);
    for (const GSList *link = job->waiters; link; link = link->next) {
        const Waiter *waiter = link->data;
        waiter->ended(waiter->context);
    }
    g_clear_slist(&job->waiters, g_free);
    job_unref(&job->task);
}

void line_drop_all(Model *model)
{
    for (Job *job; (job = g_queue_peek_tail(&model->jobs));)
        line_leave(job);
}

void job_await(Job *job, JobEnded *ended, void *context)
{
    job->waiters = g_slist_prepend(job->waiters, g_memdup2(&(Waiter){ended, context}, sizeof(Waiter)));
}
