/* Jobs and models under a clock that jumps and under work that kills the daemon. This program is also the
 * daemon that it tests, and there stands in for the two library calls below. */
#include <dlfcn.h>
#include <inttypes.h>
#include <signal.h>
#include <sqlite3.h>
#include <sys/wait.h>

#include "daemon/daemon.h"
#include "daemon/log.h"
#include "storage/wary_clock.h"
#include "tests/support/orders.h"

#define SCRATCH "FAULTS_SCRATCH"
#define DEADLY_SQL "FAULTS_DEADLY_SQL"
#define HOUR 3600L
#define YEAR (365 * 24 * HOUR)
#define MODEL "/v1/models/m"

static const char *scratch, *deadly_sql; /* NULL but in the daemon */

static char *read_scratch(const char *name)
{
    g_autofree char *path = g_build_filename(scratch, name, NULL);
    char *text = NULL;
    return g_file_get_contents(path, &text, NULL, NULL) ? text : g_strdup("");
}

gint64 g_get_real_time(void)
{
    struct timespec now;
    clock_gettime(CLOCK_REALTIME, &now);
    g_autofree char *jump = scratch ? read_scratch("jump") : g_strdup("");
    return (now.tv_sec + g_ascii_strtoll(jump, NULL, 10)) * G_USEC_PER_SEC + now.tv_nsec / 1000;
}

static bool has_announced_itself(void)
{
    g_autofree char *log = read_scratch("log");
    return strstr(log, "listening on");
}

int sqlite3_step(sqlite3_stmt *statement)
{
    const char *sql = sqlite3_sql(statement);
    if (deadly_sql && sql && strstr(sql, deadly_sql)) {
        while (!has_announced_itself())
            g_usleep(1000);
        raise(SIGKILL);
    }
    return ((int (*)(sqlite3_stmt *))dlsym(RTLD_NEXT, "sqlite3_step"))(statement);
}

static int be_the_daemon(char **arguments)
{
    scratch = g_getenv(SCRATCH);
    deadly_sql = g_getenv(DEADLY_SQL);
    log_start();
    g_auto(Flags) flags = {0};
    g_autoptr(GError) error = NULL;
    g_autoptr(Settings) settings =
        flags_parse(arguments, &flags, &error) ? settings_load(&flags, &error) : NULL;
    return !settings || !daemon_run(&flags, settings, &error);
}

static int start_with_faults(void **state)
{
    daemon_prepare(state);
    Daemon *daemon = *state;
    daemon_set_variable(daemon, "TESTED_PROGRAM", BUILD_DIR "/tests/service/test_faults");
    daemon_set_variable(daemon, SCRATCH, daemon->directory);
    daemon_start(daemon);
    return 0;
}
#define FAULT_TEST(test) cmocka_unit_test_setup_teardown(test, start_with_faults, daemon_teardown)

/* The write wakes the scheduler, which would otherwise notice within a minute. */
static void set_clock(const Daemon *daemon, int64_t seconds_ahead)
{
    g_autofree char *text = g_strdup_printf("%" PRId64, seconds_ahead);
    g_free(daemon_write_file(daemon, "jump", text));
    g_autofree char *point = g_strdup_printf("t,y\n2024-01-01,%s\n", text);
    http_expect(daemon, 200, "POST", "/v1/datasets/bell/points", point);
}

static void each_jump_of_the_clock_trains_once(void **state)
{
    Daemon *daemon = *state;
    post_hours(daemon, 0, 240);
    json_decref(
        put_trained(daemon, "m", QUICK_SPEC(", \"retrain\": {\"every\": \"10min\", \"at\": \"02:30\"}")));
    const int64_t jumps[] = {5 * HOUR, 5 * HOUR - 1800, 10 * YEAR, -20 * YEAR, 0};
    for (size_t j = 0; j < G_N_ELEMENTS(jumps); j++) {
        int64_t before = get_integer(daemon, MODEL, "active_version");
        set_clock(daemon, jumps[j]);
        await_true(get_integer(daemon, MODEL, "active_version") > before);
        json_auto_t *model = http_json(daemon, 200, "GET", MODEL, NULL);
        g_autoptr(GDateTime) next = g_date_time_new_from_iso8601(text_at(model, "next_training"), NULL);
        assert_between(g_date_time_to_unix(next) - time(NULL) - jumps[j], -60, 601);
    }
    /* 02:30 may really come meanwhile. */
    assert_between(get_count(daemon, "/v1/jobs"), 1 + G_N_ELEMENTS(jumps), 3 + G_N_ELEMENTS(jumps));
}

static void a_jump_neither_spends_nor_stretches_a_budget(void **state)
{
    Daemon *daemon = *state;
    post_large_dataset(daemon);
    int64_t id = put_running(daemon, "m", SLOW_SPEC(", \"retrain\": false"));
    set_clock(daemon, YEAR);
    json_auto_t *job = get_job(daemon, id);
    assert_true(json_real_value(json_at(job, "seconds_left")) > 0);

    id = put_queued(daemon, "m", SLOW_SPEC(", \"budget_seconds\": 0.1, \"retrain\": {\"after_points\": 1}"));
    await_true(!job_is(daemon, id, "queued"));
    set_clock(daemon, -YEAR);
    await_true(job_is(daemon, id, "succeeded"));

    /* As if the clock had jumped forwards instead, which must not count as a long training to rest after. */
    restart_after_sql(daemon, "UPDATE jobs SET ended = ended - 9e6, started = started - 1e14");
    http_expect(daemon, 200, "POST", "/v1/datasets/large/points", "timestamp,a\n1704067200,1\n");
    await_true(get_integer(daemon, MODEL, "job.id") > id);
}

static void post_at(const Daemon *daemon, int64_t seconds_ahead)
{
    g_autofree char *point = g_strdup_printf("t,y\n%" PRId64 ",1\n", time(NULL) + seconds_ahead);
    http_expect(daemon, 200, "POST", "/v1/datasets/d/points", point);
}

/* Setting the retention applies it at once. */
static int64_t points_retained(const Daemon *daemon)
{
    json_auto_t *dataset = http_json(daemon, 200, "PUT", "/v1/datasets/d", "{\"retention\": \"7d\"}");
    return integer_at(dataset, "points");
}

static void a_clock_far_ahead_deletes_no_data(void **state)
{
    Daemon *daemon = *state;
    post_at(daemon, -YEAR);
    post_at(daemon, -HOUR);
    assert_int_equal(points_retained(daemon), 1);
    set_clock(daemon, YEAR);
    post_at(daemon, YEAR); /* as a collector on the same host would */
    assert_int_equal(points_retained(daemon), 2);
    daemon_restart(daemon);
    assert_int_equal(points_retained(daemon), 2);
}

static void a_jump_that_stands_for_a_day_is_believed(G_GNUC_UNUSED void **state)
{
    const int64_t start = 20000 * G_TIME_SPAN_DAY, jump = 400 * G_TIME_SPAN_DAY, day = WARY_CLOCK_DOUBT;
    WaryClock clock = {.offset = start};
    assert_int_equal(wary_clock_judge(&clock, start + jump + 5, 5), start + 5);
    assert_int_equal(wary_clock_judge(&clock, start + 9, 9), start + 9);
    assert_int_equal(wary_clock_judge(&clock, start + jump + 2 * day, 2 * day), start + 2 * day);
    assert_int_equal(wary_clock_judge(&clock, start + jump + 3 * day, 3 * day), start + jump + 3 * day);
    assert_int_equal(wary_clock_judge(&clock, start, 4 * day), start);
}

/* Any start after a night's rest begins with such a doubt. */
static void a_second_jump_is_not_believed_along_with_the_first(G_GNUC_UNUSED void **state)
{
    const int64_t day = WARY_CLOCK_DOUBT, start = 20000 * day, night = day / 2, jump = 400 * day;
    WaryClock clock = {.offset = start - night};
    assert_int_equal(wary_clock_judge(&clock, start, 0), start - night);
    assert_int_equal(wary_clock_judge(&clock, start + jump + day, day), start + day);
    assert_int_equal(wary_clock_judge(&clock, start + jump + 2 * day, 2 * day), start + jump + 2 * day);
}

static bool has_died(const Daemon *daemon)
{
    siginfo_t ended = {0};
    return waitid(P_PID, daemon->pid, &ended, WEXITED | WNOHANG | WNOWAIT) == 0 && ended.si_pid;
}

/* The daemon is not running, before or after. `request` may be NULL. */
static void die_three_times(Daemon *daemon, const char *sql, const char *request)
{
    daemon_set_variable(daemon, DEADLY_SQL, sql);
    for (int death = 0; death < 3; death++) {
        daemon_start(daemon);
        if (request)
            reply_free(http_send(daemon, "GET", request, NULL));
        await_true(has_died(daemon));
        daemon_kill(daemon);
    }
}

static void a_version_whose_loading_kills_the_daemon_is_replaced(void **state)
{
    Daemon *daemon = *state;
    post_hours(daemon, 0, 240);
    json_decref(put_trained(daemon, "m", MANUAL_SPEC));
    daemon_stop(daemon);
    die_three_times(daemon, "SELECT bytes FROM versions", MODEL "/forecast");
    daemon_start(daemon);
    reply_free(http_send(daemon, "GET", MODEL "/forecast", NULL));
    daemon_await_log(daemon, "version 1 of model m does not load: the daemon died");
    await_true(get_integer(daemon, MODEL, "active_version") == 2);
    assert_int_equal(get_integer(daemon, MODEL "/forecast", "version"), 2);
}

static void a_ledger_that_kills_the_daemon_is_left_until_a_clean_restart(void **state)
{
    Daemon *daemon = *state;
    post_hours(daemon, 0, 240);
    json_decref(put_trained(daemon, "m", MANUAL_SPEC));
    daemon_stop(daemon);
    die_three_times(daemon, "FROM ledgers WHERE model = ?1", NULL);
    daemon_start(daemon);
    daemon_await_log(daemon, "cannot keep the ledger of model m: the daemon died");
    assert_int_equal(get_integer(daemon, MODEL "/forecast", "version"), 1);
    daemon_restart(daemon);
    await_true(has_died(daemon));
    daemon_kill(daemon);
}

static void kill_until_given_up(Daemon *daemon, int64_t id)
{
    for (int death = 0; death < 3; death++) {
        await_true(job_is(daemon, id, "running"));
        daemon_kill(daemon);
        daemon_start(daemon);
    }
    assert_true(job_is(daemon, id, "failed"));
}

static void a_job_that_kills_the_daemon_takes_no_other_with_it_and_gets_one_more_chance(void **state)
{
    Daemon *daemon = *state;
    daemon_set_flags(daemon, WORDS("--threads", "4"));
    daemon_restart(daemon);
    post_large_dataset(daemon);
    const char *spec = SLOW_SPEC(", \"retrain\": {\"every\": \"1s\"}");
    const int64_t ids[] = {put_running(daemon, "a", spec), put_running(daemon, "b", spec)};
    kill_until_given_up(daemon, ids[0]);
    daemon_await_log(daemon, "POST /v1/models/a/train tries again");
    await_true(job_is(daemon, ids[1], "running"));
    assert_int_equal(get_integer(daemon, "/v1/models/b", "job.attempts"), 2);
    http_expect(daemon, 204, "DELETE", "/v1/models/b", NULL);

    daemon_restart(daemon);
    json_auto_t *resting = http_json(daemon, 200, "GET", "/v1/models/a", NULL);
    g_autoptr(GDateTime) next = g_date_time_new_from_iso8601(text_at(resting, "next_training"), NULL);
    assert_between(g_date_time_to_unix(next) - time(NULL), 5 * HOUR, 6 * HOUR);
    set_clock(daemon, 7 * HOUR);
    await_true(get_integer(daemon, "/v1/models/a", "job.id") > ids[0]);
    kill_until_given_up(daemon, get_integer(daemon, "/v1/models/a", "job.id"));
    assert_int_equal(get_integer(daemon, "/v1/models/a", "next_training"), 0);

    set_clock(daemon, YEAR);
    daemon_restart(daemon);
    assert_int_equal(get_integer(daemon, "/v1/models/a", "next_training"), 0);
    assert_int_equal(get_count(daemon, "/v1/jobs"), 2);
    post_hours(daemon, 0, 240);
    json_auto_t *cured = put_trained(daemon, "a", QUICK_SPEC(", \"retrain\": {\"every\": \"1h\"}"));
    assert_true(json_is_string(json_at(cured, "next_training")));
}

int main(int count, char **arguments)
{
    if (count > 1)
        return be_the_daemon(arguments);
    const struct CMUnitTest tests[] = {
        FAULT_TEST(each_jump_of_the_clock_trains_once),
        FAULT_TEST(a_jump_neither_spends_nor_stretches_a_budget),
        FAULT_TEST(a_clock_far_ahead_deletes_no_data),
        cmocka_unit_test(a_jump_that_stands_for_a_day_is_believed),
        cmocka_unit_test(a_second_jump_is_not_believed_along_with_the_first),
        FAULT_TEST(a_version_whose_loading_kills_the_daemon_is_replaced),
        FAULT_TEST(a_ledger_that_kills_the_daemon_is_left_until_a_clean_restart),
        FAULT_TEST(a_job_that_kills_the_daemon_takes_no_other_with_it_and_gets_one_more_chance),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
