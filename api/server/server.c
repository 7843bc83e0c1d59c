/* libmicrohttpd has no thread of its own here. The loop watches its epoll descriptor and "pumps" it. A
 * request whose handler cannot answer at once is suspended, and resumed on the loop when the answer is there.
 */
#include "api/server/server.h"

#include <unistd.h>

#include "api/server/cache.h"
#include "api/server/cors.h"
#include "api/server/dispatch.h"
#include "api/server/handshakes.h"
#include "api/server/intake.h"
#include "api/server/sockets.h"
#include "api/server/traffic.h"
#include "service/service.h"

#define MEMORY_PATIENCE (2 * G_TIME_SPAN_SECOND)
#define SWEEP_MILLISECONDS 10000
#define STOP_POLL_MILLISECONDS 5
/* At a stop, queued requests have this long to begin, and then clients as long to read. */
#define STOP_GRACE_MILLISECONDS 5000

struct Server {
    Intake intake;
    TlsIdentity *identity; /* NULL without TLS */
    Handshakes handshakes;

    struct MHD_Daemon *http;
    uv_poll_t events, handshake_events;
    uv_timer_t timeout, chores, patrol;
    uv_idle_t soon;
    int open_handles;
    uint64_t refuse_queued_at, give_up_at; /* uv_now */
};

static void pump(Server *server);

static void pump_on_idle(uv_idle_t *handle)
{
    pump(handle->data);
}

static void pump_on_timeout(uv_timer_t *handle)
{
    pump(handle->data);
}

static void pump_on_events(uv_poll_t *handle, int status G_GNUC_UNUSED, int events G_GNUC_UNUSED)
{
    pump(handle->data);
}

/* An idle handle, because a timer of 0 ms that re-arms itself starves the rest of the loop. */
static void pump_soon(Server *server)
{
    uv_idle_start(&server->soon, pump_on_idle);
}

static void pump(Server *server)
{
    uv_idle_stop(&server->soon);
    MHD_run(server->http);
    handshakes_rest(&server->handshakes);
    MHD_UNSIGNED_LONG_LONG milliseconds;
    if (MHD_get_timeout(server->http, &milliseconds) != MHD_YES)
        uv_timer_stop(&server->timeout);
    else if (milliseconds == 0)
        pump_soon(server);
    else
        uv_timer_start(&server->timeout, pump_on_timeout, milliseconds, 0);
}

static void pump_on_handshakes(uv_poll_t *handle, int status G_GNUC_UNUSED, int events G_GNUC_UNUSED)
{
    Server *server = handle->data;
    handshakes_wake(&server->handshakes);
    pump(server);
}

static void on_answered(Request *request, void *context)
{
    Server *server = context;
    intake_resume(&server->intake, request);
    /* Resuming does not wake an external loop. */
    pump_soon(server);
}

static void patrol(uv_timer_t *handle)
{
    Server *server = handle->data;
    /* Clients are not to blame for what a stalled loop has yet to read. */
    pump(server);
    clients_sweep(&server->intake.clients);
    intake_dismiss_absent(&server->intake);
    pump_soon(server);
    if (server->intake.clients.all.length == 0)
        uv_timer_stop(handle);
}

static Client *welcome(Server *server, struct MHD_Connection *connection)
{
    Client *client = clients_add(&server->intake.clients, connection);
    if (server->identity) {
        client->identity = tls_present(server->identity, connection);
        handshakes_add(&server->handshakes, connection);
    }
    if (!uv_is_active((uv_handle_t *)&server->patrol))
        uv_timer_start(&server->patrol, patrol, CLIENTS_SWEEP_MILLISECONDS, CLIENTS_SWEEP_MILLISECONDS);
    return client;
}

static void see_off(Server *server, Client *client)
{
    handshakes_forget(&server->handshakes, client->connection);
    g_clear_pointer(&client->identity, tls_identity_unref);
    clients_remove(&server->intake.clients, client);
    /* At the limit on connections the listener is dropped, and only the next run watches it again. */
    pump_soon(server);
}

static void on_connection(void *context, struct MHD_Connection *connection, void **client,
                          enum MHD_ConnectionNotificationCode code)
{
    Server *server = context;
    if (code == MHD_CONNECTION_NOTIFY_STARTED)
        *client = welcome(server, connection);
    else
        see_off(server, *client);
    server->intake.api.traffic->connections = server->intake.clients.all.length;
}

static void on_library_message(void *context G_GNUC_UNUSED, const char *format, va_list arguments)
{
    g_autofree char *message = g_strdup_vprintf(format, arguments);
    g_debug("http: %s", g_strchomp(message));
}

static void sweep(uv_timer_t *handle)
{
    Server *server = handle->data;
    cache_sweep(server->intake.api.cache);
}

static void watch(Server *server, uv_loop_t *loop)
{
    uv_poll_init(loop, &server->events,
                 MHD_get_daemon_info(server->http, MHD_DAEMON_INFO_EPOLL_FD)->epoll_fd);
    uv_poll_init(loop, &server->handshake_events, server->handshakes.events);
    uv_timer_init(loop, &server->timeout);
    uv_timer_init(loop, &server->patrol);
    uv_timer_init(loop, &server->chores);
    uv_idle_init(loop, &server->soon);
    server->events.data = server->timeout.data = server->chores.data = server->soon.data = server;
    server->handshake_events.data = server->patrol.data = server;
    uv_poll_start(&server->events, UV_READABLE, pump_on_events);
    uv_poll_start(&server->handshake_events, UV_READABLE, pump_on_handshakes);
    uv_timer_start(&server->chores, sweep, SWEEP_MILLISECONDS, SWEEP_MILLISECONDS);
    pump_soon(server);
}

static struct MHD_Daemon *start_library(Server *server, int listener, const ServerSettings *settings)
{
    Intake *intake = &server->intake;
    struct MHD_OptionItem tls[TLS_OPTION_COUNT];
    tls_list_options(settings->identity, tls);
    unsigned flags = MHD_USE_EPOLL | MHD_ALLOW_SUSPEND_RESUME | MHD_USE_ERROR_LOG;
    /* clang-format off */
    return MHD_start_daemon(
        settings->identity ? flags | MHD_USE_TLS : flags, 0, NULL, NULL, intake_continue, intake,
        MHD_OPTION_EXTERNAL_LOGGER, on_library_message, NULL,
        MHD_OPTION_LISTEN_SOCKET, listener,
        MHD_OPTION_CONNECTION_LIMIT, (unsigned)(settings->connections + clients_spare(settings->connections)),
        /* It is needed only where the clients' sweep cannot see a reader stall. */
        MHD_OPTION_CONNECTION_TIMEOUT, intake->clients.is_tcp ? 0U : (unsigned)settings->idle_seconds,
        MHD_OPTION_URI_LOG_CALLBACK, intake_begin, intake,
        MHD_OPTION_NOTIFY_COMPLETED, intake_end, intake,
        MHD_OPTION_NOTIFY_CONNECTION, on_connection, server,
        /* Without this promise, a file is sent in small copies and not by sendfile. */
        MHD_OPTION_SIGPIPE_HANDLED_BY_APP, 1,
        MHD_OPTION_ARRAY, tls,
        MHD_OPTION_END);
    /* clang-format on */
}

Server *server_start(uv_loop_t *loop, int listener, Store *store, Service *service,
                     const ServerSettings *settings, GError **error)
{
    g_autofree Server *server = g_new0(Server, 1);
    server->intake.clients = (Clients){
        .loop = loop,
        .most = settings->connections,
        .patience = 1000 * settings->idle_seconds,
        .is_tcp = socket_cap_unsent(listener),
    };
    if (!handshakes_open(&server->handshakes, error))
        return NULL;
    Dispatcher *dispatcher =
        dispatcher_new(loop, clients_most_alike(&server->intake.clients), on_answered, server, error);
    if (!dispatcher) {
        handshakes_close(&server->handshakes);
        return NULL;
    }
    server->http = start_library(server, listener, settings);
    if (!server->http) {
        dispatcher_close(dispatcher);
        handshakes_close(&server->handshakes);
        return FAIL_NULL(error, ERROR_INTERNAL, "the HTTP server did not start; log-level debug shows why");
    }

    server->intake.downloads.readers = g_hash_table_new(NULL, NULL);
    server->intake.api = (Api){
        .store = store,
        .service = service,
        .dispatcher = dispatcher,
        .cache = cache_new(),
        .traffic = traffic_new(),
        .memory = memory_budget_new(settings->request_bytes, MEMORY_PATIENCE),
        .uses_tls = settings->identity,
    };
    server_configure(server, settings);
    watch(server, loop);
    return g_steal_pointer(&server);
}

void server_configure(Server *server, const ServerSettings *settings)
{
    g_clear_pointer(&server->intake.tokens, tokens_unref);
    server->intake.tokens = tokens_ref(settings->tokens);
    g_strfreev(server->intake.cors_origins);
    server->intake.cors_origins =
        settings->cors_origins ? cors_origins_parse(settings->cors_origins, NULL) : NULL;
    server->intake.uploads.most_each = settings->body_bytes;
    server->intake.uploads.most_together = settings->upload_bytes;
    server->intake.downloads.most_together = settings->reply_bytes;
    server->intake.clients.least_rate = settings->least_rate;
    if (server->intake.api.uses_tls && settings->identity) {
        g_clear_pointer(&server->identity, tls_identity_unref);
        server->identity = tls_identity_ref(settings->identity);
    }
    server->intake.log_requests = settings->log_requests;
    memory_budget_resize(server->intake.api.memory, settings->request_bytes);
    memory_budget_set_lender(server->intake.api.memory,
                             service_lender(server->intake.api.service, settings->loan_bytes));
    cache_set_capacity(server->intake.api.cache, settings->cache_bytes);
}

uint64_t server_activity(const Server *server)
{
    return dispatcher_figures(server->intake.api.dispatcher).runs +
           cache_figures(server->intake.api.cache).evictions + server->intake.api.traffic->large_uploads;
}

static void on_handle_closed(uv_handle_t *handle)
{
    Server *server = handle->data;
    if (--server->open_handles > 0)
        return;
    handshakes_close(&server->handshakes);
    g_clear_pointer(&server->identity, tls_identity_unref);
    g_hash_table_unref(server->intake.downloads.readers);
    tokens_unref(server->intake.tokens);
    cache_free(server->intake.api.cache);
    g_strfreev(server->intake.cors_origins);
    g_free(server->intake.api.traffic);
    memory_budget_free(server->intake.api.memory);
    g_free(server);
}

static void close_server(Server *server)
{
    uv_poll_stop(&server->events);
    handshakes_wake_all(&server->handshakes);
    /* MHD_stop_daemon aborts if a connection is suspended, and a resumed one is until the next run. */
    MHD_run(server->http);
    MHD_stop_daemon(server->http);
    dispatcher_close(server->intake.api.dispatcher);
    void *handles[] = {&server->events, &server->handshake_events, &server->timeout,
                       &server->chores, &server->patrol,           &server->soon};
    server->open_handles = G_N_ELEMENTS(handles);
    for (size_t i = 0; i < G_N_ELEMENTS(handles); i++)
        uv_close(handles[i], on_handle_closed);
}

static void stop_once_drained(uv_timer_t *handle)
{
    Server *server = handle->data;
    g_autoptr(GError) error = intake_stopping_error();
    if (uv_now(handle->loop) >= server->refuse_queued_at)
        dispatcher_fail_queued(server->intake.api.dispatcher, error);
    if (!dispatcher_is_idle(server->intake.api.dispatcher))
        return;
    if (!server->give_up_at) {
        dispatcher_fail_parked(server->intake.api.dispatcher, error);
        server->give_up_at = uv_now(handle->loop) + STOP_GRACE_MILLISECONDS;
    }
    if (server->intake.replies_owed == 0 || uv_now(handle->loop) >= server->give_up_at)
        close_server(server);
}

void server_stop(Server *server)
{
    server->intake.stopping = true;
    uv_update_time(server->chores.loop);
    server->refuse_queued_at = uv_now(server->chores.loop) + STOP_GRACE_MILLISECONDS;
    /* Taken back so that it is not shut down: systemd may hold it too, and queue clients for the next start.
     */
    MHD_socket listener = MHD_quiesce_daemon(server->http);
    if (listener != MHD_INVALID_SOCKET)
        close(listener);
    uv_timer_start(&server->chores, stop_once_drained, 0, STOP_POLL_MILLISECONDS);
}
