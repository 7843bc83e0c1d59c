#include "service/remote/announcer.h"

#include "service/remote/broker.h"
#include "service/remote/complaint.h"

#define RETRY_AFTER (250 * G_TIME_SPAN_MILLISECOND)
#define PROBE_AFTER G_TIME_SPAN_SECOND

struct Announcer {
    Board *board;
    char *urls;
    pthread_t thread;
};

/* True once the board is closed. */
static bool keep_filled(Board *board, Broker *broker, GError **error)
{
    for (int64_t probed = g_get_monotonic_time();;) {
        g_autoptr(GArray) offers = board_await_offers(board, PROBE_AFTER);
        if (!offers)
            return true;
        for (size_t k = 0; k < offers->len; k++)
            if (!broker_offer(broker, g_array_index(offers, int64_t, k), error))
                return false;
        if (g_get_monotonic_time() - probed < PROBE_AFTER)
            continue;
        if (!broker_probe(broker, error))
            return false;
        probed = g_get_monotonic_time();
    }
}

/* Likewise. What is offered meanwhile is offered again with the next connection. */
static bool rest(Board *board)
{
    int64_t until = g_get_monotonic_time() + RETRY_AFTER;
    for (int64_t left; (left = until - g_get_monotonic_time()) > 0;) {
        g_autoptr(GArray) offers = board_await_offers(board, left);
        if (!offers)
            return true;
    }
    return false;
}

static void *announce(void *context)
{
    const Announcer *announcer = context;
    Board *board = announcer->board;
    g_auto(Complaint) complaint = {0};
    do {
        g_autoptr(GError) error = NULL;
        g_autoptr(Broker) broker = broker_open_to_offer(announcer->urls, board_queue(board), &error);
        if (broker) {
            g_message("connected to NATS");
            complaint_clear(&complaint);
            board_set_queue_is_up(board, true);
            if (keep_filled(board, broker, &error)) {
                broker_remove_queue(broker);
                break;
            }
            board_set_queue_is_up(board, false);
        }
        complaint_make(&complaint, error, "the daemon trains by itself meanwhile");
    } while (!rest(board));
    return NULL;
}

Announcer *announcer_start(Board *board, const char *urls, GError **error)
{
    Announcer *announcer = g_new(Announcer, 1);
    *announcer = (Announcer){board, .urls = g_strdup(urls)};
    if (pthread_create(&announcer->thread, NULL, announce, announcer) == 0)
        return announcer;
    g_free(announcer->urls);
    g_free(announcer);
    return FAIL_NULL(error, ERROR_INTERNAL, "cannot start the thread that keeps the queue");
}

void announcer_free(Announcer *announcer)
{
    board_close(announcer->board);
    pthread_join(announcer->thread, NULL);
    g_free(announcer->urls);
    g_free(announcer);
}
