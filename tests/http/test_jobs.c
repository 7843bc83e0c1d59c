#include <sys/resource.h>

#include "tests/support/orders.h"

#define WAITERS 24 /* more than the server has threads */

static int64_t post_job(const Daemon *daemon, const char *url, const char *path)
{
    json_auto_t *reply = http_json(daemon, 202, "POST", url, NULL);
    return integer_at(reply, path);
}

static void a_long_job_shows_progress_and_holds_up_no_small_one(void **state)
{
    Daemon *daemon = *state;
    daemon_set_flags(daemon, WORDS("--threads", "1"));
    daemon_start(daemon);
    post_large_dataset(daemon);
    post_hours(daemon, 0, 480);
    int64_t slow = put_running(daemon, "slow", SLOW_SPEC(""));
    int64_t behind = put_queued(daemon, "behind", SLOW_SPEC(""));
    json_decref(put_trained(daemon, "m", MANUAL_SPEC));

    json_auto_t *job = get_job(daemon, slow);
    assert_string_equal(text_at(job, "state"), "running");
    assert_between(json_real_value(json_at(job, "progress")), 0, 0.999);
    assert_true(json_is_real(json_at(job, "seconds_left")));
    http_problem(daemon, 409, "GET", "/v1/models/slow/forecast", NULL, "% done");
    http_problem(daemon, 409, "GET", "/v1/models/behind/forecast", NULL, "is queued");

    json_auto_t *cancelled = cancel_job(daemon, slow);
    assert_string_equal(text_at(cancelled, "state"), "cancelled");
    json_decref(cancel_job(daemon, slow));
    http_problem(daemon, 409, "GET", "/v1/models/slow/forecast", NULL, "was cancelled");
    await_true(job_is(daemon, behind, "running"));
    assert_int_equal(get_count(daemon, "/v1/models/slow/versions"), 0);
}

static void requests_join_the_queued_job_and_a_new_spec_cancels_the_rest(void **state)
{
    Daemon *daemon = *state;
    post_large_dataset(daemon);
    post_hours(daemon, 0, 480);
    int64_t running = put_running(daemon, "m", SLOW_SPEC(""));
    int64_t backtest = post_job(daemon, "/v1/models/m/backtest", "id");
    int64_t queued = post_job(daemon, "/v1/models/m/train", "job.id");
    assert_int_not_equal(queued, running);
    assert_int_equal(post_job(daemon, "/v1/models/m/train", "job.id"), queued);
    assert_int_equal(post_job(daemon, "/v1/models/m/backtest", "id"), backtest);
    assert_int_equal(get_count(daemon, "/v1/jobs?state=queued"), 2);

    json_auto_t *model = put_trained(daemon, "m", MANUAL_SPEC);
    assert_int_equal(integer_at(model, "job.id"), queued);
    assert_int_equal(integer_at(model, "active_version"), 1);
    assert_string_equal(text_at(model, "spec.dataset"), "d");
    json_auto_t *obsolete = get_job(daemon, running);
    assert_contains(text_at(obsolete, "error"), "spec has changed");
    assert_int_equal(get_count(daemon, "/v1/jobs?state=cancelled"), 2);
}

static int begin_waiting(const Daemon *daemon)
{
    int connection = http_connect(daemon);
    http_write(connection, "GET /v1/jobs/1?wait=true HTTP/1.0\r\n\r\n");
    return connection;
}

static void assert_answered(int connection, const char *words)
{
    g_autofree char *reply = http_read_to_end(connection);
    assert_contains(reply, words);
}

static void waiting_holds_no_thread(void **state)
{
    Daemon *daemon = *state;
    post_large_dataset(daemon);
    post_hours(daemon, 0, 480);
    int64_t slow = put_running(daemon, "slow", SLOW_SPEC(""));
    int connections[WAITERS];
    for (size_t i = 0; i < WAITERS; i++)
        connections[i] = begin_waiting(daemon);
    json_decref(put_trained(daemon, "m", MANUAL_SPEC));
    json_decref(cancel_job(daemon, slow));
    for (size_t i = 0; i < WAITERS; i++)
        assert_answered(connections[i], "\"cancelled\"");
}

static void rival_puts_that_wait_all_show_an_ended_job(void **state)
{
    Daemon *daemon = *state;
    post_hours(daemon, 0, 100);
    const char *specs[] = {"{\"dataset\": \"d\", \"kind\": \"seasonal_naive\", \"horizon\": 1}",
                           "{\"dataset\": \"d\", \"kind\": \"seasonal_naive\", \"horizon\": 2}"};
    for (int round = 0; round < 20; round++) {
        Pending *rivals[6];
        for (size_t i = 0; i < G_N_ELEMENTS(rivals); i++)
            rivals[i] = http_begin(
                daemon, (Call){.method = "PUT", .path = "/v1/models/m?wait=true", .body = specs[i % 2]});
        for (size_t i = 0; i < G_N_ELEMENTS(rivals); i++) {
            g_autoptr(Reply) reply = http_finish(rivals[i]);
            assert_int_equal(reply->status, 200);
            assert_contains(reply->body->str, "\"ended\":\"");
        }
    }
}

static void deleting_a_model_stops_its_job_and_answers_those_who_wait(void **state)
{
    Daemon *daemon = *state;
    post_large_dataset(daemon);
    int64_t job = put_running(daemon, "m", SLOW_SPEC(""));
    int connection = begin_waiting(daemon);
    assert_true(job_is(daemon, job, "running"));
    http_expect(daemon, 204, "DELETE", "/v1/models/m", NULL);
    assert_answered(connection, " 404 ");
    await_true(http_metric(daemon, "forecastd_job_memory_bytes") == 0);
}

static void a_job_of_a_deleted_model_leaves_nothing_to_its_namesake(void **state)
{
    Daemon *daemon = *state;
    post_large_dataset(daemon);
    put_running(daemon, "m", SLOW_SPEC(""));
    http_problem(daemon, 409, "DELETE", "/v1/datasets/large", NULL, "delete them first: m");
    http_expect(daemon, 204, "DELETE", "/v1/models/m", NULL);
    http_expect(daemon, 204, "DELETE", "/v1/datasets/large", NULL);
    http_expect(daemon, 200, "POST", "/v1/datasets/large/points",
                "t,a\n2024-01-01,7\n2024-01-02,7\n2024-01-03,7\n");
    json_decref(
        put_trained(daemon, "m", "{\"dataset\": \"large\", \"kind\": \"seasonal_naive\", \"horizon\": 1}"));
    await_true(http_metric(daemon, "forecastd_job_memory_bytes") == 0);
    assert_int_equal(get_count(daemon, "/v1/jobs"), 1);
    assert_int_equal(get_count(daemon, "/v1/models/m/versions"), 1);
    json_auto_t *forecast = http_json(daemon, 200, "GET", "/v1/models/m/forecast", NULL);
    assert_near(json_number_value(json_at(forecast, "forecasts.0.mean.0")), 7, 0);
}

static void a_full_queue_refuses_new_jobs_only(void **state)
{
    Daemon *daemon = *state;
    daemon_set_flags(daemon, WORDS("--max-jobs", "2"));
    daemon_start(daemon);
    post_large_dataset(daemon);
    post_hours(daemon, 0, 100);
    put_running(daemon, "m", SLOW_SPEC(""));
    int64_t queued = post_job(daemon, "/v1/models/m/train", "job.id");
    assert_int_equal(post_job(daemon, "/v1/models/m/train", "job.id"), queued);
    g_autoptr(Reply) refused = http_send(daemon, "POST", "/v1/models/m/backtest", NULL);
    assert_problem(refused, 429, "max-jobs");
    assert_contains(refused->headers->str, "Retry-After: ");
    http_problem(daemon, 429, "PUT", "/v1/models/new", MANUAL_SPEC, "max-jobs");
    http_expect(daemon, 404, "GET", "/v1/models/new", NULL);
    json_decref(put_trained(daemon, "m", MANUAL_SPEC));
    json_decref(put_trained(daemon, "new", MANUAL_SPEC));
}

static void a_job_outlives_stops_and_is_given_up_after_three_crashes(void **state)
{
    Daemon *daemon = *state;
    post_large_dataset(daemon);
    int64_t id = put_running(daemon, "m", SLOW_SPEC(""));
    for (int stop = 0; stop < 3; stop++) {
        daemon_stop(daemon);
        daemon_start(daemon);
        await_true(job_is(daemon, id, "running"));
    }
    for (int crash = 0; crash < 3; crash++) {
        await_true(job_is(daemon, id, "running"));
        daemon_kill(daemon);
        daemon_start(daemon);
    }
    json_auto_t *job = get_job(daemon, id);
    assert_string_equal(text_at(job, "state"), "failed");
    assert_contains(text_at(job, "error"), "given up");
    int64_t next = post_job(daemon, "/v1/models/m/train", "job.id");
    await_true(job_is(daemon, next, "running"));
}

static void a_job_that_reaches_its_budget_succeeds(void **state)
{
    Daemon *daemon = *state;
    post_large_dataset(daemon);
    json_auto_t *model = put_trained(daemon, "m", SLOW_SPEC(", \"budget_seconds\": 0.1"));
    assert_true(json_is_true(json_at(model, "job.out_of_time")));
    http_expect(daemon, 200, "GET", "/v1/models/m/forecast", NULL);
}

static void a_job_that_lacks_memory_fails_and_the_active_version_serves(void **state)
{
    Daemon *daemon = *state;
    post_hours(daemon, 0, 480);
    json_decref(put_trained(daemon, "m", MANUAL_SPEC));
    g_autofree char *before = http_text(daemon, 200, "GET", "/v1/models/m/forecast", NULL);
    daemon_set_flags(daemon, WORDS("--job-memory", "1"));
    daemon_restart(daemon);

    json_auto_t *model = http_json(daemon, 200, "POST", "/v1/models/m/train?wait=true", NULL);
    assert_string_equal(text_at(model, "job.state"), "failed");
    assert_contains(text_at(model, "job.error"), "job-memory");
    g_autofree char *after = http_text(daemon, 200, "GET", "/v1/models/m/forecast", NULL);
    assert_string_equal(after, before);
    http_expect(daemon, 200, "PUT", "/v1/models/new?wait=true", MANUAL_SPEC);
    http_problem(daemon, 409, "GET", "/v1/models/new/forecast", NULL, "failed: this needs about");
}

static void a_job_plans_a_lighter_model_to_fit_its_memory(void **state)
{
    Daemon *daemon = *state;
    daemon_set_flags(daemon, WORDS("--job-memory", "60M"));
    daemon_start(daemon);
    post_large_dataset(daemon);
    json_auto_t *light = put_trained(daemon, "m", "{\"dataset\": \"large\", \"horizon\": 24}");
    assert_true(json_is_true(json_at(light, "job.lightened")));
    post_hours(daemon, 0, 240);
    json_auto_t *usual = put_trained(daemon, "small", MANUAL_SPEC);
    assert_true(json_is_false(json_at(usual, "job.lightened")));
}

static void limit_files(const Daemon *daemon, bool full)
{
    struct rlimit limit;
    assert_int_equal(getrlimit(RLIMIT_FSIZE, &limit), 0);
    limit.rlim_cur = full ? 0 : limit.rlim_cur;
    assert_int_equal(prlimit(daemon->pid, RLIMIT_FSIZE, &limit, NULL), 0);
}

static void a_job_that_ends_on_a_full_disk_fails_for_good_and_the_active_version_serves(void **state)
{
    Daemon *daemon = *state;
    post_hours(daemon, 0, 480);
    post_large_dataset(daemon);
    json_decref(put_trained(daemon, "m", MANUAL_SPEC));
    int64_t id = put_running(daemon, "m", SLOW_SPEC(", \"budget_seconds\": 2"));
    limit_files(daemon, true);
    json_auto_t *job = http_json(daemon, 200, "GET", "/v1/jobs/2?wait=true", NULL);
    assert_string_equal(text_at(job, "state"), "failed");
    assert_contains(text_at(job, "error"), "its result could not be stored");
    assert_int_equal(get_count(daemon, "/v1/jobs?state=failed"), 1);
    assert_int_equal(get_count(daemon, "/v1/jobs?state=running"), 0);
    assert_int_equal(get_integer(daemon, "/v1/jobs?state=succeeded&limit=1", "0.id"), 1);
    assert_int_equal(get_integer(daemon, "/v1/models/m/forecast", "version"), 1);

    limit_files(daemon, false);
    daemon_restart(daemon);
    json_auto_t *later = get_job(daemon, id);
    assert_string_equal(text_at(later, "error"), text_at(job, "error"));
    json_decref(put_trained(daemon, "m", MANUAL_SPEC));
}

static void a_backtest_leaves_a_report_and_no_version(void **state)
{
    Daemon *daemon = *state;
    post_hours(daemon, 0, 480);
    json_decref(put_trained(daemon, "m", MANUAL_SPEC));
    json_auto_t *job = http_json(daemon, 200, "POST", "/v1/models/m/backtest?folds=2&wait=true", NULL);
    assert_string_equal(text_at(job, "state"), "succeeded");
    assert_int_equal(integer_at(job, "folds"), 2);
    assert_true(json_object_size(json_at(job, "report")) > 0);
    assert_int_equal(get_count(daemon, "/v1/models/m/versions"), 1);
    assert_int_equal(get_integer(daemon, "/v1/models/m", "job.id"), 1);
    http_problem(daemon, 400, "POST", "/v1/models/m/backtest?folds=0", NULL, "folds");
    http_problem(daemon, 400, "POST", "/v1/models/m/backtest", "{\"folds\": 2}", "query");

    assert_int_equal(get_count(daemon, "/v1/jobs?model=m&type=backtest"), 1);
    g_autoptr(Reply) page = http_send(daemon, "GET", "/v1/jobs?limit=1", NULL);
    g_autofree char *link = reply_header_value(page, "Link");
    assert_contains(link, "before=2");
    assert_int_equal(get_integer(daemon, "/v1/jobs?limit=1&before=2", "0.id"), 1);
    http_problem(daemon, 409, "DELETE", "/v1/jobs/2", NULL, "already ended");
    http_problem(daemon, 404, "GET", "/v1/jobs/99?wait=true", NULL, "99");
    http_problem(daemon, 400, "GET", "/v1/jobs?state=done", NULL, "succeeded");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        UNSTARTED_DAEMON_TEST(a_long_job_shows_progress_and_holds_up_no_small_one),
        DAEMON_TEST(requests_join_the_queued_job_and_a_new_spec_cancels_the_rest),
        DAEMON_TEST(waiting_holds_no_thread),
        DAEMON_TEST(rival_puts_that_wait_all_show_an_ended_job),
        DAEMON_TEST(deleting_a_model_stops_its_job_and_answers_those_who_wait),
        DAEMON_TEST(a_job_of_a_deleted_model_leaves_nothing_to_its_namesake),
        UNSTARTED_DAEMON_TEST(a_full_queue_refuses_new_jobs_only),
        DAEMON_TEST(a_job_outlives_stops_and_is_given_up_after_three_crashes),
        DAEMON_TEST(a_job_that_reaches_its_budget_succeeds),
        DAEMON_TEST(a_job_that_lacks_memory_fails_and_the_active_version_serves),
        UNSTARTED_DAEMON_TEST(a_job_plans_a_lighter_model_to_fit_its_memory),
        DAEMON_TEST(a_job_that_ends_on_a_full_disk_fails_for_good_and_the_active_version_serves),
        DAEMON_TEST(a_backtest_leaves_a_report_and_no_version),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
