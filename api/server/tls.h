/* The certificate chain and key that the server presents. A connection holds a reference to the one that it
 * began with, so a renewal disturbs none. On the event loop. */
#pragma once

#include <microhttpd.h>

#include "core/base/error.h"

typedef struct TlsIdentity TlsIdentity;

/* Reads two PEM files. The error names the one at fault, and never quotes the key. */
TlsIdentity *tls_identity_load(const char *chain_path, const char *key_path, GError **error);
TlsIdentity *tls_identity_ref(TlsIdentity *identity);
void tls_identity_unref(TlsIdentity *identity);

#define TLS_OPTION_COUNT 4
/* For MHD_OPTION_ARRAY: what makes libmicrohttpd speak TLS, or an empty list if `identity` is NULL. */
void tls_list_options(const TlsIdentity *identity, struct MHD_OptionItem options[TLS_OPTION_COUNT]);
/* Has a new connection present the identity, and returns a reference to keep until it is closed. */
TlsIdentity *tls_present(TlsIdentity *identity, struct MHD_Connection *connection);

/* EPOLLIN or EPOLLOUT, whichever the connection's handshake waits for; 0 once it is done. */
uint32_t tls_handshake_needs(struct MHD_Connection *connection);
