/* The inside of a Request, for the parts of the server. Handlers of resources see only request.h. */
#pragma once

#include <microhttpd.h>
#include <uv.h>

#include "api/formats/output.h"
#include "api/routes.h"
#include "core/base/account.h"

#define NAME_MAX_LENGTH 64

/* What all requests share. Apart from the store and the service, only the event loop may touch these. */
typedef struct {
    Store *store;
    Service *service;
    struct Dispatcher *dispatcher;
    struct Cache *cache;
    struct Traffic *traffic;
    bool uses_tls;        /* never changes */
    MemoryBudget *memory; /* safe on any thread */
} Api;

typedef struct {
    const char *name, *value;
} Param;

typedef enum { STAGE_RECEIVING, STAGE_QUEUED, STAGE_RUNNING, STAGE_PARKED, STAGE_ANSWERED } Stage;

struct Request {
    const Api *api;
    struct MHD_Connection *connection;
    struct Client *client; /* NULL once a parked request has outlived its connection */
    uint64_t started;      /* uv_hrtime */
    bool headers_seen, end_seen, takes_gzip;
    bool closes;              /* its reply is the last on the connection */
    const char *named_origin; /* its Origin, if cors-origins names that; else NULL */

    const Route *route; /* NULL if none matches */
    char name[NAME_MAX_LENGTH + 1];
    int64_t id;
    char **pairs; /* the query's text, which `params` point into */
    Param *params;
    size_t param_count;

    Output upload;
    size_t bytes_received, bytes_held, body_limit;
    GBytes *body;

    /* What the dispatcher is told, on the loop. */
    bool must_not_wait; /* too many do already */
    bool serves_others; /* so its work is done even if its own client has left */
    bool is_dismissed;  /* no further handler is run */
    Handler
        if_refused; /* if set, runs on the loop with the error, in place of a handler that a lane refuses */

    /* The dispatcher's. The loop owns all but the last two rows, which request_park and request_resume set.
     */
    Stage stage;
    Lane lane;
    Handler handler;
    GList link;
    uint64_t queued_at; /* uv_now */
    bool is_admitted;   /* a handler has been started in the pool */
    bool resumed_early;
    bool parks, moves; /* one that moves goes on to `next` without being resumed */
    struct {
        Lane lane;
        Handler handler;
        GList link;
    } next;

    MemoryAccount account; /* entered while a handler runs in the pool */
    GError *error;
    unsigned status;
    struct MHD_Response *response;
    bool borrows_response;
    size_t borrowed_size, bytes_offered; /* of the body; the second as downloads.h has counted it */
    GBytes *content;        /* the response's body, which it owns; NULL if that is a file or nothing */
    const char *media_type; /* of `content` */
    bool is_packed;         /* `content` is gzipped */
    GPtrArray *headers;     /* name, value, name, value... */

    GPtrArray *lent; /* memory that lives as long as the request */
    void *data;
    GDestroyNotify destroy_data;

    char target[]; /* the path and the query, as sent */
};

Request *request_new(const Api *api, struct MHD_Connection *connection, const char *target);
void request_free(Request *request);
/* Collects the query's parameters, and checks them against the route's endpoint. */
bool request_read_query(Request *request, GError **error);
/* On the event loop: tries there a handler of `lane` that is expected to be quick, in haste and up to that
 * load. False if it failed, the lane is in use, or the loop has no time to spare; the request then has no
 * reply, and the handler can run again. */
bool request_try_at_once(Request *request, Lane lane, Handler handler, size_t most_load);
/* Fails with a 503 if the request must not wait. */
bool request_may_wait(const Request *request, GError **error);

/* Gzips the reply that has been set, if that is wanted and worth while. On the event loop, it parks a request
 * with a large reply for the pool to do so. */
void reply_pack(Request *request);
/* Hands over the reply that has been set, packed and with its headers, so that it can be sent many times. On
 * the event loop only in request_try_at_once, since packing takes time. */
struct MHD_Response *reply_detach(Request *request, size_t *size);
/* Forgets the reply that has been set, and its headers. */
void reply_discard(Request *request);
/* Answers with a response that the caller keeps alive until the request ends. */
bool reply_borrow(Request *request, unsigned status, struct MHD_Response *response, size_t size);
/* Queues the reply, or the problem document if the request has an error. On the event loop. */
enum MHD_Result reply_send(Request *request);
