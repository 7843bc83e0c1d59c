/* The version that a new `auto` model serves while its training goes on. */
#include "tests/support/orders.h"

/* Needs post_large_dataset. All that the tests assume of it is that it is long enough to get a provisional
 * version; one target keeps that quick. */
#define LONG_AUTO(more) "{\"dataset\": \"large\", \"targets\": \"a\", \"horizon\": 24" more "}"

static void await_provisional(const Daemon *daemon, const char *name, int64_t version)
{
    g_autofree char *url = g_strconcat("/v1/models/", name, NULL);
    await_true(get_integer(daemon, url, "active_version") == version);
    json_auto_t *model = http_json(daemon, 200, "GET", url, NULL);
    assert_true(json_is_true(json_at(model, "provisional")));
}

static int64_t put_provisional(const Daemon *daemon, const char *spec, int64_t version)
{
    int64_t job = put_queued(daemon, "m", spec);
    await_provisional(daemon, "m", version);
    return job;
}

/* Starts the daemon with one place in each lane, and fills that of LONG_AUTO, whichever it is, with its twin.
 */
static int64_t start_with_a_job_ahead(Daemon *daemon)
{
    daemon_set_flags(daemon, WORDS("--threads", "1"));
    daemon_start(daemon);
    post_large_dataset(daemon);
    int64_t job = put_queued(daemon, "ahead", LONG_AUTO(""));
    await_provisional(daemon, "ahead", 1);
    return job;
}

/* The same spec is quick to train once most of its data is gone. */
static void drop_most_data(const Daemon *daemon)
{
    http_expect(daemon, 200, "DELETE", "/v1/datasets/large/points?from=2024-01-05", NULL);
}

static void assert_serves(const Daemon *daemon, int64_t version)
{
    assert_int_equal(get_integer(daemon, "/v1/models/m/forecast", "version"), version);
}

static void it_comes_while_the_job_waits_behind_another_and_outlives_crash_and_cancel(void **state)
{
    Daemon *daemon = *state;
    int64_t ahead = start_with_a_job_ahead(daemon);
    int64_t job = put_provisional(daemon, LONG_AUTO(""), 1);
    await_true(job_is(daemon, job, "queued"));
    assert_serves(daemon, 1);
    json_decref(cancel_job(daemon, ahead));
    await_true(job_is(daemon, job, "running"));

    daemon_kill(daemon);
    daemon_start(daemon);
    assert_serves(daemon, 1);
    await_true(job_is(daemon, job, "running"));
    json_auto_t *cancelled = cancel_job(daemon, job);
    assert_int_equal(integer_at(cancelled, "attempts"), 2);
    assert_serves(daemon, 1);
    json_auto_t *versions = http_json(daemon, 200, "GET", "/v1/models/m/versions", NULL);
    assert_int_equal(json_array_size(versions), 1);
    assert_true(json_is_true(json_at(versions, "0.provisional")));
    assert_int_equal(integer_at(versions, "0.job"), job);
}

static void a_changed_spec_gets_its_own(void **state)
{
    post_large_dataset(*state);
    int64_t first = put_provisional(*state, LONG_AUTO(""), 1);
    put_provisional(*state, LONG_AUTO(", \"seed\": 1"), 2);
    assert_true(job_is(*state, first, "cancelled"));
}

static json_t *finish_on_less_data(const Daemon *daemon, int64_t job)
{
    json_decref(cancel_job(daemon, job));
    drop_most_data(daemon);
    return retrain(daemon, "m");
}

static void waiting_ends_with_the_final_version(void **state)
{
    Daemon *daemon = *state;
    int64_t ahead = start_with_a_job_ahead(daemon), job = put_queued(daemon, "m", LONG_AUTO(""));
    Pending *waiting = http_begin(daemon, (Call){"PUT", "/v1/models/m?wait=true", .body = LONG_AUTO("")});
    await_provisional(daemon, "m", 1);
    await_true(job_is(daemon, job, "queued"));
    drop_most_data(daemon);
    json_decref(cancel_job(daemon, ahead));

    g_autoptr(Reply) reply = http_finish(waiting);
    assert_int_equal(reply->status, 200);
    json_auto_t *model = json_loads(reply->body->str, 0, NULL);
    assert_int_equal(integer_at(model, "job.version"), 2);
    assert_int_equal(integer_at(model, "job.attempts"), 1);
    assert_true(json_is_false(json_at(model, "provisional")));
    assert_serves(daemon, 2);
}

static void a_later_training_replaces_it(void **state)
{
    post_large_dataset(*state);
    json_auto_t *model = finish_on_less_data(*state, put_provisional(*state, LONG_AUTO(""), 1));
    assert_int_equal(integer_at(model, "active_version"), 2);
    assert_true(json_is_false(json_at(model, "provisional")));
    assert_contains(text_at(model, "job.reason"), "was provisional");
}

static void a_pin_keeps_it(void **state)
{
    post_large_dataset(*state);
    int64_t job = put_provisional(*state, LONG_AUTO(""), 1);
    http_expect(*state, 200, "PUT", "/v1/models/m/active", "{\"version\": 1}");
    json_auto_t *model = finish_on_less_data(*state, job);
    assert_int_equal(integer_at(model, "job.version"), 2);
    assert_serves(*state, 1);
}

static void a_quick_training_has_none(void **state)
{
    post_hours(*state, 0, 100);
    json_auto_t *model = put_trained(*state, "m", "{\"dataset\": \"d\", \"horizon\": 3}");
    assert_int_equal(integer_at(model, "active_version"), 1);
    assert_true(json_is_false(json_at(model, "provisional")));
}

static void the_reserve_stops_either_kind_of_version(void **state)
{
    Daemon *daemon = *state;
    post_large_dataset(daemon);
    post_hours(daemon, 0, 480);
    daemon_stop(daemon);
    daemon_set_flags(daemon, WORDS("--disk-reserve", "1000000G"));
    daemon_start(daemon);
    json_auto_t *model = http_json(daemon, 200, "PUT", "/v1/models/quick?wait=true", MANUAL_SPEC);
    assert_contains(json_string_value(json_at(model, "job.error")), "reserve");
    assert_true(json_is_null(json_at(model, "active_version")));

    int64_t job = put_queued(daemon, "m", LONG_AUTO(""));
    daemon_await_log(daemon, "has no provisional version");
    assert_true(job_is(daemon, job, "running"));
    assert_int_equal(get_count(daemon, "/v1/models/m/versions"), 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        UNSTARTED_DAEMON_TEST(it_comes_while_the_job_waits_behind_another_and_outlives_crash_and_cancel),
        DAEMON_TEST(a_changed_spec_gets_its_own),
        UNSTARTED_DAEMON_TEST(waiting_ends_with_the_final_version),
        DAEMON_TEST(a_later_training_replaces_it),
        DAEMON_TEST(a_pin_keeps_it),
        DAEMON_TEST(a_quick_training_has_none),
        DAEMON_TEST(the_reserve_stops_either_kind_of_version),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
