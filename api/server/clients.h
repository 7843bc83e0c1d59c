/* The open connections: whose turn it is on each, whether its client keeps up, and who gives way when room is
 * short. On the event loop.
 *
 * A client has `patience` to begin a request, and as long again to end its headers. For a body or a reply,
 * each byte buys the time that it takes at `least_rate`. */
#pragma once

#include <microhttpd.h>
#include <uv.h>

#include "api/server/request.h"

#define CLIENTS_SWEEP_MILLISECONDS 250

typedef enum {
    TURN_ASK,    /* the client's, to send a request's headers, or a body that has been refused */
    TURN_UPLOAD, /* the client's, to send a body */
    TURN_WAIT,   /* the daemon's; the connection is suspended */
    TURN_READ,   /* the client's, to read the reply */
    TURN_NONE    /* it has been cut off, and the library is about to close it */
} Turn;

typedef struct Client {
    struct MHD_Connection *connection;
    int socket;
    struct TlsIdentity *identity; /* NULL without TLS */
    Request *request;             /* NULL between requests */
    bool holds_memory;            /* a large body or reply */

    /* Only clients.c changes the rest. Times are uv_now's. */
    Turn turn;
    bool found_no_room;
    uint64_t deadline;
    uint64_t paid_until; /* how far its bytes have kept up with the clock */
    uint64_t bytes_read; /* of all its replies, when that was last looked up */
    uint64_t bytes_owed; /* the remainder of those that bought time, in thousandths */
    GList link;
} Client;

typedef struct {
    uv_loop_t *loop;
    size_t most;
    uint64_t patience;    /* milliseconds */
    uint64_t least_rate;  /* bytes a second */
    bool is_tcp;          /* otherwise there is no telling how much a client has read */
    bool memory_is_short; /* set it when a body or a reply finds no room; the next sweep clears it */

    GQueue all;
    size_t waiting, cut; /* in TURN_WAIT and in TURN_NONE */
    bool nobody_dawdles; /* found since the last sweep */
} Clients;

/* Connections beyond `most` that are accepted for one request, so that a full daemon can still answer. */
size_t clients_spare(size_t most);
/* Whether the client is one of those. */
bool clients_is_spare(const Clients *clients, Client *client);
/* How many may be in TURN_WAIT, which leaves the others for what is answered at once. */
size_t clients_most_waiting(const Clients *clients);
/* How many of those may wait for one lane, or for jobs, which leaves room for other kinds of work. */
size_t clients_most_alike(const Clients *clients);

/* If there is no room for the newcomer, a client that dawdles is cut off. */
Client *clients_add(Clients *clients, struct MHD_Connection *connection);
void clients_remove(Clients *clients, Client *client);
void clients_set_turn(Clients *clients, Client *client, Turn turn);
void clients_count_bytes(const Clients *clients, Client *client, uint64_t bytes);
/* Cuts off those who have fallen behind. */
void clients_sweep(Clients *clients);
