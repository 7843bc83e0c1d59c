#include "service/queue.h"

#include <inttypes.h>
#include <string.h>

#include "service/roster.h"
#include "service/stored.h"

#define MOST_JOBS_OF_A_MODEL 16

static void log_end(const Job *job, const JobEnd *end)
{
    double seconds = job->started ? (g_get_monotonic_time() - job->started) / 1e6 : 0;
    g_log(G_LOG_DOMAIN, end->state == JOB_FAILED ? G_LOG_LEVEL_WARNING : G_LOG_LEVEL_MESSAGE,
          "job %" PRId64 " (%s %s) %s after %.2f s%s%s", job->id, job_type_name(job->type), job->name,
          job_state_name(end->state), seconds, end->error ? ": " : "", end->error ? end->error : "");
}

/* The part of an end that is in memory. */
static void conclude(Job *job, const JobEnd *end)
{
    Service *service = job->service;
    Model *model = job->model;
    if (end->schedule) {
        model->record->schedule = *end->schedule;
        model->ended = g_get_real_time();
        model->took = job->started ? g_get_monotonic_time() - job->started : 0;
    }
    if (job->type == JOB_TRAIN && end->state != JOB_FAILED)
        model->damaged = false;
    if (job->type == JOB_TRAIN && end->state != JOB_CANCELLED)
        model->given_up = says_given_up(end->error) ? model->given_up + 1 : 0;
    log_end(job, end);
    service->counts.ended[end->state]++;
    service->jobs_ended = true;
    alarm_ring(&service->alarm);
    line_leave(job);
}

/* Swaps in the version that storage has just taken, if it became the active one. */
static void publish(Service *service, const char *name, Version *version, const NewVersion *stored)
{
    g_autoptr(GError) error = NULL;
    ModelRecord *record = store_model(service->store, name, &error);
    if (!record) {
        g_warning("model %s keeps serving its previous version: %s", name, error->message);
        return;
    }
    g_autoptr(Loaded) loaded = NULL;
    if (record->active == record->last_number)
        loaded = loaded_new(version, record->active_id, record->active, record->dataset,
                            g_bytes_get_size(stored->bytes));
    roster_update(service, record, loaded);
}

bool queue_publish(Job *job, const NewVersion *stored, Version *version, GError **error)
{
    Service *service = job->service;
    if (!COMMIT(service, store_add_version(service->store, job->id, stored, error)))
        return false;
    publish(service, job->name, version, stored);
    return true;
}

bool queue_end(Job *job, const JobEnd *end, Version *version, GError **error)
{
    Service *service = job->service;
    Model *model = job->model;
    g_autoptr(JobRecord) record = COMMIT(service, store_end_job(service->store, job->id, end, error));
    if (!record)
        return false;
    if (end->version)
        publish(service, job->name, version, end->version);
    conclude(job, end);
    line_advance(service, model);
    return true;
}

static void keep_unstored(const Job *job, const JobEnd *end)
{
    size_t size = strlen(end->error) + 1;
    UnstoredEnd *unstored = g_malloc(sizeof *unstored + size);
    *unstored = (UnstoredEnd){.id = job->id, .ended = g_get_real_time(), .state = end->state};
    memcpy(unstored->error, end->error, size);
    g_hash_table_replace(job->service->unstored, &unstored->id, unstored);
}

static void end_regardless(Job *job, const JobEnd *end)
{
    Service *service = job->service;
    g_autoptr(GError) error = NULL;
    g_autoptr(JobRecord) record = COMMIT(service, store_end_job(service->store, job->id, end, &error));
    if (!record) {
        g_warning("cannot record the end of job %" PRId64 " yet: %s", job->id, error->message);
        keep_unstored(job, end);
    }
    conclude(job, end);
}

bool queue_store_ends(Service *service)
{
    g_autoptr(GList) ends = g_hash_table_get_values(service->unstored);
    for (const GList *link = ends; link; link = link->next) {
        const UnstoredEnd *unstored = link->data;
        JobEnd end = {.state = unstored->state, .error = unstored->error};
        g_autoptr(GError) error = NULL;
        g_autoptr(JobRecord) record =
            COMMIT(service, store_end_job(service->store, unstored->id, &end, &error));
        /* Any other refusal means that the job is gone, or has ended after all. */
        if (!record && error_status(error) >= 500)
            return false;
        g_hash_table_remove(service->unstored, &unstored->id);
    }
    return true;
}

/* A cancelled training counts as that run of the schedule, which would otherwise queue it again at once. One
 * that was asked for besides the schedule leaves it alone. */
bool queue_cancel(Job *job, GError **error)
{
    const ModelRecord *model = job->model->record;
    DatasetState dataset = {0};
    store_dataset_state(job->service->store, model->dataset, &dataset);
    ScheduleState skipped = {
        .trained = g_get_real_time(), .points_written = dataset.points_written, .writes = dataset.writes};
    bool skips = job->type == JOB_TRAIN && !g_str_equal(job->trigger, TRIGGER_REQUEST);
    JobEnd end = {
        .state = JOB_CANCELLED, .error = "cancelled on request", .schedule = skips ? &skipped : NULL};
    return queue_end(job, &end, NULL, error);
}

/* A failed retraining stays due. A spec that has never been trained waits for data that is newer than this
 * attempt. */
static void record_failure(Job *job, const char *message)
{
    ScheduleState schedule = job->model->record->schedule;
    if (g_str_equal(job->trigger, TRIGGER_SPEC) || !schedule.trained) {
        schedule.trained = 0;
        schedule.points_written = job->dataset.points_written;
        schedule.writes = job->dataset.writes;
    }
    schedule.failed = g_get_real_time();
    schedule.failures++;
    end_regardless(job, &(JobEnd){.state = JOB_FAILED,
                                  .error = message,
                                  .schedule = job->type == JOB_TRAIN ? &schedule : NULL});
}

void queue_fail(Job *job, const char *message)
{
    Service *service = job->service;
    Model *model = job->model;
    record_failure(job, message);
    line_advance(service, model);
}

bool queue_holds(const Job *job)
{
    return job->model && !job->service->stopping;
}

bool queue_start(Job *job, GError **error)
{
    g_autoptr(JobRecord) record = COMMIT(job->service, store_start_job(job->service->store, job->id, error));
    if (!record)
        return false;
    job->started = g_get_monotonic_time();
    job->service->counts.running++;
    return true;
}

void queue_put_back(Job *job)
{
    Service *service = job->service;
    g_autoptr(GError) error = NULL;
    if (job->started && !COMMIT(service, store_requeue_job(service->store, job->id, &error)))
        g_warning("cannot put job %" PRId64 " back in the queue: %s", job->id, error->message);
    job_stop_clock(job);
    job->progress = 0;
}

bool queue_has_room(const Service *service, GError **error)
{
    size_t pending = service->counts.pending;
    return pending < service->settings.most_jobs ||
           FAIL(error, ERROR_TOO_MANY, "%zu jobs wait or run; let some end, cancel some, or raise max-jobs",
                pending);
}

Job *queue_add(Service *service, Model *model, JobType type, size_t folds, const char *trigger,
               GError **error)
{
    for (const GList *link = model->jobs.head; link; link = link->next) {
        Job *job = link->data;
        if (!job->started && job->type == type && job->folds == folds)
            return job;
    }
    if (type == JOB_BACKTEST && model->jobs.length >= MOST_JOBS_OF_A_MODEL)
        return FAIL_NULL(error, ERROR_TOO_MANY, "model %s has %u jobs waiting; let some end, or cancel them",
                         model->record->name, model->jobs.length);
    if (g_str_equal(trigger, TRIGGER_REQUEST) && !queue_has_room(service, error))
        return NULL;
    queue_store_ends(service); /* or storage might hand back a training that has failed, as one that waits */
    g_autofree char *request = type == JOB_BACKTEST ? stored_backtest_request(folds) : NULL;
    g_autoptr(JobRecord) record =
        COMMIT(service, store_add_job(service->store, model->record->name, type, trigger, request, error));
    if (!record)
        return NULL;
    Job *job = line_enter(service, model, record->id, type, folds, trigger);
    line_advance(service, model);
    return job;
}

void queue_respecify(Service *service, Model *model, int64_t training)
{
    Job *queued = g_hash_table_lookup(service->jobs, &training);
    GSList *waiters = queued ? g_steal_pointer(&queued->waiters) : NULL;
    if (queued)
        line_leave(queued);
    /* First, so that readers find it while the others are being cancelled. */
    line_enter(service, model, training, JOB_TRAIN, 0, TRIGGER_SPEC)->waiters = waiters;
    for (Job *job; (job = g_queue_peek_head(&model->jobs))->id != training;)
        end_regardless(job, &(JobEnd){.state = JOB_CANCELLED, .error = "the model's spec has changed"});
    line_advance(service, model);
}

static void give_up(Job *job)
{
    g_autofree char *message = g_strdup_printf(
        GIVEN_UP "the daemon died each of the %d times that this job ran, and its log may say why; POST "
                 "/v1/models/%s/%s tries again",
        MOST_ATTEMPTS, job->name, job_type_name(job->type));
    record_failure(job, message);
}

bool queue_recover(Service *service, GError **error)
{
    JobFilter filter = {.states = 1 << JOB_QUEUED | 1 << JOB_RUNNING};
    g_autoptr(GPtrArray) records = store_jobs(service->store, &filter, NULL, error);
    for (size_t i = records ? records->len : 0; i-- > 0;) {
        const JobRecord *record = records->pdata[i];
        Model *model = roster_find(service, record->model, error);
        if (!model)
            return false;
        Job *job =
            line_enter(service, model, record->id, record->type, stored_folds(record), record->trigger);
        job->task.deaths = record->attempts;
        if (record->attempts >= MOST_ATTEMPTS)
            give_up(job);
        line_advance(service, model);
    }
    return records;
}

void queue_suspend(Service *service)
{
    service->stopping = true;
    queue_store_ends(service);
    g_autoptr(GList) jobs = g_hash_table_get_values(service->jobs);
    for (const GList *link = jobs; link; link = link->next) {
        Job *job = link->data;
        queue_put_back(job);
        g_clear_slist(&job->waiters, g_free);
    }
}
