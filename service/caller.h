/* Outgoing HTTP to one server, over a connection that is kept. For one thread at a time, after
 * curl_global_init. */
#pragma once

#include <curl/curl.h>
#include <jansson.h>
#include <stdatomic.h>

#include "core/base/error.h"

typedef struct Caller Caller;

/* All is borrowed for the caller's life. */
typedef struct {
    const char *token;     /* sent as a bearer's; may be NULL */
    const char *authority; /* a file of the certificates to trust; NULL for the system's */
    size_t most_reply_bytes;
    long stall_seconds;          /* a call ends when nothing has moved for this long; 0 for never */
    const atomic_bool *stopping; /* ends a call at once; may be NULL */
} CallerOptions;

/* Fails unless the value of this setting is an http or https URL without a password. */
GUri *caller_parse_url(const char *setting, const char *url, GError **error);

Caller *caller_new(CallerOptions options);
void caller_free(Caller *caller);

typedef struct {
    const char *method, *url;
    const char *media_type; /* of the body; NULL if there is none */
    const void *body;
    size_t size;
    long milliseconds; /* the longest that it may take; 0 for no limit */
} Outgoing;

typedef struct {
    long status;
    int64_t retry_after; /* seconds; 0 if it names none */
    GBytes *body;        /* the receiver's; NULL unless the call gave CURLE_OK */
} Incoming;

/* CURLE_ABORTED_BY_CALLBACK after a stop, and CURLE_WRITE_ERROR for a reply that is too large. */
CURLcode caller_call(Caller *caller, const Outgoing *call, Incoming *reply);
/* Of a reply's body; NULL if that is not JSON. */
json_t *caller_parse_json(GBytes *body);
