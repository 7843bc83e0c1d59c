/* The daemon as a service: systemd's protocols and units, stopping, logs, files and memory. */
#include <arpa/inet.h>
#include <signal.h>
#include <sys/stat.h>
#include <sys/un.h>
#include <unistd.h>

#include "tests/support/http.h"

#define WAITERS 24 /* more than the threads that writes have */

static char *table_of(size_t rows)
{
    GString *table = g_string_new("time,y\n");
    for (size_t row = 0; row < rows; row++)
        g_string_append_printf(table, "%zu,%.3f\n", 1704067200 + 60 * row, sin(0.1 * row) + sin(0.37 * row));
    return g_string_free(table, false);
}

static int listen_for_notifications(Daemon *daemon)
{
    struct sockaddr_un address = {.sun_family = AF_UNIX};
    g_snprintf(address.sun_path, sizeof address.sun_path, "%s/notify", daemon->directory);
    int manager = socket(AF_UNIX, SOCK_DGRAM | SOCK_CLOEXEC, 0);
    assert_return_code(bind(manager, (struct sockaddr *)&address, sizeof address), 0);
    daemon_set_variable(daemon, "NOTIFY_SOCKET", address.sun_path);
    return manager;
}

static bool next_notification_has(int manager, const char *words)
{
    char text[256] = {0};
    return recv(manager, text, sizeof text - 1, MSG_DONTWAIT) > 0 && strstr(text, words);
}

static void test_systemd_is_told_of_every_state(void **state)
{
    Daemon *daemon = *state;
    int manager = listen_for_notifications(daemon);
    daemon_set_variable(daemon, "WATCHDOG_USEC", "100000");
    daemon->environment = g_environ_unsetenv(daemon->environment, "WATCHDOG_PID");
    daemon_start(daemon);
    await_true(next_notification_has(manager, "READY=1\nSTATUS=Listening on http://127.0.0.1:"));
    await_true(next_notification_has(manager, "WATCHDOG=1"));
    await_true(next_notification_has(manager, "WATCHDOG=1"));

    kill(daemon->pid, SIGHUP);
    await_true(next_notification_has(manager, "RELOADING=1"));
    await_true(next_notification_has(manager, "READY=1"));
    daemon_stop(daemon);
    await_true(next_notification_has(manager, "STOPPING=1"));
    close(manager);
}

static void test_a_passed_socket_keeps_clients_through_a_restart(void **state)
{
    Daemon *daemon = *state;
    daemon_pass_socket(daemon);
    daemon_start(daemon);
    http_expect(daemon, 200, "GET", "/readyz", NULL);
    daemon_stop(daemon);

    int connection = http_connect(daemon);
    http_write(connection, "GET /readyz HTTP/1.0\r\n\r\n");
    daemon_start(daemon);
    g_autofree char *reply = http_read_to_end(connection);
    assert_contains(reply, " 200 OK");
}

static void test_a_stop_answers_waiting_requests_and_drops_idle_ones(void **state)
{
    Daemon *daemon = *state;
    g_autofree char *table = table_of(50000);
    http_expect(daemon, 200, "POST", "/v1/datasets/d/points", table);
    http_expect(daemon, 202, "PUT", "/v1/models/m",
                "{\"dataset\":\"d\",\"kind\":\"linear\",\"horizon\":200,\"lookback\":1000}");
    Call long_job = {.method = "POST", .path = "/v1/models/m/backtest?folds=50&wait=true"};
    Pending *waiters[WAITERS];
    for (size_t i = 0; i < WAITERS; i++)
        waiters[i] = http_begin(daemon, long_job);
    await_true(http_metric(daemon, "forecastd_http_requests_parked") == WAITERS);
    http_expect(daemon, 200, "POST", "/v1/datasets/other/points", "time,y\n2024-01-01,1\n");

    int idle = http_connect(daemon), halting = http_connect(daemon);
    http_write(halting,
               "POST /v1/datasets/d/points HTTP/1.1\r\nHost: localhost\r\nContent-Length: 99\r\n\r\n");
    daemon_stop(daemon);
    for (size_t i = 0; i < WAITERS; i++) {
        g_autoptr(Reply) reply = http_finish(waiters[i]);
        assert_problem(reply, 503, "stopping");
    }
    close(idle);
    close(halting);
}

static void test_a_second_daemon_leaves_the_first_alone(void **state)
{
    Daemon *first = *state;
    void *second;
    daemon_prepare(&second);
    g_autofree char *address = g_strdup_printf("127.0.0.1:%d", first->port);
    daemon_set_flags(second, WORDS("--listen", address));
    assert_int_equal(daemon_start_in_vain(second), 1);
    daemon_await_log(second, "already in use");

    g_autofree char *data = daemon_data_path(first, NULL);
    daemon_set_flags(second, WORDS("--data-dir", data));
    assert_int_equal(daemon_start_in_vain(second), 1);
    daemon_teardown(&second);
    http_expect(first, 200, "GET", "/v1/datasets", NULL);
}

static void assert_private(const char *path)
{
    struct stat status;
    assert_return_code(stat(path, &status), 0);
    assert_int_equal(status.st_mode & (S_IRWXG | S_IRWXO), 0);
}

static void assert_all_private(const char *directory)
{
    g_autoptr(GDir) listing = g_dir_open(directory, 0, NULL);
    size_t files = 0;
    for (const char *name; (name = g_dir_read_name(listing)); files++) {
        g_autofree char *path = g_build_filename(directory, name, NULL);
        assert_private(path);
    }
    assert_true(files >= 2);
}

static void test_files_are_private_also_when_restored(void **state)
{
    Daemon *daemon = *state;
    mode_t usual = umask(0);
    daemon_start(daemon);
    umask(usual);
    http_expect(daemon, 200, "POST", "/v1/datasets/d/points", "time,y\n2024-01-01,1\n");
    g_autofree char *data = daemon_data_path(daemon, NULL);
    assert_private(data);
    assert_all_private(data);

    daemon_stop(daemon);
    g_autofree char *database = g_build_filename(data, "forecastd.db", NULL);
    assert_return_code(chmod(database, 0644) | chmod(data, 0777), 0);
    daemon_start(daemon);
    http_expect(daemon, 200, "POST", "/v1/datasets/d/points", "time,y\n2024-01-02,1\n");
    assert_all_private(data);
    daemon_await_log(daemon, "all users can put files in");
}

static void test_users_text_cannot_forge_a_line_of_the_journal(void **state)
{
    Daemon *daemon = *state;
    g_autofree char *log_path = daemon_write_file(daemon, "log", "");
    struct stat status;
    assert_return_code(stat(log_path, &status), 0);
    g_autofree char *stream = g_strdup_printf("%ju:%ju", (uintmax_t)status.st_dev, (uintmax_t)status.st_ino);
    daemon_set_variable(daemon, "JOURNAL_STREAM", stream);
    g_autofree char *data = g_build_filename(daemon->directory, "a\n<0>forged", NULL);
    daemon_set_flags(daemon, WORDS("--log-level", "debug", "--data-dir", data));
    daemon_start(daemon);

    int connection = http_connect(daemon);
    http_write(connection, "GET /\x1b[2J\xff\xe2\x80\xa8%s HTTP/1.0\r\n\r\n");
    g_free(http_read_to_end(connection));
    daemon_stop(daemon);
    g_autofree char *log = daemon_log(daemon);
    assert_contains(log, "a\\u000a<0>forged\n<6>listening on");
    assert_contains(log, "\n<7>GET /\\u001b[2J\ufffd\\u2028%s 404");
}

static void test_memory_starts_small_and_goes_back(void **state)
{
#if defined(__SANITIZE_ADDRESS__) || defined(__SANITIZE_THREAD__)
    skip(); /* the sanitizers bring their own allocators */
#endif
    Daemon *daemon = *state;
    const char *resident = "process_resident_memory_bytes";
    assert_between(http_metric(daemon, resident), 1e6, 30e6);

    g_autofree char *table = table_of(1000000);
    http_expect(daemon, 200, "POST", "/v1/datasets/d/points", table);
    http_expect(daemon, 200, "GET", "/v1/datasets/d/points?limit=1000000", NULL);
    http_expect(daemon, 200, "PUT", "/v1/models/m?wait=true",
                "{\"dataset\":\"d\",\"kind\":\"seasonal_naive\",\"horizon\":24}");
    await_true(http_metric(daemon, resident) < 40e6);
}

/* Runs systemd-analyze, which prints what is wrong. */
static void assert_analysis_passes(const char *const *command)
{
    g_autofree char *output = NULL;
    int status;
    assert_succeeds(g_spawn_sync(NULL, (char **)command, NULL, G_SPAWN_SEARCH_PATH, NULL, NULL, &output, NULL,
                                 &status, &error));
    if (status != 0)
        fail_msg("systemd-analyze %s failed:\n%s", command[1], output);
}

static char *copy_unit(const Daemon *daemon, const char *source, const char *name)
{
    g_autofree char *text = NULL;
    assert_succeeds(g_file_get_contents(source, &text, NULL, &error));
    g_autofree char *program = g_strconcat("ExecStart=", DAEMON_PROGRAM, NULL);
    g_autoptr(GRegex) installed = g_regex_new("ExecStart=\\S+", 0, 0, NULL);
    g_autofree char *built = g_regex_replace_literal(installed, text, -1, 0, program, 0, NULL);
    return daemon_write_file(daemon, name, built);
}

static void test_the_units_are_valid_and_hardened(void **state)
{
    g_autofree char *service = copy_unit(*state, BUILD_DIR "/systemd/forecastd.service", "forecastd.service");
    g_autofree char *worker =
        copy_unit(*state, BUILD_DIR "/systemd/forecastd-worker.service", "worker.service");
    g_autofree char *socket = copy_unit(*state, SOURCE_DIR "/systemd/forecastd.socket", "forecastd.socket");
    assert_analysis_passes(
        WORDS("systemd-analyze", "verify", "--man=no", "--recursive-errors=no", service, worker, socket));
    assert_analysis_passes(WORDS("systemd-analyze", "security", "--offline=true", "--threshold=15", service));
    assert_analysis_passes(WORDS("systemd-analyze", "security", "--offline=true", "--threshold=15", worker));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        UNSTARTED_DAEMON_TEST(test_systemd_is_told_of_every_state),
        UNSTARTED_DAEMON_TEST(test_a_passed_socket_keeps_clients_through_a_restart),
        DAEMON_TEST(test_a_stop_answers_waiting_requests_and_drops_idle_ones),
        DAEMON_TEST(test_a_second_daemon_leaves_the_first_alone),
        UNSTARTED_DAEMON_TEST(test_files_are_private_also_when_restored),
        UNSTARTED_DAEMON_TEST(test_users_text_cannot_forge_a_line_of_the_journal),
        DAEMON_TEST(test_memory_starts_small_and_goes_back),
        UNSTARTED_DAEMON_TEST(test_the_units_are_valid_and_hardened),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
