#include "api/server/intake.h"

#include <sys/socket.h>

#include "api/server/cors.h"
#include "api/server/dispatch.h"
#include "api/server/gzip.h"
#include "api/server/sockets.h"
#include "api/server/traffic.h"

/* A larger body takes long enough to read that its request belongs in the bulk lane. */
#define BULK_BYTES (256 << 10)
/* How far past max-body a refused body is read and dropped, so that its sender gets to see the refusal. */
#define DISCARD_BYTES (64 << 20)
/* A dismissed request stays parked, without a connection, until its job ends. This bounds their memory. */
#define PARKED_PER_CONNECTION 2

void *intake_begin(void *context, const char *target, struct MHD_Connection *connection)
{
    Intake *intake = context;
    Client *client = MHD_get_connection_info(connection, MHD_CONNECTION_INFO_SOCKET_CONTEXT)->socket_context;
    client->request = request_new(&intake->api, connection, target ? target : "");
    client->request->client = client;
    clients_set_turn(&intake->clients, client, TURN_ASK);
    /* The request reads its own copy of the query, so this one, in libmicrohttpd's buffer, is emptied. That
     * library would run out of room at about 250 parameters, and close the connection without a word. */
    char *mark = target ? strchr(target, '?') : NULL;
    if (mark)
        mark[1] = '\0';
    return client;
}

static void release(Intake *intake, Request *request)
{
    intake->replies_owed -= request->stage != STAGE_RECEIVING;
    intake->api.traffic->large_uploads += request->bytes_received > UPLOAD_SMALL_BYTES;
    upload_release(&intake->uploads, request);
    download_end(&intake->downloads, request);
    request_free(request);
}

void intake_end(void *context, struct MHD_Connection *connection G_GNUC_UNUSED, void **state,
                enum MHD_RequestTerminationCode code G_GNUC_UNUSED)
{
    Intake *intake = context;
    Client *client = g_steal_pointer(state);
    if (!client || !client->request)
        return;
    release(intake, g_steal_pointer(&client->request));
    client->holds_memory = false;
    clients_set_turn(&intake->clients, client, TURN_ASK);
}

static enum MHD_Result answer(Intake *intake, Request *request, const char *method)
{
    if (!request->error && !download_begin(&intake->downloads, request, &request->error))
        intake->clients.memory_is_short = true;
    request->client->holds_memory = request->bytes_offered > 0 || request->bytes_held > UPLOAD_SMALL_BYTES;
    clients_set_turn(&intake->clients, request->client, TURN_READ);
    request->closes |= intake->stopping;
    enum MHD_Result queued = reply_send(request);
    double seconds = (uv_hrtime() - request->started) * 1e-9;
    traffic_count(intake->api.traffic, request->route, request->status, seconds);

    /* Never the query: a confused client might put a secret there. */
    if (request->status == MHD_HTTP_INTERNAL_SERVER_ERROR && request->error)
        g_warning("%s %.*s failed: %s", method, (int)strcspn(request->target, "?"), request->target,
                  request->error->message);
    else if (intake->log_requests)
        g_debug("%s %.*s %u %.1f ms", method, (int)strcspn(request->target, "?"), request->target,
                request->status, 1e3 * seconds);
    return queued;
}

GError *intake_stopping_error(void)
{
    return g_error_new_literal(FORECASTD_ERROR, ERROR_UNAVAILABLE,
                               "the daemon is stopping; try again shortly");
}

static bool admit(Intake *intake, Request *request, const char *method, GError **error)
{
    request->takes_gzip = gzip_is_accepted(request_header(request, MHD_HTTP_HEADER_ACCEPT_ENCODING));
    request->named_origin = cors_named_origin(intake->cors_origins, request);
    if (cors_is_preflight(request, method))
        return cors_answer_preflight(request, error);
    g_autoptr(GError) unrouted = NULL;
    routes_match(request, method, &unrouted);
    if (!guard_admit(intake->tokens, request, error))
        return false;
    if (unrouted) {
        g_propagate_error(error, g_steal_pointer(&unrouted));
        return false;
    }
    return request_read_query(request, error) && upload_begin(&intake->uploads, request, error);
}

static bool has_body(const Request *request)
{
    return upload_declared_size(request) > 0 || request_header(request, MHD_HTTP_HEADER_TRANSFER_ENCODING);
}

/* The client's turn is to send what is thrown away, for which it gets no more time than for headers. */
static void refuse_body(Intake *intake, Request *request)
{
    intake->clients.memory_is_short |= g_error_matches(request->error, FORECASTD_ERROR, ERROR_UNAVAILABLE);
    request->client->holds_memory = false;
    clients_set_turn(&intake->clients, request->client, TURN_ASK);
}

static bool is_too_much_to_discard(const Intake *intake, uint64_t size)
{
    return size > intake->uploads.most_each + DISCARD_BYTES;
}

static bool asks_to_await_job(const Request *request)
{
    bool wait = false;
    return request_flag(request, "wait", &wait, NULL) && wait;
}

/* A job may take hours, so those who wait for one are turned away first, and before it is queued. */
static bool has_place_to_wait(const Intake *intake, const Request *request)
{
    const Clients *clients = &intake->clients;
    if (!asks_to_await_job(request))
        return clients->waiting < clients_most_waiting(clients);
    return clients->waiting < clients_most_alike(clients) &&
           dispatcher_figures(intake->api.dispatcher).parked < PARKED_PER_CONNECTION * clients->most;
}

/* True if the request is answered already. */
static bool handle(Intake *intake, Request *request)
{
    intake->replies_owed++;
    if (intake->stopping && !request->error)
        request->error = intake_stopping_error();
    /* A preflight has its reply already. */
    if (request->error || request->response || !upload_finish(request, &request->error)) {
        request->stage = STAGE_ANSWERED;
        return true;
    }
    request->must_not_wait |= !has_place_to_wait(intake, request);
    const Endpoint *endpoint = request->route->endpoint;
    bool reads_body = endpoint->lane == LANE_WRITE || endpoint->lane == LANE_FORECAST;
    Lane lane = reads_body && request->bytes_held > BULK_BYTES ? LANE_BULK : endpoint->lane;
    return dispatcher_run(intake->api.dispatcher, request, lane, endpoint->handle);
}

static enum MHD_Result take_end(Intake *intake, Request *request, const char *method)
{
    if (request->stage != STAGE_RECEIVING || handle(intake, request))
        return answer(intake, request, method);
    clients_set_turn(&intake->clients, request->client, TURN_WAIT);
    MHD_suspend_connection(request->connection);
    return MHD_YES;
}

/* A reply queued in this first call closes the connection, so that is only for a body that is unwanted and
 * has not been sent yet, or is too long to read, and for a connection that there is no room to keep. */
static enum MHD_Result take_headers(Intake *intake, Request *request, const char *method)
{
    request->headers_seen = true;
    request->body_limit = intake->uploads.most_each;
    request->closes = request->must_not_wait = clients_is_spare(&intake->clients, request->client);
    if (admit(intake, request, method, &request->error)) {
        if (!request->closes) {
            clients_set_turn(&intake->clients, request->client, TURN_UPLOAD);
            return MHD_YES;
        }
        if (!has_body(request) || request_may_wait(request, &request->error))
            return take_end(intake, request, method);
    }
    refuse_body(intake, request);
    if (request->closes || request_header(request, MHD_HTTP_HEADER_EXPECT) ||
        is_too_much_to_discard(intake, upload_declared_size(request))) {
        request->stage = STAGE_ANSWERED;
        intake->replies_owed++;
        return answer(intake, request, method);
    }
    return MHD_YES;
}

/* libmicrohttpd 0.9.75 misses a hang-up that arrives together with data, and would hold the unfinished body
 * until the idle timeout. Shutting the side that has ended anyway makes epoll report it again. */
static void repeat_hang_up(const Request *request)
{
    int client = request->client->socket;
    char next;
    if (recv(client, &next, 1, MSG_PEEK | MSG_DONTWAIT) == 0)
        shutdown(client, SHUT_RD);
}

/* No reply can be queued in the middle of a body. */
static enum MHD_Result take_data(Intake *intake, Request *request, const char *data, size_t size)
{
    request->bytes_received += size;
    if (request->bytes_received > UPLOAD_SMALL_BYTES)
        repeat_hang_up(request);
    if (!request->error) {
        request->client->holds_memory = request->bytes_received > UPLOAD_SMALL_BYTES;
        clients_count_bytes(&intake->clients, request->client, size);
        if (!upload_append(&intake->uploads, request, data, size, &request->error))
            refuse_body(intake, request);
    }
    return is_too_much_to_discard(intake, request->bytes_received) ? MHD_NO : MHD_YES;
}

/* A connection that is suspended in the call that ends its request is read again when it is resumed, and
 * closed unanswered if the client has ended its side. After a call that does nothing, libmicrohttpd stops
 * reading and calls again at once. What the loop answers itself is spared that turn. */
static bool takes_a_turn_first(Request *request)
{
    bool is_first = !request->end_seen;
    request->end_seen = true;
    return is_first && request->stage == STAGE_RECEIVING && request->route &&
           request->route->endpoint->lane != LANE_LOOP;
}

enum MHD_Result intake_continue(void *context, struct MHD_Connection *connection G_GNUC_UNUSED,
                                const char *path G_GNUC_UNUSED, const char *method,
                                const char *version G_GNUC_UNUSED, const char *data, size_t *size,
                                void **state)
{
    Intake *intake = context;
    Client *client = *state;
    if (client->turn == TURN_NONE)
        return MHD_NO;
    Request *request = client->request;
    if (!request->headers_seen)
        return take_headers(intake, request, method);
    if (*size) {
        size_t taken = *size;
        *size = 0;
        return take_data(intake, request, data, taken);
    }
    return takes_a_turn_first(request) ? MHD_YES : take_end(intake, request, method);
}

void intake_resume(Intake *intake, Request *request)
{
    if (request->is_dismissed)
        release(intake, request);
    else
        MHD_resume_connection(request->connection);
}

/* Whoever will resume the request still points to it, so only its connection goes. */
static void dismiss(Intake *intake, Client *client)
{
    Request *request = g_steal_pointer(&client->request);
    request->is_dismissed = true;
    request->client = NULL;
    clients_set_turn(&intake->clients, client, TURN_NONE);
    MHD_resume_connection(g_steal_pointer(&request->connection));
}

void intake_dismiss_absent(Intake *intake)
{
    if (intake->clients.waiting < clients_most_alike(&intake->clients) / 2)
        return;
    for (GList *link = intake->clients.all.head; link; link = link->next) {
        Client *client = link->data;
        const Request *request = client->request;
        if (request && request->stage == STAGE_PARKED && asks_to_await_job(request) &&
            socket_is_abandoned(client->socket, true))
            dismiss(intake, client);
    }
}
