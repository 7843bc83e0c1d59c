/* libmicrohttpd 0.9.75 retries an unfinished TLS handshake without pause, so one silent client would take a
 * whole core. Such a connection is therefore suspended between runs of the library, until its socket is
 * ready. On the event loop. */
#pragma once

#include <microhttpd.h>

#include "core/base/error.h"

typedef struct {
    int events;           /* an epoll descriptor: when it is readable, call handshakes_wake */
    GHashTable *awake;    /* the connections that the library's next run works on */
    GHashTable *sleeping; /* the suspended ones */
} Handshakes;

bool handshakes_open(Handshakes *handshakes, GError **error);
void handshakes_close(Handshakes *handshakes);

void handshakes_add(Handshakes *handshakes, struct MHD_Connection *connection);
/* For a connection that the library closes. */
void handshakes_forget(Handshakes *handshakes, struct MHD_Connection *connection);

/* Call it after each run of the library. */
void handshakes_rest(Handshakes *handshakes);
/* These two resume connections, so the library must run afterwards. */
void handshakes_wake(Handshakes *handshakes);
void handshakes_wake_all(Handshakes *handshakes);
