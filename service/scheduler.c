#include "service/scheduler.h"

#include "core/base/order.h"
#include "service/queue.h"
#include "service/reembedding.h"
#include "service/roster.h"

#define LEAST_SLEEP (50 * G_TIME_SPAN_MILLISECOND) /* a stream of writes costs no more passes than this */
#define MOST_SLEEP G_TIME_SPAN_MINUTE              /* the wall clock may be set meanwhile */
#define RETRY (10 * G_TIME_SPAN_SECOND)
#define PRUNE_REST_FACTOR 100

/* Returns when to look at this model again. */
static int64_t visit(Service *service, const char *name, bool *failed)
{
    CHANGE(service);
    Model *model = roster_find(service, name, NULL);
    int64_t now = g_get_real_time();
    Due due = model ? roster_due(service, model, now) : (Due){TIME_LATEST, NULL};
    if (due.time > now)
        return due.time;
    g_autoptr(GError) error = NULL;
    if (!queue_add(service, model, JOB_TRAIN, 0, due.trigger, &error)) {
        g_warning("cannot queue the training of model %s: %s", name, error->message);
        *failed = true;
    }
    return TIME_LATEST;
}

/* The names of the models that are due; *next becomes the time at which the first of the others is. */
static GPtrArray *find_due(Service *service, int64_t *next)
{
    GPtrArray *names = g_ptr_array_new_with_free_func(g_free);
    HOLD(&service->lock);
    int64_t now = g_get_real_time();
    GHashTableIter models;
    g_hash_table_iter_init(&models, service->models);
    for (void *name, *model; g_hash_table_iter_next(&models, &name, &model);) {
        int64_t time = roster_due(service, model, now).time;
        if (time <= now)
            g_ptr_array_add(names, g_strdup(name));
        else
            *next = MIN(*next, time);
    }
    g_ptr_array_sort(names, order_strings);
    return names;
}

/* Takes the lock for one model at a time, since each job that it queues is a commit. Returns how long to
 * sleep at most. */
static int64_t queue_what_is_due(Service *service, bool *failed)
{
    int64_t next = TIME_LATEST;
    g_autoptr(GPtrArray) names = find_due(service, &next);
    for (size_t i = 0; i < names->len && !*failed; i++) {
        int64_t again = visit(service, names->pdata[i], failed);
        next = MIN(next, again);
    }
    return next - g_get_real_time();
}

/* Pruning looks at every job, so it rests in proportion to what it took. Returns how long to sleep at most.
 */
static int64_t prune_jobs(Service *service, int64_t *rested)
{
    int64_t start = g_get_monotonic_time();
    pthread_mutex_lock(&service->lock);
    bool wanted = service->jobs_ended;
    size_t keep = service->settings.jobs_kept;
    service->jobs_ended = wanted && start < *rested;
    pthread_mutex_unlock(&service->lock);
    if (!wanted || start < *rested)
        return wanted ? *rested - start : MOST_SLEEP;
    g_autoptr(GError) error = NULL;
    if (!store_prune_jobs(service->store, keep, &error))
        g_warning("cannot prune finished jobs: %s", error->message);
    *rested = start + MIN(MOST_SLEEP, PRUNE_REST_FACTOR * (g_get_monotonic_time() - start));
    return MOST_SLEEP;
}

static bool tend_queue(Service *service)
{
    CHANGE(service);
    line_release_held(service);
    return queue_store_ends(service);
}

static void *keep_schedules(void *data)
{
    Service *service = data;
    for (int64_t least = 0, most = 0, rested = 0; alarm_sleep(&service->alarm, least, most);) {
        bool failed = !tend_queue(service);
        reembedding_retrain(service);
        int64_t until_pruning = prune_jobs(service, &rested);
        int64_t until_due = queue_what_is_due(service, &failed);
        least = failed ? RETRY : LEAST_SLEEP;
        most = failed ? RETRY : MIN(until_pruning, until_due);
    }
    return NULL;
}

static void note_change(G_GNUC_UNUSED const char *dataset, void *context)
{
    Service *service = context;
    alarm_ring(&service->alarm);
    embedder_ring(service->embedder);
    ledger_ring(service->ledger);
}

bool scheduler_start(Service *service, GError **error)
{
    int code = pthread_create(&service->scheduler, NULL, keep_schedules, service);
    if (code != 0)
        return FAIL(error, ERROR_INTERNAL, "cannot start the scheduler: %s", g_strerror(code));
    service->scheduling = true;
    store_on_change(service->store, note_change, service);
    return true;
}

void scheduler_stop(Service *service)
{
    if (!service->scheduling)
        return;
    service->scheduling = false;
    store_on_change(service->store, NULL, NULL);
    alarm_close(&service->alarm);
    pthread_join(service->scheduler, NULL);
}
