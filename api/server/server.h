/* The HTTP server: libmicrohttpd, driven by a libuv loop. All calls are for that loop's thread. The process
 * must ignore SIGPIPE. */
#pragma once

#include <uv.h>

#include "api/server/request.h"
#include "api/server/tls.h"
#include "api/server/tokens.h"

typedef struct Server Server;

typedef struct {
    Tokens *tokens;           /* the server takes a reference */
    const char *cors_origins; /* as cors_origins_parse accepts; NULL for none */
    TlsIdentity *identity;    /* NULL for none; only the start decides whether TLS is spoken */
    size_t body_bytes, upload_bytes, reply_bytes, cache_bytes, request_bytes;
    size_t loan_bytes; /* what requests may borrow from jobs */
    size_t least_rate; /* bytes a second */
    bool log_requests;
    /* These two are read only at the start. */
    size_t connections, idle_seconds;
} ServerSettings;

/* Takes the listening socket. */
Server *server_start(uv_loop_t *loop, int listener, Store *store, Service *service,
                     const ServerSettings *settings, GError **error);
void server_configure(Server *server, const ServerSettings *settings);
/* Changes whenever the server may have freed a good deal of memory. */
uint64_t server_activity(const Server *server);
/* Takes no more requests, finishes those that it can begin within a few seconds, gives their clients as long
 * to read, and frees itself, after which it no longer keeps the loop running. The service must have been
 * stopped. */
void server_stop(Server *server);
