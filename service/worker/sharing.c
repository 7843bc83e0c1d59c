/* A hand as a Farm. When any call fails, the hand does the rest of its batch alone, so no call is repeated.
 */
#include <inttypes.h>
#include <math.h>

#include "service/held.h"
#include "service/worker/hand.h"

/* Less is done here before another worker has fetched it. */
#define LEAST_SECONDS 0.2
/* A hand that waits for others asks less and less often, since hundreds may be waiting. */
#define SHORTEST_POLL (10 * G_TIME_SPAN_MILLISECOND)
#define LONGEST_POLL (200 * G_TIME_SPAN_MILLISECOND)
#define POLL_GROWTH 1.05

static bool wants(Farm *farm, double seconds)
{
    return seconds >= LEAST_SECONDS && ((Hand *)farm)->shop->idle_places > 0;
}

static int64_t open_batch(Farm *farm, GBytes *input, size_t first)
{
    Hand *hand = (Hand *)farm;
    g_autoptr(GError) error = NULL;
    g_autoptr(GBytes) reply =
        uplink_bytes(hand->uplink, "POST", input, &error, "/v1/leases/%" PRId64 "/batches?first=%zu",
                     hand->grant.lease, first);
    if (!reply) {
        g_message("sharing no parts: %s", error->message);
        return 0;
    }
    /* Or each of its own parts would be shared in turn, until the next heartbeat. */
    hand->shop->idle_places = 0;
    json_auto_t *json = caller_parse_json(reply);
    return json_integer_value(json_object_get(json, "batch"));
}

static PartTurn next_turn(Farm *farm, int64_t batch)
{
    Hand *hand = (Hand *)farm;
    json_auto_t *reply = uplink_json(hand->uplink, NULL, NULL, "/v1/batches/%" PRId64 "/turn", batch);
    const char *turn;
    json_int_t index;
    double done, loss = NAN;
    if (!reply || json_unpack(reply, "{ss sI sF s?F}", "turn", &turn, "index", &index, "seconds_done", &done,
                              "loss", &loss))
        return (PartTurn){.kind = PART_ALONE};
    bool waits = g_str_equal(turn, "wait");
    hand->poll = waits ? CLAMP(POLL_GROWTH * hand->poll, SHORTEST_POLL, LONGEST_POLL) : 0;
    if (g_str_equal(turn, "run"))
        return (PartTurn){PART_RUN, .index = index};
    if (waits) {
        g_usleep((gulong)hand->poll);
        return (PartTurn){PART_WAITED, .seconds_done = done, .loss = loss};
    }
    GBytes *result = uplink_bytes(hand->uplink, "POST", NULL, NULL,
                                  "/v1/batches/%" PRId64 "/collect?index=%zu", batch, (size_t)index);
    /* If time cut that part short, the whole must know before it reports. */
    HOLD(&hand->shop->lock);
    hand_check_time(hand);
    return (PartTurn){result ? PART_TAKE : PART_ALONE, index, .result = result};
}

static void close_batch(Farm *farm, int64_t batch)
{
    Hand *hand = (Hand *)farm;
    g_bytes_unref(uplink_bytes(hand->uplink, "DELETE", NULL, NULL, "/v1/batches/%" PRId64, batch));
    /* Whoever helped is free again, and the next batch may begin before a heartbeat says so. */
    atomic_compare_exchange_strong(&hand->shop->idle_places, &(size_t){0}, 1);
}

const Farm hand_farm = {wants, open_batch, next_turn, close_batch};
