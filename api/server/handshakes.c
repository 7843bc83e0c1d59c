#include "api/server/handshakes.h"

#include <errno.h>
#include <sys/epoll.h>
#include <unistd.h>

#include "api/server/tls.h"

/* Each costs up to a few milliseconds of the loop, and other clients get their turn in between. */
#define WOKEN_AT_ONCE 8

bool handshakes_open(Handshakes *handshakes, GError **error)
{
    int events = epoll_create1(EPOLL_CLOEXEC);
    if (events < 0)
        return FAIL(error, ERROR_INTERNAL, "cannot watch connections: %s", g_strerror(errno));
    *handshakes = (Handshakes){events, g_hash_table_new(NULL, NULL), g_hash_table_new(NULL, NULL)};
    return true;
}

void handshakes_close(Handshakes *handshakes)
{
    close(handshakes->events);
    g_hash_table_unref(handshakes->awake);
    g_hash_table_unref(handshakes->sleeping);
}

void handshakes_add(Handshakes *handshakes, struct MHD_Connection *connection)
{
    g_hash_table_add(handshakes->awake, connection);
}

void handshakes_forget(Handshakes *handshakes, struct MHD_Connection *connection)
{
    g_hash_table_remove(handshakes->awake, connection);
}

static int watch(const Handshakes *handshakes, int operation, struct MHD_Connection *connection,
                 uint32_t events)
{
    int client = MHD_get_connection_info(connection, MHD_CONNECTION_INFO_CONNECTION_FD)->connect_fd;
    return epoll_ctl(handshakes->events, operation, client, &(struct epoll_event){events, {connection}});
}

static gboolean rest(void *connection, void *same G_GNUC_UNUSED, void *context)
{
    Handshakes *handshakes = context;
    uint32_t needs = tls_handshake_needs(connection);
    if (needs && watch(handshakes, EPOLL_CTL_ADD, connection, needs) == 0) {
        MHD_suspend_connection(connection);
        g_hash_table_add(handshakes->sleeping, connection);
    }
    return true;
}

void handshakes_rest(Handshakes *handshakes)
{
    if (g_hash_table_size(handshakes->awake))
        g_hash_table_foreach_remove(handshakes->awake, rest, handshakes);
}

static gboolean wake(void *connection, void *same G_GNUC_UNUSED, void *handshakes)
{
    watch(handshakes, EPOLL_CTL_DEL, connection, 0);
    MHD_resume_connection(connection);
    handshakes_add(handshakes, connection);
    return true;
}

void handshakes_wake(Handshakes *handshakes)
{
    struct epoll_event ready[WOKEN_AT_ONCE];
    int count = epoll_wait(handshakes->events, ready, WOKEN_AT_ONCE, 0);
    for (int i = 0; i < count; i++) {
        g_hash_table_remove(handshakes->sleeping, ready[i].data.ptr);
        wake(ready[i].data.ptr, NULL, handshakes);
    }
}

void handshakes_wake_all(Handshakes *handshakes)
{
    g_hash_table_foreach_remove(handshakes->sleeping, wake, handshakes);
}
