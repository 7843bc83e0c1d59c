/* What the server asks the kernel about its clients' sockets, which libmicrohttpd owns. On the event loop. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

/* The kernel would take megabytes of each reply that nobody reads. Connections inherit this cap from their
 * listener. False if that is not TCP. */
bool socket_cap_unsent(int listener);
/* All that the peer has acknowledged so far. For TCP. */
uint64_t socket_bytes_delivered(int socket);
/* Whether the peer has reset the connection or, if `counts_end`, has only ended its side. */
bool socket_is_abandoned(int socket, bool counts_end);
/* Makes the socket report a hang-up. Unless `drops_unsent`, the kernel still delivers what it has taken. */
void socket_hang_up(int socket, bool drops_unsent);
