#include "daemon/daemon.h"

#include <signal.h>
#include <sys/resource.h>
#include <systemd/sd-daemon.h>

#include "api/server/server.h"
#include "core/tensor/blas.h"
#include "daemon/heap.h"
#include "daemon/listener.h"
#include "daemon/log.h"
#include "daemon/loop.h"
#include "daemon/privacy.h"
#include "daemon/time_slice.h"
#include "service/memory_shares.h"
#include "service/service.h"
#include "storage/store.h"

#define TRIM_MILLISECONDS 1000
/* For the database and its readers, backups, the loop, and the server's spare connections. */
#define SPARE_DESCRIPTORS 320

typedef struct {
    const Flags *flags;
    const Settings *at_start;
    Listener listener;
    Store *store;
    Service *service;
    Server *server; /* NULL once it has been told to stop */

    uv_loop_t loop;
    uv_signal_t terminate, interrupt, hang_up;
    uv_timer_t watchdog, trim;
    HeapTrimmer trimmer;
} Daemon;

/* Raises the limit on open files as far as these connections need, and returns how many of them fit. */
static size_t make_room_for_connections(size_t wanted)
{
    struct rlimit files;
    if (getrlimit(RLIMIT_NOFILE, &files) != 0)
        return wanted;
    struct rlimit raised = {CLAMP(wanted + SPARE_DESCRIPTORS, files.rlim_cur, files.rlim_max),
                            files.rlim_max};
    size_t limit = setrlimit(RLIMIT_NOFILE, &raised) == 0 ? raised.rlim_cur : files.rlim_cur;
    size_t fitting = limit - MIN(SPARE_DESCRIPTORS, limit / 2);
    if (fitting < wanted)
        g_warning("max-connections is lowered to %zu, since only %zu files may be open", fitting, limit);
    return MIN(wanted, fitting);
}

static ServerSettings server_settings(const Settings *settings)
{
    size_t share = memory_share(SHARE_REQUESTS);
    return (ServerSettings){
        .tokens = settings->tokens,
        .cors_origins = settings->cors_origins,
        .body_bytes = settings->max_body,
        .upload_bytes = settings->max_uploads,
        .reply_bytes = settings->max_replies,
        .least_rate = settings->min_rate,
        .identity = settings->tls_identity,
        .request_bytes = settings->request_memory ? settings->request_memory : share,
        .loan_bytes = settings->request_memory || settings->job_memory ? 0 : share,
        .cache_bytes = settings->cache_size,
        .log_requests = log_shows_debug(),
        .connections = settings->max_connections,
        .idle_seconds = settings->idle_timeout,
    };
}

static ServiceSettings service_settings(const Settings *settings)
{
    return (ServiceSettings){
        .threads = settings->threads,
        .memory_bytes = settings->job_memory,
        .registry_bytes = settings->registry_size,
        .ledger_bytes = settings->ledger_size,
        .versions_kept = settings->versions_kept,
        .most_jobs = settings->max_jobs,
        .jobs_kept = settings->jobs_kept,
        .embedder = {settings->embedder_url, settings->embedder_model, settings->embedder_key,
                     settings->embedder_timeout},
        .nats = settings->nats,
        .worker_timeout = settings->worker_timeout,
    };
}

static void announce_ready(const Daemon *daemon)
{
    sd_notifyf(false, "READY=1\nSTATUS=Listening on %s", daemon->listener.url);
}

static void log_tokens(const Settings *settings)
{
    const Tokens *tokens = settings->tokens;
    size_t writing = tokens_count(tokens, RIGHT_WRITE);
    if (tokens_are_set(tokens))
        g_message("tokens: %zu to write, %zu to read only, %zu for workers", writing,
                  tokens_count(tokens, RIGHT_READ) - writing, tokens_count(tokens, RIGHT_WORK));
    else
        g_message("no token is set, so any program on this machine may call");
    if (settings->nats && tokens_are_set(tokens) && tokens_count(tokens, RIGHT_WORK) == 0)
        g_warning("there is no worker-token, so no worker can join");
}

static bool reload(Daemon *daemon, GError **error)
{
    g_autoptr(Settings) settings = settings_load(daemon->flags, error);
    if (!settings || !listener_permits(&daemon->listener, tokens_are_set(settings->tokens), error))
        return false;
    log_set_level(settings->log_level);
    settings_warn_of_restart(daemon->at_start, settings);
    ServerSettings for_server = server_settings(settings);
    ServiceSettings for_service = service_settings(settings);
    server_configure(daemon->server, &for_server);
    service_configure(daemon->service, &for_service);
    log_tokens(settings);
    return true;
}

static void on_hang_up(uv_signal_t *handle, int number G_GNUC_UNUSED)
{
    Daemon *daemon = handle->loop->data;
    if (!daemon->server)
        return;
    sd_notify(false, "RELOADING=1");
    g_autoptr(GError) error = NULL;
    if (reload(daemon, &error))
        g_message("reloaded the settings");
    else
        g_warning("kept the old settings: %s", error->message);
    announce_ready(daemon);
}

static void on_terminate(uv_signal_t *handle, int number G_GNUC_UNUSED)
{
    Daemon *daemon = handle->loop->data;
    if (!daemon->server)
        return;
    g_message("stopping");
    sd_notify(false, "STOPPING=1");
    uv_timer_stop(&daemon->trim);
    service_stop(daemon->service);
    server_stop(g_steal_pointer(&daemon->server));
}

/* From the loop, so that a loop that hangs gets the daemon restarted. */
static void on_watchdog(uv_timer_t *handle G_GNUC_UNUSED)
{
    sd_notify(false, "WATCHDOG=1");
}

static void on_trim(uv_timer_t *handle)
{
    Daemon *daemon = handle->loop->data;
    ServiceFigures jobs = service_figures(daemon->service);
    heap_trim_after(&daemon->trimmer, &daemon->loop,
                    server_activity(daemon->server) + store_figures(daemon->store).commits +
                        jobs.jobs_succeeded + jobs.jobs_failed + jobs.jobs_cancelled);
}

static bool start(Daemon *daemon, GError **error)
{
    const Settings *settings = daemon->at_start;
    daemon->listener.uses_tls = settings->tls_identity;
    if (!listener_open(settings->listen, tokens_are_set(settings->tokens), &daemon->listener, error))
        return false;
    ServiceSettings for_service = service_settings(settings);
    StoreOptions for_store = {.reserve_bytes = settings->disk_reserve,
                              .most_bytes = settings->max_database,
                              .most_series = settings->max_series,
                              .document_bytes = memory_share(SHARE_DOCUMENTS),
                              .point_bytes = memory_share(SHARE_POINTS),
                              .embedder = embedding_server_name(&for_service.embedder)};
    daemon->store = store_open(settings->data_dir, &for_store, error);
    if (!daemon->store)
        return false;
    daemon->service = service_start(daemon->store, &for_service, error);
    if (!daemon->service)
        return false;
    ServerSettings for_server = server_settings(settings);
    for_server.connections = make_room_for_connections(for_server.connections);
    daemon->server = server_start(&daemon->loop, daemon->listener.descriptor, daemon->store, daemon->service,
                                  &for_server, error);
    return daemon->server;
}

static void serve(Daemon *daemon)
{
    uint64_t watchdog_microseconds;
    if (sd_watchdog_enabled(false, &watchdog_microseconds) > 0)
        loop_repeat(&daemon->loop, &daemon->watchdog, MAX(watchdog_microseconds / 2000, 1), on_watchdog);
    loop_repeat(&daemon->loop, &daemon->trim, TRIM_MILLISECONDS, on_trim);

    log_tokens(daemon->at_start);
    g_message(PACKAGE_STRING " with %s, data in %s", blas_describe(), daemon->at_start->data_dir);
    g_message("listening on %s", daemon->listener.url);
    announce_ready(daemon);
    time_slice_shorten();
    uv_run(&daemon->loop, UV_RUN_DEFAULT);
}

bool daemon_run(const Flags *flags, const Settings *settings, GError **error)
{
    /* A client that has gone, or a file at its size limit, is an error for that one write. */
    signal(SIGPIPE, SIG_IGN);
    signal(SIGXFSZ, SIG_IGN);
    log_set_level(settings->log_level);
    privacy_protect(settings->data_dir);
    heap_configure();
    if (!blas_start(error))
        return false;

    Daemon daemon = {.flags = flags, .at_start = settings};
    if (!loop_start(&daemon.loop, &daemon, error))
        return false;
    /* A signal that comes while the daemon is starting waits for the loop. */
    loop_watch_signal(&daemon.loop, &daemon.terminate, SIGTERM, on_terminate);
    loop_watch_signal(&daemon.loop, &daemon.interrupt, SIGINT, on_terminate);
    loop_watch_signal(&daemon.loop, &daemon.hang_up, SIGHUP, on_hang_up);

    bool started = start(&daemon, error);
    if (started)
        serve(&daemon);

    g_clear_pointer(&daemon.service, service_free);
    g_clear_pointer(&daemon.store, store_close);
    loop_close(&daemon.loop);
    return started;
}
