/* libmicrohttpd has no thread of its own here. The loop watches its epoll descriptor and "pumps" it. A
 * request whose handler cannot answer at once is suspended, and resumed on the loop when the answer is there.
 */
#include "api/server.h"

#include <sys/socket.h>
#include <unistd.h>

#include "api/cache.h"
#include "api/cors.h"
#include "api/dispatch.h"
#include "api/exchange.h"
#include "api/guard.h"
#include "api/gzip.h"
#include "api/traffic.h"
#include "api/upload.h"

/* A larger body takes long enough to read that its request belongs in the bulk lane. */
#define BULK_BYTES (256 << 10)
/* How far past max-body a refused body is read and dropped, so that its sender gets to see the refusal. */
#define DISCARD_BYTES (64 << 20)
#define SWEEP_MILLISECONDS 10000
#define STOP_POLL_MILLISECONDS 5
#define STOP_GRACE_MILLISECONDS 5000

struct Server {
    Api api;
    Tokens *tokens;
    char **cors_origins; /* NULL for none */
    Uploads uploads;
    bool log_requests;

    struct MHD_Daemon *http;
    uv_poll_t events;
    uv_timer_t timeout, chores;
    uv_idle_t soon;
    int open_handles;

    bool stopping;
    uint64_t give_up_at; /* uv_now */
    size_t replies_owed;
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
    MHD_UNSIGNED_LONG_LONG milliseconds;
    if (MHD_get_timeout(server->http, &milliseconds) != MHD_YES)
        uv_timer_stop(&server->timeout);
    else if (milliseconds == 0)
        pump_soon(server);
    else
        uv_timer_start(&server->timeout, pump_on_timeout, milliseconds, 0);
}

static void on_answered(Request *request, void *server)
{
    /* Resuming does not wake an external loop. */
    MHD_resume_connection(request->connection);
    pump_soon(server);
}

static void on_connection(void *context, struct MHD_Connection *connection G_GNUC_UNUSED,
                          void **state G_GNUC_UNUSED, enum MHD_ConnectionNotificationCode code)
{
    Server *server = context;
    if (code == MHD_CONNECTION_NOTIFY_STARTED) {
        server->api.traffic->connections++;
        return;
    }
    server->api.traffic->connections--;
    /* At the limit on connections the listener is dropped, and only the next run watches it again. */
    pump_soon(server);
}

static void *on_request_line(void *context, const char *target, struct MHD_Connection *connection)
{
    Server *server = context;
    Request *request = request_new(&server->api, connection, target ? target : "");
    /* The request reads its own copy of the query, so this one, in libmicrohttpd's buffer, is emptied. That
     * library would run out of room at about 250 parameters, and close the connection without a word. */
    char *mark = target ? strchr(target, '?') : NULL;
    if (mark)
        mark[1] = '\0';
    return request;
}

static void on_request_ended(void *context, struct MHD_Connection *connection G_GNUC_UNUSED, void **state,
                             enum MHD_RequestTerminationCode code G_GNUC_UNUSED)
{
    Server *server = context;
    Request *request = g_steal_pointer(state);
    if (!request)
        return;
    server->replies_owed -= request->stage != STAGE_RECEIVING;
    server->api.traffic->large_uploads += request->bytes_received > UPLOAD_SMALL_BYTES;
    upload_release(&server->uploads, request);
    request_free(request);
}

static enum MHD_Result answer(Server *server, Request *request, const char *method)
{
    enum MHD_Result queued = reply_send(request);
    double seconds = (uv_hrtime() - request->started) * 1e-9;
    traffic_count(server->api.traffic, request->route, request->status, seconds);

    /* Never the query: a confused client might put a secret there. */
    if (request->status == MHD_HTTP_INTERNAL_SERVER_ERROR && request->error)
        g_warning("%s %.*s failed: %s", method, (int)strcspn(request->target, "?"), request->target,
                  request->error->message);
    else if (server->log_requests)
        g_debug("%s %.*s %u %.1f ms", method, (int)strcspn(request->target, "?"), request->target,
                request->status, 1e3 * seconds);
    return queued;
}

static bool admit(Server *server, Request *request, const char *method, GError **error)
{
    request->takes_gzip = gzip_is_accepted(request_header(request, MHD_HTTP_HEADER_ACCEPT_ENCODING));
    request->named_origin = cors_named_origin(server->cors_origins, request);
    if (cors_is_preflight(request, method))
        return cors_answer_preflight(request, error);
    g_autoptr(GError) unrouted = NULL;
    routes_match(request, method, &unrouted);
    if (!guard_admit(server->tokens, request, error))
        return false;
    if (unrouted) {
        g_propagate_error(error, g_steal_pointer(&unrouted));
        return false;
    }
    return request_read_query(request, error) && upload_begin(&server->uploads, request, error);
}

static bool is_too_much_to_discard(const Server *server, uint64_t size)
{
    return size > server->uploads.most_each + DISCARD_BYTES;
}

/* A reply queued in this first call closes the connection, so that is only for a body that is unwanted and
 * has not been sent yet, or is too long to read. */
static enum MHD_Result take_headers(Server *server, Request *request, const char *method)
{
    request->headers_seen = true;
    request->body_limit = server->uploads.most_each;
    if (admit(server, request, method, &request->error))
        return MHD_YES;
    if (request_header(request, MHD_HTTP_HEADER_EXPECT) ||
        is_too_much_to_discard(server, upload_declared_size(request))) {
        request->stage = STAGE_ANSWERED;
        server->replies_owed++;
        return answer(server, request, method);
    }
    return MHD_YES;
}

/* libmicrohttpd 0.9.75 misses a hang-up that arrives together with data, and would hold the unfinished body
 * until the idle timeout. Shutting the side that has ended anyway makes epoll report it again. */
static void repeat_hang_up(const Request *request)
{
    int client = MHD_get_connection_info(request->connection, MHD_CONNECTION_INFO_CONNECTION_FD)->connect_fd;
    char next;
    if (recv(client, &next, 1, MSG_PEEK | MSG_DONTWAIT) == 0)
        shutdown(client, SHUT_RD);
}

/* No reply can be queued in the middle of a body. */
static enum MHD_Result take_data(Server *server, Request *request, const char *data, size_t size)
{
    request->bytes_received += size;
    if (request->bytes_received > UPLOAD_SMALL_BYTES)
        repeat_hang_up(request);
    if (!request->error)
        upload_append(&server->uploads, request, data, size, &request->error);
    return is_too_much_to_discard(server, request->bytes_received) ? MHD_NO : MHD_YES;
}

static GError *stopping_error(void)
{
    return g_error_new_literal(FORECASTD_ERROR, ERROR_UNAVAILABLE,
                               "the daemon is stopping; try again shortly");
}

/* True if the request is answered already. */
static bool handle(Server *server, Request *request)
{
    server->replies_owed++;
    if (server->stopping && !request->error)
        request->error = stopping_error();
    /* A preflight has its reply already. */
    if (request->error || request->response || !upload_finish(request, &request->error)) {
        request->stage = STAGE_ANSWERED;
        return true;
    }
    const Endpoint *endpoint = request->route->endpoint;
    bool reads_body = endpoint->lane == LANE_WRITE || endpoint->lane == LANE_FORECAST;
    Lane lane = reads_body && request->bytes_held > BULK_BYTES ? LANE_BULK : endpoint->lane;
    return dispatcher_run(server->api.dispatcher, request, lane, endpoint->handle);
}

static enum MHD_Result on_request(void *context, struct MHD_Connection *connection,
                                  const char *path G_GNUC_UNUSED, const char *method,
                                  const char *version G_GNUC_UNUSED, const char *data, size_t *size,
                                  void **state)
{
    Server *server = context;
    Request *request = *state;
    if (!request->headers_seen)
        return take_headers(server, request, method);
    if (*size) {
        size_t taken = *size;
        *size = 0;
        return take_data(server, request, data, taken);
    }
    if (request->stage == STAGE_RECEIVING && !handle(server, request)) {
        MHD_suspend_connection(connection);
        return MHD_YES;
    }
    return answer(server, request, method);
}

static void on_library_message(void *context G_GNUC_UNUSED, const char *format, va_list arguments)
{
    g_autofree char *message = g_strdup_vprintf(format, arguments);
    g_debug("http: %s", g_strchomp(message));
}

static void sweep(uv_timer_t *handle)
{
    Server *server = handle->data;
    cache_sweep(server->api.cache);
}

static void watch(Server *server, uv_loop_t *loop)
{
    uv_poll_init(loop, &server->events,
                 MHD_get_daemon_info(server->http, MHD_DAEMON_INFO_EPOLL_FD)->epoll_fd);
    uv_timer_init(loop, &server->timeout);
    uv_timer_init(loop, &server->chores);
    uv_idle_init(loop, &server->soon);
    server->events.data = server->timeout.data = server->chores.data = server->soon.data = server;
    uv_poll_start(&server->events, UV_READABLE, pump_on_events);
    uv_timer_start(&server->chores, sweep, SWEEP_MILLISECONDS, SWEEP_MILLISECONDS);
    pump_soon(server);
}

Server *server_start(uv_loop_t *loop, int listener, Store *store, Service *service,
                     const ServerSettings *settings, GError **error)
{
    g_autofree Server *server = g_new0(Server, 1);
    /* clang-format off */
    server->http = MHD_start_daemon(
        MHD_USE_EPOLL | MHD_ALLOW_SUSPEND_RESUME | MHD_USE_ERROR_LOG, 0, NULL, NULL, on_request, server,
        MHD_OPTION_EXTERNAL_LOGGER, on_library_message, NULL,
        MHD_OPTION_LISTEN_SOCKET, listener,
        MHD_OPTION_CONNECTION_LIMIT, (unsigned)settings->connections,
        MHD_OPTION_CONNECTION_TIMEOUT, (unsigned)settings->idle_seconds,
        MHD_OPTION_URI_LOG_CALLBACK, on_request_line, server,
        MHD_OPTION_NOTIFY_COMPLETED, on_request_ended, server,
        MHD_OPTION_NOTIFY_CONNECTION, on_connection, server,
        MHD_OPTION_END);
    /* clang-format on */
    if (!server->http)
        return FAIL_NULL(error, ERROR_INTERNAL, "the HTTP server did not start; log-level debug shows why");

    server->api = (Api){
        .store = store,
        .service = service,
        .dispatcher = dispatcher_new(loop, on_answered, server),
        .cache = cache_new(),
        .traffic = traffic_new(),
    };
    server_configure(server, settings);
    watch(server, loop);
    return g_steal_pointer(&server);
}

void server_configure(Server *server, const ServerSettings *settings)
{
    g_clear_pointer(&server->tokens, tokens_unref);
    server->tokens = tokens_ref(settings->tokens);
    g_strfreev(server->cors_origins);
    server->cors_origins = settings->cors_origins ? cors_origins_parse(settings->cors_origins, NULL) : NULL;
    server->uploads.most_each = settings->body_bytes;
    server->uploads.most_together = settings->upload_bytes;
    server->log_requests = settings->log_requests;
    cache_set_capacity(server->api.cache, settings->cache_bytes);
}

uint64_t server_activity(const Server *server)
{
    return dispatcher_figures(server->api.dispatcher).runs + cache_figures(server->api.cache).evictions +
           server->api.traffic->large_uploads;
}

static void on_handle_closed(uv_handle_t *handle)
{
    Server *server = handle->data;
    if (--server->open_handles > 0)
        return;
    cache_free(server->api.cache);
    tokens_unref(server->tokens);
    g_strfreev(server->cors_origins);
    g_free(server->api.traffic);
    g_free(server);
}

static void close_server(Server *server)
{
    uv_poll_stop(&server->events);
    /* MHD_stop_daemon aborts if a connection is suspended, and a resumed one is until the next run. */
    MHD_run(server->http);
    MHD_stop_daemon(server->http);
    dispatcher_close(server->api.dispatcher);
    void *handles[] = {&server->events, &server->timeout, &server->chores, &server->soon};
    server->open_handles = G_N_ELEMENTS(handles);
    for (size_t i = 0; i < G_N_ELEMENTS(handles); i++)
        uv_close(handles[i], on_handle_closed);
}

static void stop_once_drained(uv_timer_t *handle)
{
    Server *server = handle->data;
    if (!dispatcher_is_idle(server->api.dispatcher))
        return;
    if (!server->give_up_at) {
        g_autoptr(GError) error = stopping_error();
        dispatcher_fail_parked(server->api.dispatcher, error);
        server->give_up_at = uv_now(handle->loop) + STOP_GRACE_MILLISECONDS;
    }
    if (server->replies_owed == 0 || uv_now(handle->loop) >= server->give_up_at)
        close_server(server);
}

void server_stop(Server *server)
{
    server->stopping = true;
    /* Taken back so that it is not shut down: systemd may hold it too, and queue clients for the next start.
     */
    MHD_socket listener = MHD_quiesce_daemon(server->http);
    if (listener != MHD_INVALID_SOCKET)
        close(listener);
    uv_timer_start(&server->chores, stop_once_drained, 0, STOP_POLL_MILLISECONDS);
}
