#include "api/server/dispatch.h"

#include <pthread.h>

#include "api/server/clients.h"
#include "api/server/exchange.h"
#include "api/server/pool.h"
#include "api/server/sockets.h"
#include "core/base/haste.h"

/* Writers mostly sleep until a commit, and the more of them wait together, the more share it. */
#define WRITE_THREADS 16
/* Some clients end their side right after the request. One that gives up does so after a while. */
#define GIVE_UP_MILLISECONDS 1000
/* The loop spends at most half of its time on the pool's work, and about this much at a stretch. */
#define MOST_SPARE_MICROSECONDS 1000

struct Dispatcher {
    Answered *answered;
    void *context;
    struct {
        size_t width, running;
        GQueue waiting;
    } lanes[LANE_COUNT];
    Pool *pool;
    size_t most_queued;
    GQueue parked;
    uint64_t runs;
    int64_t rested; /* monotonic: when the loop will have made up for the pool's work that it did */

    uv_async_t wake;
    pthread_mutex_t lock;
    GQueue resumed; /* under the lock */
};

const char *lane_name(Lane lane)
{
    static const char *const names[LANE_COUNT] = {
        [LANE_LOOP] = "loop", [LANE_READ] = "read",         [LANE_WRITE] = "write",
        [LANE_BULK] = "bulk", [LANE_FORECAST] = "forecast", [LANE_EMBED] = "embed",
    };
    return names[lane];
}

static size_t lane_width(Lane lane)
{
    size_t cores = uv_available_parallelism();
    switch (lane) {
    case LANE_READ:
    case LANE_EMBED:
        return CLAMP(cores, 4, 8);
    case LANE_WRITE:
        return WRITE_THREADS;
    case LANE_BULK:
        return CLAMP(cores / 2, 2, 4);
    case LANE_FORECAST:
        return CLAMP(cores, 4, 32);
    default:
        return 0;
    }
}

static void run_handler(Request *request)
{
    if (request->handler(request, &request->error)) {
        if (!request->parks)
            reply_pack(request);
        return;
    }
    request->parks = request->moves = false;
    if (!request->error)
        g_set_error(&request->error, FORECASTD_ERROR, ERROR_INTERNAL,
                    "the request failed for no stated reason");
}

/* After a handler has returned. True if the request is answered. */
static bool settle(Dispatcher *dispatcher, Request *request)
{
    if (!request->parks) {
        request->stage = STAGE_ANSWERED;
        return true;
    }
    request->parks = false;
    if (request->moves) {
        request->moves = false;
        return dispatcher_run(dispatcher, request, request->next.lane, request->next.handler);
    }
    request->stage = STAGE_PARKED;
    g_queue_push_tail_link(&dispatcher->parked, &request->link);
    if (request->resumed_early) {
        request->resumed_early = false;
        request_resume(request, request->next.lane, request->next.handler);
    }
    return false;
}

/* For a request with an error, whose handler will not run. True if it is answered. */
static bool refuse(Dispatcher *dispatcher, Request *request)
{
    if (request->if_refused) {
        request->lane = LANE_LOOP;
        request->handler = request->if_refused;
        request->if_refused = NULL;
        run_handler(request);
    }
    return settle(dispatcher, request);
}

static void start_waiting(Dispatcher *dispatcher, Lane lane);

static void work_in_pool(void *task)
{
    Request *request = task;
    account_enter(&request->account);
    run_handler(request);
    account_leave();
    /* Giving back 100 MB would hold up the loop for milliseconds. */
    if (!request->parks)
        g_clear_pointer(&request->body, g_bytes_unref);
}

static void after_work(void *task)
{
    Request *request = task;
    Dispatcher *dispatcher = request->api->dispatcher;
    dispatcher->runs++;
    dispatcher->lanes[request->lane].running--;
    start_waiting(dispatcher, request->lane);
    if (settle(dispatcher, request))
        dispatcher->answered(request, dispatcher->context);
}

static void start(Dispatcher *dispatcher, Request *request)
{
    request->stage = STAGE_RUNNING;
    request->is_admitted = true;
    dispatcher->lanes[request->lane].running++;
    pool_run(dispatcher->pool, request);
}

/* A write has its use even if nobody reads the reply. */
static bool is_still_wanted(const Dispatcher *dispatcher, const Request *request, GError **error)
{
    bool has_waited = uv_now(dispatcher->wake.loop) - request->queued_at >= GIVE_UP_MILLISECONDS;
    return request->serves_others || !request->client || request->route->needs == RIGHT_WRITE ||
           !socket_is_abandoned(request->client->socket, has_waited) ||
           FAIL(error, ERROR_UNAVAILABLE, "the client closed its connection while the request was queued");
}

static void start_waiting(Dispatcher *dispatcher, Lane lane)
{
    GQueue *waiting = &dispatcher->lanes[lane].waiting;
    while (waiting->length && dispatcher->lanes[lane].running < dispatcher->lanes[lane].width) {
        Request *request = g_queue_pop_head_link(waiting)->data;
        if (is_still_wanted(dispatcher, request, &request->error))
            start(dispatcher, request);
        else if (refuse(dispatcher, request))
            dispatcher->answered(request, dispatcher->context);
    }
}

bool request_may_wait(const Request *request, GError **error)
{
    return !request->must_not_wait ||
           FAIL(error, ERROR_UNAVAILABLE,
                "the daemon is overloaded: the connections that max-connections allows are busy; try again "
                "shortly");
}

static bool has_room(const Dispatcher *dispatcher, const Request *request, GError **error)
{
    if (dispatcher->lanes[request->lane].waiting.length >= dispatcher->most_queued)
        return FAIL(error, ERROR_UNAVAILABLE,
                    "the daemon is overloaded: %zu requests are queued in the lane \"%s\"; try again shortly",
                    dispatcher->most_queued, lane_name(request->lane));
    return request_may_wait(request, error);
}

/* A request comes to the embedding lane from another, but with all its work still ahead. */
static bool is_unbegun(const Request *request)
{
    return !request->is_admitted || request->lane == LANE_EMBED;
}

bool dispatcher_run(Dispatcher *dispatcher, Request *request, Lane lane, Handler handler)
{
    request->lane = lane;
    request->handler = handler;
    if (lane == LANE_LOOP) {
        run_handler(request);
        return settle(dispatcher, request);
    }
    if (is_unbegun(request) && !has_room(dispatcher, request, &request->error))
        return refuse(dispatcher, request);
    if (dispatcher->lanes[lane].running < dispatcher->lanes[lane].width) {
        start(dispatcher, request);
        return false;
    }
    request->stage = STAGE_QUEUED;
    request->queued_at = uv_now(dispatcher->wake.loop);
    g_queue_push_tail_link(&dispatcher->lanes[lane].waiting, &request->link);
    return false;
}

bool request_try_at_once(Request *request, Lane lane, Handler handler, size_t most_load)
{
    Dispatcher *dispatcher = request->api->dispatcher;
    int64_t start = g_get_monotonic_time();
    /* In a crowd, a loop that also computes seldom sleeps, and then waits for a core like the pool's threads.
     */
    if (dispatcher->lanes[lane].running || dispatcher->rested > start + MOST_SPARE_MICROSECONDS)
        return false;
    request->lane = lane;
    /* The loop enters no account, so it takes no more than one may without the budget. */
    haste_begin(MIN(most_load, ACCOUNT_FREE_BYTES));
    g_autoptr(GError) error = NULL;
    bool is_done = handler(request, &error);
    is_done &= haste_end();
    request->lane = LANE_LOOP;
    dispatcher->rested = MAX(dispatcher->rested, start) + 2 * (g_get_monotonic_time() - start);
    if (!is_done)
        reply_discard(request);
    return is_done;
}

void request_park(Request *request)
{
    request->parks = true;
}

void request_resume(Request *request, Lane lane, Handler next)
{
    Dispatcher *dispatcher = request->api->dispatcher;
    pthread_mutex_lock(&dispatcher->lock);
    request->next.lane = lane;
    request->next.handler = next;
    g_queue_push_tail_link(&dispatcher->resumed, &request->next.link);
    uv_async_send(&dispatcher->wake);
    pthread_mutex_unlock(&dispatcher->lock);
}

bool request_move(Request *request, Lane lane, Handler next)
{
    request->parks = request->moves = true;
    request->next.lane = lane;
    request->next.handler = next;
    return true;
}

static void run_resumed(uv_async_t *wake)
{
    Dispatcher *dispatcher = wake->data;
    pthread_mutex_lock(&dispatcher->lock);
    GQueue resumed = dispatcher->resumed;
    g_queue_init(&dispatcher->resumed);
    pthread_mutex_unlock(&dispatcher->lock);

    while (resumed.length) {
        Request *request = g_queue_pop_head_link(&resumed)->data;
        if (request->stage != STAGE_PARKED) {
            request->resumed_early = true;
            continue;
        }
        g_queue_unlink(&dispatcher->parked, &request->link);
        if (request->is_dismissed ||
            dispatcher_run(dispatcher, request, request->next.lane, request->next.handler))
            dispatcher->answered(request, dispatcher->context);
    }
}

Dispatcher *dispatcher_new(uv_loop_t *loop, size_t most_queued, Answered *answered, void *context,
                           GError **error)
{
    size_t threads = 0;
    for (Lane lane = 0; lane < LANE_COUNT; lane++)
        threads += lane_width(lane);
    Pool *pool = pool_new(loop, threads, work_in_pool, after_work, error);
    if (!pool)
        return NULL;
    Dispatcher *dispatcher = g_new(Dispatcher, 1);
    *dispatcher = (Dispatcher){.answered = answered,
                               .context = context,
                               .pool = pool,
                               .most_queued = most_queued,
                               .lock = PTHREAD_MUTEX_INITIALIZER};
    for (Lane lane = 0; lane < LANE_COUNT; lane++)
        dispatcher->lanes[lane].width = lane_width(lane);
    uv_async_init(loop, &dispatcher->wake, run_resumed);
    dispatcher->wake.data = dispatcher;
    return dispatcher;
}

static void free_dispatcher(uv_handle_t *wake)
{
    g_free(wake->data);
}

void dispatcher_close(Dispatcher *dispatcher)
{
    pool_close(dispatcher->pool);
    uv_close((uv_handle_t *)&dispatcher->wake, free_dispatcher);
}

bool dispatcher_is_idle(Dispatcher *dispatcher)
{
    pthread_mutex_lock(&dispatcher->lock);
    size_t busy = dispatcher->resumed.length;
    pthread_mutex_unlock(&dispatcher->lock);
    for (Lane lane = 0; lane < LANE_COUNT; lane++)
        busy += dispatcher->lanes[lane].running;
    return busy == 0;
}

void dispatcher_fail_queued(Dispatcher *dispatcher, const GError *error)
{
    for (Lane lane = 0; lane < LANE_COUNT; lane++) {
        GQueue *waiting = &dispatcher->lanes[lane].waiting;
        for (size_t left = waiting->length; left > 0; left--) {
            Request *request = g_queue_pop_head_link(waiting)->data;
            if (!is_unbegun(request)) {
                g_queue_push_tail_link(waiting, &request->link);
                continue;
            }
            request->error = g_error_copy(error);
            if (refuse(dispatcher, request))
                dispatcher->answered(request, dispatcher->context);
        }
    }
}

void dispatcher_fail_parked(Dispatcher *dispatcher, const GError *error)
{
    while (dispatcher->parked.length) {
        Request *request = g_queue_pop_head_link(&dispatcher->parked)->data;
        request->error = g_error_copy(error);
        request->stage = STAGE_ANSWERED;
        dispatcher->answered(request, dispatcher->context);
    }
}

DispatcherFigures dispatcher_figures(const Dispatcher *dispatcher)
{
    DispatcherFigures figures = {.parked = dispatcher->parked.length, .runs = dispatcher->runs};
    for (Lane lane = 0; lane < LANE_COUNT; lane++) {
        figures.running[lane] = dispatcher->lanes[lane].running;
        figures.waiting[lane] = dispatcher->lanes[lane].waiting.length;
    }
    return figures;
}
