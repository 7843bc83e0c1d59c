#include "tests/support/orders.h"

#define MODEL "/v1/models/m"
#define THREE_DAYS_PASS "UPDATE models SET trained = trained - 3 * 86400000000"

static void await_version(const Daemon *daemon, int64_t version, const char *trigger)
{
    await_true(get_integer(daemon, MODEL, "active_version") >= version);
    json_auto_t *job = get_job(daemon, version);
    assert_string_equal(text_at(job, "trigger"), trigger);
}

/* Hours from now; infinite if no training is due, and none may be under way. */
static double next_training(const Daemon *daemon)
{
    json_auto_t *model = http_json(daemon, 200, "GET", MODEL, NULL);
    assert_true(json_is_string(json_at(model, "job.ended")));
    if (json_is_null(json_at(model, "next_training")))
        return INFINITY;
    g_autoptr(GDateTime) next = g_date_time_new_from_iso8601(text_at(model, "next_training"), NULL);
    g_autoptr(GDateTime) now = g_date_time_new_now_utc();
    return (double)g_date_time_difference(next, now) / G_TIME_SPAN_HOUR;
}

static void points_count_across_a_crash_and_trigger_one_training(void **state)
{
    Daemon *daemon = *state;
    post_hours(daemon, 0, 240);
    json_decref(put_trained(daemon, "m", QUICK_SPEC(", \"retrain\": {\"after_points\": 10}")));
    post_hours(daemon, 240, 249);
    daemon_kill(daemon);
    daemon_start(daemon);
    assert_true(isinf(next_training(daemon)));
    post_hours(daemon, 249, 250);
    await_version(daemon, 2, "after_points");
    assert_true(isinf(next_training(daemon)));
    assert_int_equal(get_count(daemon, "/v1/jobs"), 2);
}

/* Progress shows that it has read its data. */
static bool is_past_reading(const Daemon *daemon, int64_t id)
{
    json_auto_t *job = get_job(daemon, id);
    return json_real_value(json_at(job, "progress")) > 0 || json_is_string(json_at(job, "ended"));
}

static void points_that_arrive_during_a_job_count_towards_the_next(void **state)
{
    Daemon *daemon = *state;
    post_large_dataset(daemon);
    int64_t id =
        put_queued(daemon, "m", SLOW_SPEC(", \"budget_seconds\": 0.5, \"retrain\": {\"after_points\": 2}"));
    await_true(is_past_reading(daemon, id));
    http_expect(daemon, 200, "POST", "/v1/datasets/large/points", "timestamp,a,b\n1704067200,1,2\n");
    await_true(job_is(daemon, id, "succeeded"));
    json_auto_t *model = http_json(daemon, 200, "GET", MODEL, NULL);
    assert_true(json_is_string(json_at(model, "next_training")) || integer_at(model, "job.id") > id);
}

static void every_needs_no_request_and_no_new_data(void **state)
{
    Daemon *daemon = *state;
    post_hours(daemon, 0, 240);
    put_queued(daemon, "m", QUICK_SPEC(", \"retrain\": {\"every\": \"1s\"}"));
    await_version(daemon, 2, "every");
}

static void a_missed_time_of_day_runs_once(void **state)
{
    Daemon *daemon = *state;
    post_hours(daemon, 0, 240);
    http_expect(daemon, 200, "PUT", "/v1/datasets/d", "{\"timezone\": \"Asia/Kolkata\"}");
    g_autoptr(GTimeZone) zone = g_time_zone_new_identifier("Asia/Kolkata");
    g_autoptr(GDateTime) now = g_date_time_new_now(zone);
    g_autofree char *spec =
        g_strdup_printf(QUICK_SPEC(", \"retrain\": {\"at\": \"%02d:%02d\"}"),
                        (g_date_time_get_hour(now) + 3) % 24, g_date_time_get_minute(now));
    json_decref(put_trained(daemon, "m", spec));
    assert_near(next_training(daemon), 3, 0.1);
    restart_after_sql(daemon, THREE_DAYS_PASS);
    await_version(daemon, 2, "at");
    assert_near(next_training(daemon), 3, 0.1);
    assert_int_equal(get_count(daemon, "/v1/jobs"), 2);
}

static void the_default_is_daily_if_there_is_new_data(void **state)
{
    Daemon *daemon = *state;
    post_hours(daemon, 0, 240);
    json_decref(put_trained(daemon, "m", QUICK_SPEC("")));
    restart_after_sql(daemon, THREE_DAYS_PASS);
    assert_true(isinf(next_training(daemon)));
    post_hours(daemon, 240, 241);
    await_version(daemon, 2, "every");
    post_hours(daemon, 241, 242);
    assert_near(next_training(daemon), 24, 0.1);
}

static void failures_back_off_across_restarts(void **state)
{
    Daemon *daemon = *state;
    post_hours(daemon, 0, 240);
    json_decref(put_trained(daemon, "m", QUICK_SPEC(", \"retrain\": {\"every\": \"1h\"}")));
    daemon_set_flags(daemon, WORDS("--job-memory", "1"));
    restart_after_sql(daemon, THREE_DAYS_PASS ", failures = 9");
    await_true(get_count(daemon, "/v1/jobs?state=failed") == 1);
    daemon_restart(daemon);
    assert_near(next_training(daemon), 10 * 512 / 3600.0, 0.1);
    assert_int_equal(get_count(daemon, "/v1/jobs"), 2);
}

static void a_cancelled_training_is_not_queued_again_at_once(void **state)
{
    Daemon *daemon = *state;
    post_large_dataset(daemon);
    json_decref(
        cancel_job(daemon, put_running(daemon, "m", SLOW_SPEC(", \"retrain\": {\"every\": \"2h\"}"))));
    assert_near(next_training(daemon), 2, 0.1);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        DAEMON_TEST(points_count_across_a_crash_and_trigger_one_training),
        DAEMON_TEST(points_that_arrive_during_a_job_count_towards_the_next),
        DAEMON_TEST(every_needs_no_request_and_no_new_data),
        DAEMON_TEST(a_missed_time_of_day_runs_once),
        DAEMON_TEST(the_default_is_daily_if_there_is_new_data),
        DAEMON_TEST(failures_back_off_across_restarts),
        DAEMON_TEST(a_cancelled_training_is_not_queued_again_at_once),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
