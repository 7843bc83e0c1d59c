/* The dispatcher by itself, with handlers that block and park on cue. */
#include <semaphore.h>
#include <sys/socket.h>
#include <unistd.h>

#include "api/server/clients.h"
#include "api/server/dispatch.h"
#include "api/server/exchange.h"
#include "tests/support/check.h"

#define CROWD 64

typedef struct {
    uv_loop_t loop;
    Api api;
    GPtrArray *requests;
    size_t answered;
    sem_t gate;
} Bench;

static void count_answer(Request *request G_GNUC_UNUSED, void *bench)
{
    ((Bench *)bench)->answered++;
}

static int set_up(void **state)
{
    Bench *bench = *state = g_new0(Bench, 1);
    uv_loop_init(&bench->loop);
    bench->api.dispatcher = dispatcher_new(&bench->loop, CROWD, count_answer, bench, NULL);
    bench->requests = g_ptr_array_new_with_free_func((GDestroyNotify)request_free);
    return sem_init(&bench->gate, 0, 0);
}

static int tear_down(void **state)
{
    g_autofree Bench *bench = *state;
    dispatcher_close(bench->api.dispatcher);
    uv_run(&bench->loop, UV_RUN_DEFAULT);
    g_ptr_array_unref(bench->requests);
    return uv_loop_close(&bench->loop);
}

static Request *submit(Bench *bench, Lane lane, Handler handler)
{
    Request *request = request_new(&bench->api, NULL, "/");
    request_set_data(request, bench, NULL);
    g_ptr_array_add(bench->requests, request);
    assert_false(dispatcher_run(bench->api.dispatcher, request, lane, handler));
    return request;
}

static void run_until_answered(Bench *bench, size_t count)
{
    while (bench->answered < count)
        uv_run(&bench->loop, UV_RUN_ONCE);
}

static bool succeed(Request *request, GError **error G_GNUC_UNUSED)
{
    request->status = 200;
    return true;
}

static bool block(Request *request, GError **error)
{
    sem_wait(&((Bench *)request_data(request))->gate);
    return succeed(request, error);
}

static bool park(Request *request, GError **error G_GNUC_UNUSED)
{
    request_park(request);
    return true;
}

static bool resume_then_block(Request *request, GError **error G_GNUC_UNUSED)
{
    request_park(request);
    request_resume(request, LANE_LOOP, succeed);
    sem_wait(&((Bench *)request_data(request))->gate);
    return true;
}

static void test_a_lane_runs_while_all_others_are_blocked(void **state)
{
    Bench *bench = *state;
    for (Lane spared = LANE_READ; spared < LANE_COUNT; spared++) {
        size_t blocked = bench->answered = 0;
        for (Lane lane = LANE_READ; lane < LANE_COUNT; lane++)
            for (size_t i = 0; lane != spared && i < CROWD; i++, blocked++)
                submit(bench, lane, block);
        Request *free_to_run = submit(bench, spared, succeed);
        run_until_answered(bench, 1);
        assert_int_equal(free_to_run->status, 200);
        assert_false(dispatcher_is_idle(bench->api.dispatcher));

        for (size_t i = 0; i < blocked; i++)
            sem_post(&bench->gate);
        run_until_answered(bench, blocked + 1);
        assert_true(dispatcher_is_idle(bench->api.dispatcher));
    }
}

static void test_parked_requests_hold_no_thread(void **state)
{
    Bench *bench = *state;
    Request *first = submit(bench, LANE_WRITE, park), *last = NULL;
    for (size_t i = 1; i < CROWD; i++)
        last = submit(bench, LANE_WRITE, park);
    while (dispatcher_figures(bench->api.dispatcher).parked < CROWD)
        uv_run(&bench->loop, UV_RUN_ONCE);
    assert_true(dispatcher_is_idle(bench->api.dispatcher));

    request_resume(first, LANE_WRITE, succeed);
    run_until_answered(bench, 1);
    assert_int_equal(first->status, 200);

    g_autoptr(GError) error = g_error_new_literal(FORECASTD_ERROR, ERROR_UNAVAILABLE, "stopping");
    dispatcher_fail_parked(bench->api.dispatcher, error);
    assert_int_equal(bench->answered, CROWD);
    assert_string_equal(last->error->message, "stopping");
}

static void test_a_resume_waits_for_the_handler_that_parked(void **state)
{
    Bench *bench = *state;
    Request *request = submit(bench, LANE_READ, resume_then_block);
    while (!request->resumed_early)
        uv_run(&bench->loop, UV_RUN_ONCE);
    assert_int_equal(bench->answered, 0);
    sem_post(&bench->gate);
    run_until_answered(bench, 1);
    assert_int_equal(request->status, 200);
}

static bool measure_body(Request *request, GError **error G_GNUC_UNUSED)
{
    request->status = g_bytes_get_size(request_body(request));
    return true;
}

static bool take_body_and_move(Request *request, GError **error G_GNUC_UNUSED)
{
    request->body = g_bytes_new("body", 4);
    return request_move(request, LANE_EMBED, measure_body);
}

static void test_a_body_outlives_a_move_and_is_freed_in_the_pool(void **state)
{
    Bench *bench = *state;
    Request *request = submit(bench, LANE_FORECAST, take_body_and_move);
    run_until_answered(bench, 1);
    assert_int_equal(request->lane, LANE_EMBED);
    assert_int_equal(request->status, 4);
    assert_null(request->body);
}

/* Returns how many it took to leave no thread free. */
static size_t block_lane(Bench *bench, Lane lane)
{
    size_t count = 1;
    while (submit(bench, lane, block)->stage == STAGE_RUNNING)
        count++;
    return count;
}

static void unblock_and_finish(Bench *bench, size_t blocked)
{
    for (size_t i = 0; i < blocked; i++)
        sem_post(&bench->gate);
    run_until_answered(bench, bench->requests->len);
}

static void test_a_stop_fails_only_queued_requests_that_are_unbegun(void **state)
{
    Bench *bench = *state;
    size_t blocked = block_lane(bench, LANE_READ);
    Request *begun = submit(bench, LANE_READ, succeed), *unbegun = submit(bench, LANE_READ, succeed);
    begun->is_admitted = true;
    g_autoptr(GError) error = g_error_new_literal(FORECASTD_ERROR, ERROR_UNAVAILABLE, "stopping");
    dispatcher_fail_queued(bench->api.dispatcher, error);
    assert_string_equal(unbegun->error->message, "stopping");
    unblock_and_finish(bench, blocked);
    assert_int_equal(begun->status, 200);
    assert_int_equal(unbegun->status, 0);
}

static void test_of_a_client_who_left_the_write_is_run_and_the_read_is_not(void **state)
{
    Bench *bench = *state;
    int ends[2];
    assert_return_code(socketpair(AF_UNIX, SOCK_STREAM, 0, ends), 0);
    close(ends[1]);
    size_t blocked = block_lane(bench, LANE_BULK);
    Request *reading = submit(bench, LANE_BULK, succeed), *writing = submit(bench, LANE_BULK, succeed);
    reading->client = writing->client = &(Client){.socket = ends[0]};
    reading->route = &(Route){.needs = RIGHT_READ};
    writing->route = &(Route){.needs = RIGHT_WRITE};
    unblock_and_finish(bench, blocked);
    close(ends[0]);
    assert_int_equal(writing->status, 200);
    assert_int_equal(reading->status, 0);
    assert_contains(reading->error->message, "closed its connection");
}

int main(void)
{
    alarm(60); /* a starved lane would wait for ever */
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_setup_teardown(test_a_lane_runs_while_all_others_are_blocked, set_up, tear_down),
        cmocka_unit_test_setup_teardown(test_parked_requests_hold_no_thread, set_up, tear_down),
        cmocka_unit_test_setup_teardown(test_a_resume_waits_for_the_handler_that_parked, set_up, tear_down),
        cmocka_unit_test_setup_teardown(test_a_body_outlives_a_move_and_is_freed_in_the_pool, set_up,
                                        tear_down),
        cmocka_unit_test_setup_teardown(test_a_stop_fails_only_queued_requests_that_are_unbegun, set_up,
                                        tear_down),
        cmocka_unit_test_setup_teardown(test_of_a_client_who_left_the_write_is_run_and_the_read_is_not,
                                        set_up, tear_down),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
