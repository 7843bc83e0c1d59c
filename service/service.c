#include "service/service.h"

#include "service/machine.h"
#include "service/memory_shares.h"
#include "service/queue.h"
#include "service/roster.h"
#include "service/scheduler.h"

static size_t or_default(size_t value, size_t fallback)
{
    return value ? value : fallback;
}

static ServiceSettings with_defaults(const ServiceSettings *settings)
{
    return (ServiceSettings){
        .threads = or_default(settings->threads, machine_cores()),
        .memory_bytes = or_default(settings->memory_bytes, memory_share(SHARE_JOBS)),
        .registry_bytes = or_default(settings->registry_bytes, memory_share(SHARE_VERSIONS)),
        .ledger_bytes = or_default(settings->ledger_bytes, (size_t)SERVICE_LEDGER_MEGABYTES << 20),
        .versions_kept = or_default(settings->versions_kept, SERVICE_VERSIONS_KEPT),
        .most_jobs = or_default(settings->most_jobs, SERVICE_MOST_JOBS),
        .jobs_kept = or_default(settings->jobs_kept, SERVICE_JOBS_KEPT)};
}

static bool recover(Service *service, GError **error)
{
    CHANGE(service);
    return roster_load(service, error) && queue_recover(service, error);
}

Service *service_start(Store *store, const ServiceSettings *settings, GError **error)
{
    ServiceSettings resolved = with_defaults(settings);
    Attempts *attempts = attempts_new(store_directory(store));
    g_autoptr(Service) service = g_new(Service, 1);
    *service = (Service){.store = store,
                         .attempts = attempts,
                         .registry = registry_new(store, attempts, resolved.registry_bytes),
                         .workers = workers_new(resolved.threads, resolved.memory_bytes),
                         .alarm = ALARM_INIT,
                         .change_lock = PTHREAD_MUTEX_INITIALIZER,
                         .lock = PTHREAD_MUTEX_INITIALIZER,
                         .settings = resolved,
                         .models = roster_new(),
                         .jobs = g_hash_table_new(g_int64_hash, g_int64_equal),
                         .unstored = g_hash_table_new_full(g_int64_hash, g_int64_equal, NULL, g_free)};
    int64_t timeout =
        (int64_t)or_default(settings->worker_timeout, SERVICE_WORKER_TIMEOUT) * G_TIME_SPAN_SECOND;
    service->board = board_new(service->workers, timeout);
    service->ledger = ledger_new(service);
    service->embedder = embedder_start(store, &settings->embedder, error);
    if (!service->embedder || !recover(service, error) || !scheduler_start(service, error) ||
        !ledger_start(service->ledger, error))
        return NULL;
    if (settings->nats && !(service->announcer = announcer_start(service->board, settings->nats, error)))
        return NULL;
    return g_steal_pointer(&service);
}

void service_configure(Service *service, const ServiceSettings *settings)
{
    ServiceSettings resolved = with_defaults(settings);
    workers_set_memory(service->workers, resolved.memory_bytes);
    registry_set_cap(service->registry, resolved.registry_bytes);
    HOLD(&service->lock);
    service->settings = resolved;
    ledger_ring(service->ledger);
}

static void suspend(Service *service)
{
    CHANGE(service);
    queue_suspend(service);
}

void service_stop(Service *service)
{
    scheduler_stop(service);
    ledger_stop(service->ledger);
    suspend(service);
    embedder_stop(service->embedder);
    workers_stop(service->workers);
}

void service_free(Service *service)
{
    if (!service)
        return;
    service_stop(service);
    g_list_free_full(g_hash_table_get_values(service->models), (GDestroyNotify)line_drop_all);
    g_hash_table_unref(service->jobs);
    g_hash_table_unref(service->unstored);
    g_hash_table_unref(service->models);
    ledger_free(service->ledger);
    embedder_free(service->embedder);
    g_clear_pointer(&service->announcer, announcer_free);
    board_free(service->board);
    workers_free(service->workers);
    registry_free(service->registry);
    attempts_free(service->attempts);
    g_free(service);
}

MemoryLender service_lender(Service *service, size_t most)
{
    return (MemoryLender){workers_lend, workers_repay, service->workers, most};
}

Board *service_board(Service *service)
{
    return service->board;
}

bool service_has_queue(const Service *service)
{
    return service->announcer != NULL;
}

void service_await_embeddings(Service *service, const char *dataset, size_t posted)
{
    embedder_await(service->embedder, dataset, posted);
}

char *service_embedder_failure(Service *service)
{
    return embedder_failure(service->embedder);
}

ServiceFigures service_figures(Service *service)
{
    const JobCounts *counts = &service->counts;
    WorkersMemory memory = workers_memory(service->workers);
    size_t pending = counts->pending, running = counts->running;
    ServiceFigures figures = {.jobs_queued = pending - MIN(pending, running),
                              .jobs_running = running,
                              .jobs_succeeded = counts->ended[JOB_SUCCEEDED],
                              .jobs_failed = counts->ended[JOB_FAILED],
                              .jobs_cancelled = counts->ended[JOB_CANCELLED],
                              .job_seconds = counts->microseconds / 1e6,
                              .memory_reserved = memory.reserved,
                              .memory_budget = memory.budget};
    registry_figures(service->registry, &figures);
    return figures;
}
