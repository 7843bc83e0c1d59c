/* The listening socket: the one that systemd has passed, or else a new one. */
#pragma once

#include "core/base/error.h"

#define LISTENER_URL_SIZE 128

typedef struct {
    bool uses_tls; /* set before it is opened */
    int descriptor;
    bool is_local; /* loopback, or a Unix socket */
    char url[LISTENER_URL_SIZE];
} Listener;

/* `address` is HOST:PORT, and port 0 takes a free one. Refuses what listener_permits would, before binding.
 */
bool listener_open(const char *address, bool has_token, Listener *listener, GError **error);
/* Fails if other machines could connect and no token would be asked of them. */
bool listener_permits(const Listener *listener, bool has_token, GError **error);
