/* Remote workers, with a real nats-server, while nothing goes wrong. */
#include "core/base/archive.h"
#include "tests/support/cluster.h"

#define WRITE_TOKEN "a-token-that-may-write"

static json_t *forecast_of(const Daemon *daemon, const char *model)
{
    g_autofree char *path = g_strdup_printf("/v1/models/%s/forecast?samples=3", model);
    json_auto_t *reply = http_json(daemon, 200, "GET", path, NULL);
    assert_non_null(json_at(reply, "forecasts.0.samples"));
    return json_incref(json_object_get(reply, "forecasts"));
}

static json_t *backtest_of(const Daemon *daemon, const char *model)
{
    g_autofree char *path = g_strdup_printf("/v1/models/%s/backtest?folds=3&wait=true", model);
    json_t *job = http_json(daemon, 200, "POST", path, NULL);
    assert_string_equal(text_at(job, "state"), "succeeded");
    return job;
}

static void test_a_model_is_the_same_wherever_it_is_trained(void **state)
{
    Cluster *cluster = *state;
    const Daemon *daemon = cluster->daemon;
    post_hours(daemon, 0, 400);
    /* The clock is the one thing that may differ, and a sanitizer is slow. */
    const char *spec = "{\"dataset\": \"d\", \"horizon\": 24, \"retrain\": false}";
    json_auto_t *local = put_trained(daemon, "local", spec), *local_backtest = backtest_of(daemon, "local");
    assert_true(json_is_null(json_at(local, "job.worker")));

    cluster_hire(cluster, 2);
    json_auto_t *remote = put_trained(daemon, "remote", spec),
                *remote_backtest = backtest_of(daemon, "remote");
    assert_non_null(text_at(remote, "job.worker"));
    assert_non_null(text_at(remote_backtest, "worker"));
    json_auto_t *ours = forecast_of(daemon, "local"), *theirs = forecast_of(daemon, "remote");
    assert_true(json_equal(ours, theirs));
    assert_true(json_equal(json_at(local_backtest, "report"), json_at(remote_backtest, "report")));

    json_auto_t *workers = http_json(daemon, 200, "GET", "/v1/workers", NULL);
    assert_int_equal(json_array_size(workers), 2);
    assert_true(integer_at(workers, "0.parts_done") + integer_at(workers, "1.parts_done") >= 2);
}

static void test_one_job_takes_every_worker_and_holds_up_no_quick_one(void **state)
{
    Cluster *cluster = *state;
    const Daemon *daemon = cluster->daemon;
    post_large_dataset(daemon);
    int64_t training = put_queued(daemon, "m", SLOW_SPEC(""));
    json_decref(cancel_job(daemon, training));
    cluster_hire(cluster, 2);
    json_auto_t *job = http_json(daemon, 202, "POST", "/v1/models/m/backtest?folds=2", NULL);
    await_true(get_integer(daemon, "/v1/workers", "0.parts_running") == 1 &&
               get_integer(daemon, "/v1/workers", "1.parts_running") == 1);

    post_hours(daemon, 0, 200);
    json_auto_t *overtaking = put_trained(daemon, "overtaking", MANUAL_SPEC);
    assert_true(json_is_null(json_at(overtaking, "job.worker")));

    json_decref(cancel_job(daemon, integer_at(job, "id")));
    daemon_await_log(cluster->workers[0], "dropped a part");
    daemon_await_log(cluster->workers[1], "dropped a part");
    await_true(http_metric(daemon, "forecastd_job_memory_bytes") == 0);
}

static bool shows_progress(const Daemon *daemon, int64_t id)
{
    json_auto_t *job = get_job(daemon, id);
    return json_number_value(json_at(job, "progress")) > 0 && json_is_number(json_at(job, "loss"));
}

static void test_a_remote_job_shows_progress_and_can_be_cancelled(void **state)
{
    Cluster *cluster = *state;
    const Daemon *daemon = cluster->daemon;
    post_large_dataset(daemon);
    post_hours(daemon, 0, 200);
    cluster_hire(cluster, 1);
    /* With fewer steps the first loss comes sooner, which counts under a sanitizer. */
    int64_t slow = put_running(daemon, "slow", SLOW_SPEC(", \"params\": {\"steps\": 400}"));
    await_true(shows_progress(daemon, slow));
    assert_int_equal(get_integer(daemon, "/v1/workers", "0.parts_running"), 1);

    json_auto_t *cancelled = cancel_job(daemon, slow);
    assert_string_equal(text_at(cancelled, "state"), "cancelled");
    daemon_await_log(cluster->workers[0], "dropped a part");
    json_auto_t *next = put_trained(daemon, "next", MANUAL_SPEC);
    assert_non_null(text_at(next, "job.worker"));
}

static void test_a_worker_keeps_to_the_budget_and_reports_failures(void **state)
{
    Cluster *cluster = *state;
    const Daemon *daemon = cluster->daemon;
    post_hours(daemon, 0, 200);
    cluster_hire(cluster, 1);
    json_auto_t *model =
        put_trained(daemon, "m",
                    "{\"dataset\": \"d\", \"kind\": \"tsmixer\", \"horizon\": 4, \"budget_seconds\": 0.3, "
                    "\"params\": {\"steps\": 100000, \"hidden\": 256}}");
    assert_non_null(text_at(model, "job.worker"));
    assert_true(json_is_true(json_at(model, "job.out_of_time")));

    json_decref(put_trained(daemon, "short", MANUAL_SPEC));
    json_auto_t *job = http_json(daemon, 200, "POST", "/v1/models/short/backtest?folds=9&wait=true", NULL);
    assert_string_equal(text_at(job, "state"), "failed");
    assert_contains(text_at(job, "error"), "the series are too short");
    assert_near(http_metric(daemon, "forecastd_parts_done_total"), 3, 0);
}

static void test_a_job_that_no_worker_has_memory_for_stays_with_the_daemon(void **state)
{
    Cluster *cluster = *state;
    post_hours(cluster->daemon, 0, 200);
    cluster_start_worker(cluster, 0, WORDS("--job-memory", "1M"));
    cluster_await_places(cluster, 1);
    json_auto_t *model = put_trained(cluster->daemon, "m", MANUAL_SPEC);
    assert_true(json_is_null(json_at(model, "job.worker")));
}

static void test_a_worker_of_another_release_or_format_is_refused(void **state)
{
    const Cluster *cluster = *state;
    http_problem(cluster->daemon, 409, "POST", "/v1/workers",
                 "{\"release\": \"" PACKAGE_VERSION "\", \"format\": 99, \"novelty\": 1}",
                 "with model format 99, and the daemon is " PACKAGE_VERSION
                 " with format " G_STRINGIFY(ARCHIVE_FORMAT));
    http_problem(cluster->daemon, 409, "POST", "/v1/workers",
                 "{\"release\": \"0.0.1\", \"format\": " G_STRINGIFY(ARCHIVE_FORMAT) "}",
                 "install the same release");
    assert_int_equal(get_count(cluster->daemon, "/v1/workers"), 0);
}

static void assert_answer(const Daemon *daemon, const char *token, const char *method, const char *path,
                          long status, const char *words)
{
    g_autofree char *header = g_strconcat("Authorization: Bearer ", token, NULL);
    g_autoptr(Reply) reply = http_call(daemon, (Call){method, path, .headers = WORDS(header)});
    assert_problem(reply, status, words);
}

static void test_a_worker_token_allows_work_and_nothing_else(void **state)
{
    Cluster *cluster = *state;
    Daemon *daemon = cluster->daemon;
    daemon_set_variable(daemon, "FORECASTD_TOKEN", WRITE_TOKEN);
    daemon_set_variable(daemon, "FORECASTD_WORKER_TOKEN", WORKER_TOKEN);
    daemon_restart(daemon);
    assert_answer(daemon, WORKER_TOKEN, "GET", "/v1/datasets", 403, "this token is for workers");
    assert_answer(daemon, WORKER_TOKEN, "GET", "/v1/backup", 403, "needs a write token");
    assert_answer(daemon, WRITE_TOKEN, "GET", "/v1/leases/1/input", 403, "needs a worker token");
    assert_answer(daemon, WORKER_TOKEN, "GET", "/v1/leases/1/input", 409, "lease has ended");

    daemon_await_log(cluster_start_worker(cluster, 0, NULL), "the daemon answers 401");
    g_autofree char *file =
        daemon_write_file(cluster->workers[1], "token", "# since May\r\n" WORKER_TOKEN "\r\n");
    daemon_await_log(cluster_start_worker(cluster, 1, WORDS("--worker-token-file", file)),
                     "working for the daemon");
    g_autofree char *log = daemon_log(cluster->workers[1]);
    assert_null(strstr(log, WORKER_TOKEN));
}

static void test_a_daemon_without_a_queue_says_so(void **state)
{
    Cluster *cluster = *state;
    daemon_set_flags(cluster->daemon, NULL);
    daemon_restart(cluster->daemon);
    daemon_await_log(cluster_start_worker(cluster, 0, NULL), "until it is started with the setting nats");
}

static void test_a_password_for_nats_may_hold_any_sign_and_needs_few_permissions(void **state)
{
    Cluster *cluster = *state;
    g_autofree char *file =
        daemon_write_file(cluster->nats, "nats.conf",
                          "authorization { users = [{user: me, password: \"hunter2@/,#\", permissions: {\n"
                          "publish: [\"forecastd.parts.*\", \"$JS.>\"], subscribe: [\"_INBOX.>\"]}}]}\n");
    daemon_kill(cluster->nats);
    daemon_set_flags(cluster->nats, WORDS("--config", file));
    cluster_start_nats(cluster);
    g_autofree char *bare = cluster->nats_url;
    cluster->nats_url = g_strconcat("nats://me:hunter2%40%2F%2C%23@", bare + strlen("nats://"), NULL);
    daemon_set_flags(cluster->daemon, WORDS("--nats", cluster->nats_url));
    daemon_restart(cluster->daemon);
    post_hours(cluster->daemon, 0, 100);
    cluster_hire(cluster, 1);
    json_auto_t *model = put_trained(cluster->daemon, "m", MANUAL_SPEC);
    assert_non_null(text_at(model, "job.worker"));
    g_autofree char *ours = daemon_log(cluster->daemon), *theirs = daemon_log(cluster->workers[0]);
    assert_false(strstr(ours, "hunter2") || strstr(theirs, "hunter2"));
}

static void assert_refuses_to_start(Daemon *process, const char *const *flags, const char *words)
{
    daemon_expect_refusal(process, flags, words, "hunter2");
}

static void test_wrong_settings_are_named(void **state)
{
    const Cluster *cluster = *state;
    Daemon *process = cluster->workers[0];
    const char *nats = cluster->nats_url;
    assert_refuses_to_start(process, WORDS("--worker"), "add --nats");
    assert_refuses_to_start(process, WORDS("--nats", "me:hunter2@host"), "nats must be a URL");
    assert_refuses_to_start(process, WORDS("--nats", "nats://me:/hunter2@host"), "%2F for /");
    assert_refuses_to_start(process, WORDS("--worker", "--nats", nats, "--daemon-url", "host:8642"),
                            "daemon-url must be");
    assert_refuses_to_start(process,
                            WORDS("--worker", "--nats", nats, "--daemon-url", "http://me:hunter2@host"),
                            "must not hold a password");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        CLUSTER_TEST(test_a_model_is_the_same_wherever_it_is_trained),
        CLUSTER_TEST(test_one_job_takes_every_worker_and_holds_up_no_quick_one),
        CLUSTER_TEST(test_a_remote_job_shows_progress_and_can_be_cancelled),
        CLUSTER_TEST(test_a_worker_keeps_to_the_budget_and_reports_failures),
        CLUSTER_TEST(test_a_job_that_no_worker_has_memory_for_stays_with_the_daemon),
        CLUSTER_TEST(test_a_worker_of_another_release_or_format_is_refused),
        CLUSTER_TEST(test_a_worker_token_allows_work_and_nothing_else),
        CLUSTER_TEST(test_a_daemon_without_a_queue_says_so),
        CLUSTER_TEST(test_a_password_for_nats_may_hold_any_sign_and_needs_few_permissions),
        CLUSTER_TEST(test_wrong_settings_are_named),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
