/* One HTTP request, as a handler sees it. Only one thread at a time works on a request, and all that it lends
 * (names, parameters, the body) lives until the reply has been sent.
 *
 * A handler either sets a reply (reply.h) and returns true, or fails with a GError, which becomes a problem
 * document, or parks the request and returns true. */
#pragma once

#include <jansson.h>

#include "core/series/period.h"

typedef struct Request Request;
typedef struct Store Store;
typedef struct Service Service;

typedef bool (*Handler)(Request *request, GError **error);

/* Where a handler runs. Each lane but the first has threads of its own in the pool, and may block. */
typedef enum {
    LANE_LOOP,     /* on the event loop: no I/O, no long-held lock, under a millisecond */
    LANE_READ,     /* reads storage */
    LANE_WRITE,    /* waits for a commit */
    LANE_BULK,     /* takes long or much memory; the server moves requests with large bodies here by itself */
    LANE_FORECAST, /* computes a forecast */
    LANE_EMBED,    /* the same, after waiting for the embedding server */
    LANE_COUNT
} Lane;

#define NAMES(...) ((const char *const[]){__VA_ARGS__, NULL})

/* The server answers 400 to any other query parameter, and to a second value for one of `params`. */
typedef struct {
    Handler handle;
    Lane lane;
    /* NAMES(...), or NULL for none; "x.NAME" admits any "x.y". */
    const char *const *params, *const *repeatable;
} Endpoint;

Store *request_storage(const Request *request);
Service *request_service(const Request *request);

/* The path's {dataset} or {model}, which is known to be a valid name. */
const char *request_name(const Request *request);
/* The path's {id}, which is known to be a positive integer. */
int64_t request_id(const Request *request);

/* A query parameter, decoded, valid UTF-8 without NUL; "" if it has no value, NULL if it is absent. */
const char *request_param(const Request *request, const char *name);
/* The name of the parameter at this place in the query; NULL past the last. */
const char *request_param_name(const Request *request, size_t place);
/* Every value of a repeatable parameter, NULL-terminated; NULL if it is absent. */
const char *const *request_params(Request *request, const char *name);

/* These leave *value alone if the parameter is absent, and fail with a 400 that names it if it is wrong. */
bool request_size(const Request *request, const char *name, size_t min, size_t max, size_t *value,
                  GError **error);
bool request_number(const Request *request, const char *name, double *value, GError **error); /* finite */
bool request_flag(const Request *request, const char *name, bool *value, GError **error);
/* *value becomes an index into `choices`, which is NULL-terminated. */
bool request_choice(const Request *request, const char *name, const char *const *choices, int *value,
                    GError **error);
bool request_period(const Request *request, const char *name, Period *value, GError **error);
bool request_time(const Request *request, const char *name, const Timeline *timeline, int64_t *value,
                  GError **error);
/* Every time of a repeatable parameter whose values may be lists with commas: ascending, and each once. */
bool request_times(Request *request, const char *name, const Timeline *timeline, const int64_t **times,
                   size_t *count, GError **error);

/* NULL if it is absent. Not checked to be UTF-8. */
const char *request_header(const Request *request, const char *name);

/* The body as it was sent, so perhaps gzipped; empty, never NULL, if there was none. */
GBytes *request_body(Request *request);
/* The most that the body may hold once it is decompressed. */
size_t request_body_limit(const Request *request);
/* The body as a new JSON object, for specs and settings; no body reads as {}. Fails on anything else, on a
 * repeated key and on more than a megabyte. */
json_t *request_json(Request *request, GError **error);

/* Keeps a handler's state until the request ends. `destroy` may be NULL, and runs on the event loop. */
void request_set_data(Request *request, void *data, GDestroyNotify destroy);
void *request_data(const Request *request);

/* Leaves the request unanswered, holding no thread, once the handler has returned true. Call it before
 * passing the request to whoever will resume it. */
void request_park(Request *request);
/* Runs `next` as the handler of a parked request, on `lane`. Call it once for each request_park, from any
 * thread, under any lock, even before the parking handler has returned. When the daemon stops, requests that
 * are still parked get a 503 after the service has stopped, so the service need not resume them. */
void request_resume(Request *request, Lane lane, Handler next);
/* Goes on with `next` on `lane` as soon as the handler has returned this. */
bool request_move(Request *request, Lane lane, Handler next);
