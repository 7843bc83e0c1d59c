#include "service/worker/hand.h"

#include <inttypes.h>
#include <malloc.h>
#include <math.h>

#include "core/compose/commission.h"
#include "service/held.h"
#include "service/remote/broker.h"

#define PAUSE (100 * G_TIME_SPAN_MILLISECOND)
#define MOST_TRIES 30

/* The parts of a batch have one input, so it is kept for as long as work keeps coming. */
typedef struct {
    int64_t batch;
    GBytes *input;
} Kept;

static void kept_clear(Kept *kept)
{
    g_clear_pointer(&kept->input, g_bytes_unref);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Kept, kept_clear)

void hand_abandon(Hand *hand)
{
    /* In this order, or the part's failure could be delivered as its result. */
    hand->abandoned = true;
    hand->signal = WORK_CANCELLED;
}

void hand_check_time(Hand *hand)
{
    if (hand->grant.lease && hand->signal == WORK_GO_ON && g_get_monotonic_time() >= hand->deadline)
        hand->signal = WORK_OUT_OF_TIME;
}

static double free_bytes(Workshop *shop)
{
    HOLD(&shop->lock);
    return fmax((double)shop->settings.memory_bytes - shop->reserved_bytes, 0);
}

/* An empty grant ends the last one. */
static void hold_grant(Hand *hand, Grant grant)
{
    Workshop *shop = hand->shop;
    HOLD(&shop->lock);
    shop->reserved_bytes += grant.bytes - hand->grant.bytes;
    hand->grant = grant;
    hand->deadline = g_get_monotonic_time() + (int64_t)(1e6 * grant.seconds);
    hand->progress = 0;
    hand->loss = NAN;
    hand->abandoned = shop->stopping;
    hand->signal = shop->stopping ? WORK_CANCELLED : WORK_GO_ON;
    hand_check_time(hand);
}

/* A refusal is usual: the queue also carries parts that have been taken or withdrawn since. */
static bool ask_for_lease(Hand *hand, int64_t part)
{
    Workshop *shop = hand->shop;
    HOLD(&shop->asking);
    json_t *body = json_pack("{ss sf}", "worker", shop->name, "memory", free_bytes(shop));
    json_auto_t *reply = uplink_json(hand->uplink, body, NULL, "/v1/parts/%" PRId64 "/lease", part);
    json_int_t lease, batch, index, idle;
    double bytes, seconds;
    if (!reply || json_unpack(reply, "{sI sI sI sF sF sI}", "lease", &lease, "batch", &batch, "index", &index,
                              "memory", &bytes, "seconds", &seconds, "idle", &idle) != 0)
        return false;
    shop->idle_places = idle;
    hold_grant(hand, (Grant){lease, batch, index, round(bytes), seconds});
    return true;
}

/* One of the two calls that carry a part's bytes, for which a busy daemon may have no room at first. */
static GBytes *insist(Hand *hand, const char *method, const char *resource, GBytes *body, GError **error)
{
    for (size_t tries = 1;; tries++) {
        g_autoptr(GError) failure = NULL;
        GBytes *reply = uplink_bytes(hand->uplink, method, body, &failure, "/v1/leases/%" PRId64 "/%s",
                                     hand->grant.lease, resource);
        if (reply)
            return reply;
        if (failure->code != ERROR_UNAVAILABLE || hand->abandoned || tries == MOST_TRIES) {
            g_propagate_error(error, g_steal_pointer(&failure));
            return NULL;
        }
        for (size_t pauses = 0; pauses < tries && !hand->abandoned; pauses++)
            g_usleep(PAUSE);
    }
}

static void note_progress(void *context, double done, double loss)
{
    Hand *hand = context;
    work_note_progress(&hand->progress, &hand->loss, done, loss);
}

static bool do_part(Hand *hand, Kept *kept, GError **error)
{
    const Grant *grant = &hand->grant;
    if (!kept->input || kept->batch != grant->batch) {
        kept_clear(kept);
        *kept = (Kept){grant->batch, insist(hand, "GET", "input", NULL, error)};
    }
    if (!kept->input)
        return false;
    Work work = {hand->shop->crew, &hand->farm, &hand->signal, note_progress, hand, .clock = workers_clock};
    g_autoptr(GBytes) result = commission_perform(kept->input, grant->index, &work);
    if (!result)
        return FAIL(error, ERROR_INTERNAL, "its input cannot be read, or memory ran out");
    g_autoptr(GBytes) reply = insist(hand, "PUT", "result", result, error);
    return reply;
}

static void take_part(Hand *hand, int64_t part, Kept *kept)
{
    if (!ask_for_lease(hand, part))
        return;
    double began = workers_clock();
    g_autoptr(GError) error = NULL;
    if (do_part(hand, kept, &error)) {
        g_message("did a part in %.2f s", workers_clock() - began);
    } else if (hand->abandoned || error->code == ERROR_CONFLICT) {
        g_message("dropped a part, which was cancelled or has gone to another worker");
    } else {
        g_warning("gave a part back: %s", error->message);
        g_bytes_unref(
            uplink_bytes(hand->uplink, "DELETE", NULL, NULL, "/v1/leases/%" PRId64, hand->grant.lease));
    }
    hold_grant(hand, (Grant){0});
}

static char *copy_queue(Workshop *shop)
{
    HOLD(&shop->lock);
    return shop->stopping ? NULL : g_strdup(shop->queue);
}

static bool is_current(Workshop *shop, const char *queue)
{
    g_autofree char *current = copy_queue(shop);
    return g_strcmp0(current, queue) == 0;
}

/* With NULL, that there is none. */
static void note_queue_trouble(Workshop *shop, const GError *error)
{
    HOLD(&shop->lock);
    if (error)
        complaint_make(&shop->about_queue, error, "trying again");
    else
        complaint_clear(&shop->about_queue);
}

/* Until the daemon names another queue, or none. */
static bool serve_queue(Hand *hand, Broker *broker, const char *queue, GError **error)
{
    g_auto(Kept) kept = {0};
    for (int64_t part; is_current(hand->shop, queue);) {
        if (!broker_fetch(broker, &part, error))
            return false;
        note_queue_trouble(hand->shop, NULL);
        if (part) {
            take_part(hand, part, &kept);
        } else if (kept.input) {
            kept_clear(&kept);
            malloc_trim(0);
        }
    }
    return true;
}

void *hand_work(void *context)
{
    Hand *hand = context;
    Workshop *shop = hand->shop;
    workers_lower_priority();
    for (; !shop->stopping; g_usleep(PAUSE)) {
        g_autofree char *queue = copy_queue(shop);
        g_autoptr(GError) error = NULL;
        g_autoptr(Broker) broker = queue ? broker_open_to_fetch(shop->settings.nats, queue, &error) : NULL;
        if (broker) {
            hand->listens = true;
            serve_queue(hand, broker, queue, &error);
            hand->listens = false;
        }
        if (error)
            note_queue_trouble(shop, error);
    }
    return NULL;
}
