#include "api/server/sockets.h"

/* The C library's tcp_info is older, and clashes with this one in any file that includes libuv. */
#include <linux/tcp.h>
#include <netinet/in.h>
#include <poll.h>
#include <sys/socket.h>

#define UNSENT_BYTES (256 << 10)

bool socket_cap_unsent(int listener)
{
    return setsockopt(listener, IPPROTO_TCP, TCP_NOTSENT_LOWAT, &(int){UNSENT_BYTES}, sizeof(int)) == 0;
}

uint64_t socket_bytes_delivered(int socket)
{
    struct tcp_info info = {0};
    getsockopt(socket, IPPROTO_TCP, TCP_INFO, &info, &(socklen_t){sizeof info});
    return info.tcpi_bytes_acked;
}

bool socket_is_abandoned(int socket, bool counts_end)
{
    return poll(&(struct pollfd){.fd = socket, .events = counts_end ? POLLRDHUP : 0}, 1, 0) > 0;
}

void socket_hang_up(int socket, bool drops_unsent)
{
    struct linger linger = {.l_onoff = drops_unsent};
    setsockopt(socket, SOL_SOCKET, SO_LINGER, &linger, sizeof linger);
    shutdown(socket, SHUT_RDWR);
}
