/* /v1/workers, and the calls with which remote workers take and share parts of jobs. */
#include <math.h>

#include "api/endpoints.h"
#include "api/routes.h"
#include "api/server/exchange.h"
#include "api/server/reply.h"
#include "service/remote/board.h"
#include "service/service.h"

#define MEDIA_BYTES "application/octet-stream"
#define MOST_PLACES 512

G_STATIC_ASSERT(NAME_MAX_LENGTH < WORKER_NAME_SIZE);

static Board *board_of(const Request *request)
{
    return service_board(request_service(request));
}

static bool list_workers(Request *request, GError **error G_GNUC_UNUSED)
{
    g_autoptr(GArray) workers = board_workers(board_of(request));
    json_t *list = json_array();
    for (size_t w = 0; w < workers->len; w++) {
        const RemoteWorker *worker = &g_array_index(workers, RemoteWorker, w);
        json_array_append_new(
            list, json_pack("{ss sI sI sI sI}", "name", worker->name, "places", (json_int_t)worker->places,
                            "memory", (json_int_t)worker->memory_bytes, "parts_running",
                            (json_int_t)worker->parts_running, "parts_done", (json_int_t)worker->parts_done));
    }
    return reply_json(request, 200, list);
}

static bool refuse_json(const json_error_t *fault, GError **error)
{
    return FAIL(error, ERROR_INVALID, "the body is not what a worker sends: %s", fault->text);
}

/* Parts are code as much as data: another release might read one, and compute something else. These two keys
 * come first, since the others may differ between releases. */
static bool check_release(json_t *body, GError **error)
{
    json_error_t fault;
    const char *release;
    json_int_t format;
    if (json_unpack_ex(body, &fault, 0, "{ss sI}", "release", &release, "format", &format) != 0)
        return refuse_json(&fault, error);
    return (g_str_equal(release, PACKAGE_VERSION) && format == ARCHIVE_FORMAT) ||
           FAIL(error, ERROR_CONFLICT,
                "this worker is forecastd %s with model format %" JSON_INTEGER_FORMAT
                ", and the daemon is %s "
                "with format %d; install the same release on both",
                release, format, PACKAGE_VERSION, ARCHIVE_FORMAT);
}

static bool read_lease(json_t *json, LeaseReport *report, GError **error)
{
    json_error_t fault;
    json_int_t id;
    report->loss = NAN;
    if (json_unpack_ex(json, &fault, 0, "{sI sF s?F !}", "id", &id, "progress", &report->progress, "loss",
                       &report->loss) != 0)
        return refuse_json(&fault, error);
    report->id = id;
    return true;
}

/* The beat borrows from the body, and has room for MOST_PLACES leases. */
static bool read_beat(json_t *body, Beat *beat, GError **error)
{
    json_error_t fault;
    json_int_t places;
    int leaving;
    json_t *leases;
    if (json_unpack_ex(body, &fault, 0, "{ss sI sF sb so}", "name", &beat->name, "places", &places, "memory",
                       &beat->memory_bytes, "leaving", &leaving, "leases", &leases) != 0)
        return refuse_json(&fault, error);
    if (places < 0 || places > MOST_PLACES || !json_is_array(leases) ||
        json_array_size(leases) > MOST_PLACES || beat->memory_bytes < 0 || beat->memory_bytes > 0x1p53)
        return FAIL(
            error, ERROR_INVALID,
            "a worker has 0 to %d `places`, an array of as many `leases`, and 0 to 2^53 bytes of `memory`",
            MOST_PLACES);
    beat->places = places;
    beat->leaving = leaving;
    for (; beat->lease_count < json_array_size(leases); beat->lease_count++)
        if (!read_lease(json_array_get(leases, beat->lease_count), &beat->leases[beat->lease_count], error))
            return false;
    return routes_check_name(beat->name, error);
}

static bool post_heartbeat(Request *request, GError **error)
{
    Board *board = board_of(request);
    if (!service_has_queue(request_service(request)))
        return FAIL(error, ERROR_CONFLICT,
                    "this daemon takes no workers until it is started with the setting nats");
    json_auto_t *body = request_json(request, error);
    LeaseReport leases[MOST_PLACES];
    Beat beat = {.leases = leases};
    if (!body || !check_release(body, error) || !read_beat(body, &beat, error) ||
        !board_hear(board, &beat, error))
        return false;
    json_t *lost = json_array();
    for (size_t k = 0; k < beat.lease_count; k++)
        if (leases[k].is_lost)
            json_array_append_new(lost, json_integer(leases[k].id));
    return reply_json(request, 200,
                      json_pack("{ss sf sI so}", "queue", board_queue(board), "timeout",
                                board_timeout(board) / 1e6, "idle", (json_int_t)board_idle_places(board),
                                "lost", lost));
}

static bool post_lease(Request *request, GError **error)
{
    json_auto_t *body = request_json(request, error);
    json_error_t fault;
    const char *worker;
    double free_bytes;
    if (!body)
        return false;
    if (json_unpack_ex(body, &fault, 0, "{ss sF !}", "worker", &worker, "memory", &free_bytes) != 0)
        return refuse_json(&fault, error);
    Board *board = board_of(request);
    Grant grant;
    return board_lease(board, request_id(request), worker, free_bytes, &grant, error) &&
           reply_json(request, 200,
                      json_pack("{sI sI sI sf sf sI}", "lease", (json_int_t)grant.lease, "batch",
                                (json_int_t)grant.batch, "index", (json_int_t)grant.index, "memory",
                                grant.bytes, "seconds", grant.seconds, "idle",
                                (json_int_t)board_idle_places(board)));
}

static bool get_input(Request *request, GError **error)
{
    GBytes *input = board_input(board_of(request), request_id(request), error);
    return input && reply_bytes(request, 200, MEDIA_BYTES, input);
}

static bool put_result(Request *request, GError **error)
{
    return board_deliver(board_of(request), request_id(request), request_body(request), error) &&
           reply_nothing(request);
}

static bool delete_lease(Request *request, GError **error)
{
    return board_deliver(board_of(request), request_id(request), NULL, error) && reply_nothing(request);
}

static bool post_batch(Request *request, GError **error)
{
    size_t first = 0;
    if (!request_size(request, "first", 0, PARTS_MOST, &first, error))
        return false;
    int64_t batch =
        board_open_batch(board_of(request), request_id(request), request_body(request), first, error);
    return batch && reply_json(request, 200, json_pack("{sI}", "batch", (json_int_t)batch));
}

static bool post_turn(Request *request, GError **error)
{
    static const char *const names[] = {[PART_RUN] = "run", [PART_TAKE] = "collect", [PART_WAITED] = "wait"};
    PartTurn turn;
    return board_next_turn(board_of(request), request_id(request), &turn, error) &&
           reply_json(request, 200,
                      json_pack("{ss sI sf so*}", "turn", names[turn.kind], "index", (json_int_t)turn.index,
                                "seconds_done", turn.seconds_done, "loss", json_real(turn.loss)));
}

static bool post_collect(Request *request, GError **error)
{
    size_t index = 0;
    if (!request_size(request, "index", 0, PARTS_MOST - 1, &index, error))
        return false;
    GBytes *result = board_collect(board_of(request), request_id(request), index, error);
    return result && reply_bytes(request, 200, MEDIA_BYTES, result);
}

static bool delete_batch(Request *request, GError **error)
{
    return board_close_batch(board_of(request), request_id(request), error) && reply_nothing(request);
}

/* All run on the loop, so that no load on the pool costs a worker its lease. None copies a part's bytes. */
const Endpoint workers_list_endpoint = {.handle = list_workers, .lane = LANE_LOOP};
const Endpoint heartbeat_post_endpoint = {.handle = post_heartbeat, .lane = LANE_LOOP};
const Endpoint lease_post_endpoint = {.handle = post_lease, .lane = LANE_LOOP};
const Endpoint lease_delete_endpoint = {.handle = delete_lease, .lane = LANE_LOOP};
const Endpoint input_get_endpoint = {.handle = get_input, .lane = LANE_LOOP};
const Endpoint result_put_endpoint = {.handle = put_result, .lane = LANE_LOOP};
const Endpoint batch_post_endpoint = {.handle = post_batch, .lane = LANE_LOOP, .params = NAMES("first")};
const Endpoint batch_delete_endpoint = {.handle = delete_batch, .lane = LANE_LOOP};
const Endpoint turn_post_endpoint = {.handle = post_turn, .lane = LANE_LOOP};
const Endpoint collect_post_endpoint = {.handle = post_collect, .lane = LANE_LOOP, .params = NAMES("index")};
