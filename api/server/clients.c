#include "api/server/clients.h"

#include "api/server/sockets.h"

/* How far behind a client may be, in milliseconds, while others need its connection or its memory. */
#define DAWDLING_ASK 1000
#define DAWDLING_TRANSFER 5000
/* A reader may buy this many times the patience ahead: curl --limit-rate reads megabytes and then sleeps. */
#define READ_AHEAD 10

size_t clients_spare(size_t most)
{
    return CLAMP(most / 8, 4, 64);
}

static bool overflow(const Clients *clients)
{
    return clients->all.length - clients->cut > clients->most;
}

bool clients_is_spare(const Clients *clients, Client *client)
{
    client->found_no_room = client->found_no_room && overflow(clients);
    return client->found_no_room;
}

size_t clients_most_waiting(const Clients *clients)
{
    return clients->most - clients->most / 4;
}

size_t clients_most_alike(const Clients *clients)
{
    return clients->most - clients->most / 2;
}

void clients_set_turn(Clients *clients, Client *client, Turn turn)
{
    if (client->turn == TURN_NONE)
        return;
    clients->waiting += (turn == TURN_WAIT) - (client->turn == TURN_WAIT);
    clients->cut += turn == TURN_NONE;
    client->turn = turn;
    client->paid_until = uv_now(clients->loop);
    client->deadline = client->paid_until + clients->patience;
}

void clients_count_bytes(const Clients *clients, Client *client, uint64_t bytes)
{
    client->bytes_owed += 1000 * bytes;
    uint64_t bought = client->bytes_owed / clients->least_rate, now = uv_now(clients->loop);
    client->bytes_owed %= clients->least_rate;
    uint64_t furthest = now + clients->patience * (client->turn == TURN_READ ? READ_AHEAD : 1);
    client->deadline = MIN(client->deadline + bought, furthest);
    client->paid_until = MIN(client->paid_until + bought, now);
}

/* The library then finds the hang-up, and closes the connection. */
static void cut_off(Clients *clients, Client *client)
{
    socket_hang_up(client->socket, client->turn == TURN_READ);
    clients_set_turn(clients, client, TURN_NONE);
}

static bool has_the_turn(const Client *client)
{
    return client->turn != TURN_WAIT && client->turn != TURN_NONE;
}

static bool dawdles(const Clients *clients, const Client *client)
{
    return has_the_turn(client) && uv_now(clients->loop) - client->paid_until >=
                                       (client->turn == TURN_ASK ? DAWDLING_ASK : DAWDLING_TRANSFER);
}

/* Those who are passed over go to the back, so that a crowd of newcomers does not look at them each time. */
static void make_room(Clients *clients)
{
    for (size_t left = clients->all.length; overflow(clients) && !clients->nobody_dawdles;) {
        GList *first = g_queue_pop_head_link(&clients->all);
        g_queue_push_tail_link(&clients->all, first);
        if (dawdles(clients, first->data))
            cut_off(clients, first->data);
        clients->nobody_dawdles = --left == 0;
    }
}

Client *clients_add(Clients *clients, struct MHD_Connection *connection)
{
    Client *client = g_new(Client, 1);
    *client = (Client){
        .connection = connection,
        .socket = MHD_get_connection_info(connection, MHD_CONNECTION_INFO_CONNECTION_FD)->connect_fd,
        .link.data = client,
    };
    clients_set_turn(clients, client, TURN_ASK);
    g_queue_push_tail_link(&clients->all, &client->link);
    make_room(clients);
    client->found_no_room = overflow(clients);
    return client;
}

void clients_remove(Clients *clients, Client *client)
{
    clients_set_turn(clients, client, TURN_NONE);
    clients->cut--;
    g_queue_unlink(&clients->all, &client->link);
    g_free(client);
}

/* The library does not say how much it has sent, and what counts is what has arrived. */
static void count_bytes_read(Clients *clients, Client *client)
{
    if (!clients->is_tcp) {
        clients_set_turn(clients, client, TURN_READ);
        return;
    }
    uint64_t delivered = socket_bytes_delivered(client->socket);
    clients_count_bytes(clients, client, delivered - client->bytes_read);
    client->bytes_read = delivered;
}

void clients_sweep(Clients *clients)
{
    for (GList *link = clients->all.head; link; link = link->next) {
        Client *client = link->data;
        if (client->turn == TURN_READ)
            count_bytes_read(clients, client);
        bool is_late = has_the_turn(client) && uv_now(clients->loop) >= client->deadline;
        if (is_late || (clients->memory_is_short && client->holds_memory && dawdles(clients, client)))
            cut_off(clients, client);
    }
    clients->memory_is_short = clients->nobody_dawdles = false;
    make_room(clients);
}
