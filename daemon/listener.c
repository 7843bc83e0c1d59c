#include "daemon/listener.h"

#include <errno.h>
#include <netdb.h>
#include <netinet/in.h>
#include <string.h>
#include <sys/socket.h>
#include <systemd/sd-daemon.h>
#include <unistd.h>

typedef union {
    struct sockaddr any;
    struct sockaddr_in v4;
    struct sockaddr_in6 v6;
    struct sockaddr_storage room;
} Address;

static bool is_local(const Address *address)
{
    if (address->any.sa_family == AF_INET)
        return ntohl(address->v4.sin_addr.s_addr) >> IN_CLASSA_NSHIFT == IN_LOOPBACKNET;
    if (address->any.sa_family == AF_INET6)
        return IN6_IS_ADDR_LOOPBACK(&address->v6.sin6_addr);
    return address->any.sa_family == AF_UNIX;
}

static void describe(Listener *listener, const Address *address)
{
    char host[NI_MAXHOST], port[NI_MAXSERV];
    const char *scheme = listener->uses_tls ? "https" : "http";
    listener->is_local = is_local(address);
    if (address->any.sa_family == AF_UNIX ||
        getnameinfo(&address->any, sizeof *address, host, sizeof host, port, sizeof port,
                    NI_NUMERICHOST | NI_NUMERICSERV) != 0)
        g_strlcpy(listener->url, "the passed socket", sizeof listener->url);
    else if (address->any.sa_family == AF_INET6)
        g_snprintf(listener->url, sizeof listener->url, "%s://[%s]:%s", scheme, host, port);
    else
        g_snprintf(listener->url, sizeof listener->url, "%s://%s:%s", scheme, host, port);
}

static bool adopt(Listener *listener, int descriptor, GError **error)
{
    Address address = {0};
    socklen_t size = sizeof address;
    if (getsockname(descriptor, &address.any, &size) != 0)
        return FAIL(error, ERROR_INTERNAL, "cannot tell the socket's address: %s", g_strerror(errno));
    listener->descriptor = descriptor;
    describe(listener, &address);
    return true;
}

static bool resolve(const char *text, Address *address, socklen_t *size, GError **error)
{
    const char *colon = strrchr(text, ':');
    if (!colon || colon == text || !g_ascii_string_to_unsigned(colon + 1, 10, 0, UINT16_MAX, NULL, NULL))
        return FAIL(error, ERROR_INVALID,
                    "listen must be HOST:PORT, such as 127.0.0.1:8642 or [::1]:8642, not \"%s\"", text);
    bool bracketed = text[0] == '[' && colon[-1] == ']';
    g_autofree char *host = g_strndup(text + bracketed, colon - text - 2 * bracketed);
    struct addrinfo *found, hints = {.ai_socktype = SOCK_STREAM, .ai_flags = AI_NUMERICSERV};
    int fault = getaddrinfo(host, colon + 1, &hints, &found);
    if (fault)
        return FAIL(error, ERROR_INVALID, "cannot listen on %s: %s", text, gai_strerror(fault));
    *size = found->ai_addrlen;
    memcpy(address, found->ai_addr, *size);
    freeaddrinfo(found);
    return true;
}

bool listener_permits(const Listener *listener, bool has_token, GError **error)
{
    if (listener->is_local || has_token)
        return true;
    return FAIL(error, ERROR_INVALID,
                "%s is open to other machines, so it needs a token: set token-file or FORECASTD_TOKEN",
                listener->url);
}

static bool open_new(const char *text, bool has_token, Listener *listener, GError **error)
{
    Address address = {0};
    socklen_t size;
    if (!resolve(text, &address, &size, error))
        return false;
    describe(listener, &address);
    if (!listener_permits(listener, has_token, error))
        return false;

    int descriptor = socket(address.any.sa_family, SOCK_STREAM | SOCK_CLOEXEC, 0), yes = 1;
    if (descriptor >= 0 && setsockopt(descriptor, SOL_SOCKET, SO_REUSEADDR, &yes, sizeof yes) == 0 &&
        bind(descriptor, &address.any, size) == 0 && listen(descriptor, SOMAXCONN) == 0)
        return adopt(listener, descriptor, error);
    int fault = errno;
    if (descriptor >= 0)
        close(descriptor);
    return FAIL(error, ERROR_UNAVAILABLE, "cannot listen on %s: %s", text, g_strerror(fault));
}

bool listener_open(const char *address, bool has_token, Listener *listener, GError **error)
{
    int passed = sd_listen_fds(false);
    if (passed == 0)
        return open_new(address, has_token, listener, error);
    if (passed != 1 || sd_is_socket(SD_LISTEN_FDS_START, AF_UNSPEC, SOCK_STREAM, true) <= 0)
        return FAIL(error, ERROR_INVALID,
                    "the socket unit must have exactly one ListenStream=, and Accept=no");
    return adopt(listener, SD_LISTEN_FDS_START, error) && listener_permits(listener, has_token, error);
}
