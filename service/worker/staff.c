#include "service/worker/staff.h"

#include "service/held.h"
#include "service/machine.h"
#include "service/memory_shares.h"
#include "service/worker/hand.h"

#define BEAT (200 * G_TIME_SPAN_MILLISECOND)
#define BEAT_WHEN_REFUSED G_TIME_SPAN_SECOND
/* All but quick jobs plan their work for two cores. */
#define CORES_PER_PART 2

struct Staff {
    Workshop shop;
    Uplink *uplink;
    Hand *hands;
    size_t hand_count;
    int64_t due, answered, timeout; /* of heartbeats */
    Complaint complaint;
};

/* Workers on one host, or in containers that share its name, differ in the end. */
static void choose_name(char name[WORKER_NAME_SIZE])
{
    g_snprintf(name, WORKER_NAME_SIZE, "%.48s-%08x", g_get_host_name(), g_random_int());
    g_strcanon(name, G_CSET_A_2_Z G_CSET_a_2_z G_CSET_DIGITS "_.-", '_');
}

static StaffSettings with_defaults(StaffSettings settings)
{
    settings.threads = settings.threads ?: machine_cores();
    settings.memory_bytes = settings.memory_bytes ?: memory_share(SHARE_JOBS);
    return settings;
}

static Uplink *new_uplink(const StaffSettings *settings, const atomic_bool *stopping)
{
    return uplink_new(settings->daemon_url, settings->token, settings->authority, stopping);
}

static bool start_hand(Staff *staff)
{
    Hand *hand = &staff->hands[staff->hand_count];
    *hand = (Hand){hand_farm, &staff->shop, .uplink = new_uplink(&staff->shop.settings, &hand->abandoned)};
    bool started = pthread_create(&hand->thread, NULL, hand_work, hand) == 0;
    staff->hand_count += started;
    if (!started)
        uplink_free(hand->uplink);
    return started;
}

Staff *staff_start(const StaffSettings *given, GError **error)
{
    if (curl_global_init(CURL_GLOBAL_DEFAULT) != CURLE_OK)
        return FAIL_NULL(error, ERROR_INTERNAL, "cannot start libcurl");
    StaffSettings settings = with_defaults(*given);
    size_t hands = MAX(settings.threads / CORES_PER_PART, 1);
    Staff *staff = g_new(Staff, 1);
    *staff = (Staff){{settings, .crew = crew_new(settings.threads - 1, workers_lower_priority),
                      .asking = PTHREAD_MUTEX_INITIALIZER, .lock = PTHREAD_MUTEX_INITIALIZER},
                     new_uplink(&settings, NULL),
                     .hands = g_new0(Hand, hands)};
    choose_name(staff->shop.name);
    while (staff->hand_count < hands)
        if (!start_hand(staff)) {
            staff_free(staff);
            return FAIL_NULL(error, ERROR_INTERNAL, "cannot start the threads that train");
        }
    g_message("worker %s, with threads = %zu and %.0f MB for jobs", staff->shop.name, settings.threads,
              (double)settings.memory_bytes / 1e6);
    return staff;
}

static json_t *describe(Staff *staff)
{
    Workshop *shop = &staff->shop;
    HOLD(&shop->lock);
    json_t *leases = json_array();
    json_int_t places = 0;
    for (Hand *hand = staff->hands; hand < staff->hands + staff->hand_count; hand++) {
        places += hand->listens;
        if (hand->grant.lease)
            json_array_append_new(leases,
                                  json_pack("{sI sf so*}", "id", (json_int_t)hand->grant.lease, "progress",
                                            (double)hand->progress, "loss", json_real(hand->loss)));
    }
    return json_pack("{ss ss si sI sf sb so}", "name", shop->name, "release", PACKAGE_VERSION, "format",
                     ARCHIVE_FORMAT, "places", places, "memory", (double)shop->settings.memory_bytes,
                     "leaving", (int)shop->stopping, "leases", leases);
}

static bool is_among(const json_t *ids, int64_t id)
{
    for (size_t k = 0; k < json_array_size(ids); k++)
        if (json_integer_value(json_array_get(ids, k)) == id)
            return true;
    return false;
}

static void follow_reply(Staff *staff, const json_t *reply)
{
    Workshop *shop = &staff->shop;
    staff->answered = g_get_monotonic_time();
    staff->timeout = (int64_t)(1e6 * json_number_value(json_object_get(reply, "timeout")));
    shop->idle_places = json_integer_value(json_object_get(reply, "idle"));
    complaint_clear(&staff->complaint);
    HOLD(&shop->lock);
    if (!shop->queue)
        g_message("working for the daemon at %s", shop->settings.daemon_url);
    g_free(shop->queue);
    shop->queue = g_strdup(json_string_value(json_object_get(reply, "queue")));
    for (Hand *hand = staff->hands; hand < staff->hands + staff->hand_count; hand++)
        if (hand->grant.lease && is_among(json_object_get(reply, "lost"), hand->grant.lease))
            hand_abandon(hand);
}

/* Parts go on for as long as their leases may still hold. */
static void bear_silence(Staff *staff, const GError *error)
{
    Workshop *shop = &staff->shop;
    complaint_make(&staff->complaint, error, "trying again");
    HOLD(&shop->lock);
    g_clear_pointer(&shop->queue, g_free);
    for (Hand *hand = staff->hands; hand < staff->hands + staff->hand_count; hand++)
        if (hand->grant.lease && g_get_monotonic_time() - staff->answered > staff->timeout)
            hand_abandon(hand);
}

static void check_times(Staff *staff)
{
    HOLD(&staff->shop.lock);
    for (size_t h = 0; h < staff->hand_count; h++)
        hand_check_time(&staff->hands[h]);
}

void staff_tend(Staff *staff)
{
    check_times(staff);
    if (g_get_monotonic_time() < staff->due)
        return;
    g_autoptr(GError) error = NULL;
    json_auto_t *reply = uplink_json(staff->uplink, describe(staff), &error, "/v1/workers");
    if (reply)
        follow_reply(staff, reply);
    else
        bear_silence(staff, error);
    staff->due =
        g_get_monotonic_time() + (error && error->code != ERROR_UNAVAILABLE ? BEAT_WHEN_REFUSED : BEAT);
}

char *staff_status(Staff *staff)
{
    HOLD(&staff->shop.lock);
    return g_strdup(staff->complaint.message ?: staff->shop.about_queue.message ?: "in touch with the daemon");
}

static void stop_hands(Staff *staff)
{
    HOLD(&staff->shop.lock);
    staff->shop.stopping = true;
    for (size_t h = 0; h < staff->hand_count; h++)
        hand_abandon(&staff->hands[h]);
}

void staff_free(Staff *staff)
{
    stop_hands(staff);
    if (staff->answered)
        json_decref(uplink_json(staff->uplink, describe(staff), NULL, "/v1/workers"));
    for (Hand *hand = staff->hands; hand < staff->hands + staff->hand_count; hand++) {
        pthread_join(hand->thread, NULL);
        uplink_free(hand->uplink);
    }
    crew_free(staff->shop.crew);
    uplink_free(staff->uplink);
    complaint_clear(&staff->complaint);
    complaint_clear(&staff->shop.about_queue);
    g_free(staff->shop.queue);
    g_free(staff->hands);
    g_free(staff);
}
