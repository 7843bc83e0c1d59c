/* Crowds, slow clients, and a stop in the midst of them. */
#include <arpa/inet.h>
#include <poll.h>
#include <signal.h>
#include <sqlite3.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>
#include <uv.h>

#include "tests/support/http.h"

#define HEAD " HTTP/1.1\r\nHost: localhost\r\nConnection: close\r\n"
#define ONE_POINT "time,y\n2024-01-01,1\n"
#define LARGE_REPLY "/v1/datasets/d/points?format=csv&limit=50000"
#define LAST_ROW ",49999\n"
#define FORECAST "/v1/models/m/forecast"
#define WRITE_THREADS 16
#define QUEUED_WRITES "forecastd_http_requests_queued{lane=\"write\"}"
#define PARKED "forecastd_http_requests_parked"
#define CONNECTIONS "forecastd_http_connections"

static void store_points(const Daemon *daemon, int count)
{
    g_autoptr(GString) table = g_string_new("time,y\n");
    for (int row = 0; row < count; row++)
        g_string_append_printf(table, "%d,%d\n", 1704067200 + row, row);
    http_expect(daemon, 200, "POST", "/v1/datasets/d/points", table->str);
}

static void cache_forecast(const Daemon *daemon)
{
    store_points(daemon, 50);
    http_expect(daemon, 200, "PUT", "/v1/models/m?wait=true",
                "{\"dataset\":\"d\",\"kind\":\"seasonal_naive\",\"horizon\":2}");
    http_expect(daemon, 200, "GET", FORECAST, NULL);
}

/* With a small buffer, so that the daemon sends no more than is read. */
static int connect_and_write(const Daemon *daemon, const char *text)
{
    struct sockaddr_in address = {AF_INET, htons(daemon->port), {htonl(INADDR_LOOPBACK)}, {0}};
    int connection = socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0);
    assert_return_code(setsockopt(connection, SOL_SOCKET, SO_RCVBUF, &(int){4096}, sizeof(int)), 0);
    assert_return_code(connect(connection, (struct sockaddr *)&address, sizeof address), 0);
    http_write(connection, text);
    return connection;
}

static bool reports(int connection, short events)
{
    return poll(&(struct pollfd){connection, events, 0}, 1, 0) > 0;
}

static int begin_download(const Daemon *daemon)
{
    int connection = connect_and_write(daemon, "GET " LARGE_REPLY HEAD "\r\n");
    await_true(reports(connection, POLLIN));
    return connection;
}

static void finish_download(int connection)
{
    setsockopt(connection, SOL_SOCKET, SO_RCVBUF, &(int){1 << 20}, sizeof(int));
    g_autofree char *rest = http_read_to_end(connection);
    assert_true(g_str_has_suffix(rest, LAST_ROW));
}

static int status_of(int connection)
{
    g_autofree char *reply = http_read_to_end(connection);
    assert_true(g_str_has_prefix(reply, "HTTP/1.1 "));
    int status = (int)g_ascii_strtoll(reply + strlen("HTTP/1.1 "), NULL, 10);
    if (status == 503)
        assert_contains(reply, "Retry-After: 1\r\n");
    return status;
}

/* Writes wait until this connection is closed, for at most 5 s. */
static sqlite3 *block_writes(const Daemon *daemon)
{
    g_autofree char *path = daemon_data_path(daemon, "forecastd.db");
    sqlite3 *database;
    assert_int_equal(sqlite3_open(path, &database), SQLITE_OK);
    await_true(sqlite3_exec(database, "BEGIN IMMEDIATE", NULL, NULL, NULL) == SQLITE_OK);
    return database;
}

static void connect_all(const Daemon *daemon, int *connections, size_t count, size_t others)
{
    for (size_t i = 0; i < count; i++)
        connections[i] = http_connect(daemon);
    await_true(http_metric(daemon, CONNECTIONS) == count + others + 1);
}

/* On SIGCONT it finds together all that has been sent meanwhile. */
static void pause_daemon(const Daemon *daemon)
{
    kill(daemon->pid, SIGSTOP);
    assert_int_equal(waitpid(daemon->pid, NULL, WUNTRACED), daemon->pid);
}

/* Each to a dataset of its own. */
static void send_writes(const int *writers, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        g_autofree char *text =
            g_strdup_printf("POST /v1/datasets/w%d/points" HEAD "Content-Length: %zu\r\n\r\n%s", writers[i],
                            strlen(ONE_POINT), ONE_POINT);
        http_write(writers[i], text);
    }
}

static void test_a_full_lane_refuses_and_stores_the_writes_of_those_who_left(void **state)
{
    enum { QUEUE = 36, WRITERS = WRITE_THREADS + QUEUE };
    Daemon *daemon = *state;
    daemon_set_flags(daemon, WORDS("--max-connections", "72"));
    daemon_start(daemon);
    cache_forecast(daemon);
    int writers[WRITERS];
    connect_all(daemon, writers, WRITERS, 0);
    sqlite3 *block = block_writes(daemon);
    send_writes(writers, WRITERS);
    await_true(http_metric(daemon, QUEUED_WRITES) == QUEUE);

    http_problem(daemon, 503, "POST", "/v1/datasets/refused/points", ONE_POINT, "36 requests are queued");
    http_expect(daemon, 200, "GET", FORECAST, NULL);
    http_expect(daemon, 200, "GET", "/v1/datasets/d/points", NULL);
    for (int i = 0; i < WRITERS; i += 2) {
        setsockopt(writers[i], SOL_SOCKET, SO_LINGER, &(struct linger){1, 0}, sizeof(struct linger));
        close(writers[i]);
        shutdown(writers[i + 1], SHUT_WR);
    }
    sqlite3_close(block);
    for (int i = 1; i < WRITERS; i += 2)
        assert_int_equal(status_of(writers[i]), 200);
    await_true(http_metric(daemon, "forecastd_datasets") == 1 + WRITERS);
}

static void test_a_refused_forecast_is_answered_for_all_who_share_it(void **state)
{
    enum { REFUSED = 4, SHARED = 2 };
    Daemon *daemon = *state;
    size_t threads = CLAMP(uv_available_parallelism(), 4, 32), most = 4 * threads + 32;
    size_t kinds = threads + most / 2 + REFUSED, count = SHARED + kinds + SHARED, refused = 0;
    g_autofree char *setting = g_strdup_printf("%zu", most);
    daemon_set_flags(daemon, WORDS("--max-connections", setting));
    daemon_start(daemon);
    cache_forecast(daemon);
    g_autofree int *callers = g_new(int, count);
    connect_all(daemon, callers, count, 0);
    pause_daemon(daemon);
    /* The forecasts at both ends are shared, since the daemon may take them in either order. */
    for (size_t i = 0; i < count; i++) {
        g_autofree char *text = g_strdup_printf("GET " FORECAST "?samples=%zu" HEAD "\r\n",
                                                CLAMP(i + 1, SHARED + 1, SHARED + kinds));
        http_write(callers[i], text);
    }
    kill(daemon->pid, SIGCONT);
    for (size_t i = 0; i < count; i++)
        refused += status_of(callers[i]) == 503;
    assert_between(refused, REFUSED, REFUSED + 2 * SHARED);
    for (size_t samples = SHARED + 1; samples <= SHARED + kinds; samples++) {
        g_autofree char *path = g_strdup_printf(FORECAST "?samples=%zu", samples);
        http_expect(daemon, 200, "GET", path, NULL);
    }
}

static void test_those_who_wait_for_jobs_leave_room_for_others(void **state)
{
    enum { WAITERS = 6 };
    Daemon *daemon = *state;
    daemon_set_flags(daemon, WORDS("--max-connections", "12", "--threads", "1"));
    daemon_start(daemon);
    store_points(daemon, 50000);
    http_expect(daemon, 202, "PUT", "/v1/models/m",
                "{\"dataset\":\"d\",\"kind\":\"tsmixer\",\"horizon\":200,\"lookback\":1000}");
    int waiters[WAITERS];
    for (size_t i = 0; i < WAITERS; i++) {
        waiters[i] = connect_and_write(daemon, "GET /v1/jobs/1?wait=true" HEAD "\r\n");
        await_true(http_metric(daemon, PARKED) == i + 1);
    }
    http_problem(daemon, 503, "POST", "/v1/models/m/backtest?wait=true", NULL, "max-connections");
    http_expect(daemon, 404, "GET", "/v1/jobs/2?wait=false", NULL);
    http_expect(daemon, 200, "POST", "/v1/datasets/new/points", ONE_POINT);

    /* Those who leave give up their places. */
    for (size_t i = 0; i < WAITERS; i++)
        close(waiters[i]);
    await_true(http_get_status(daemon, "/v1/jobs/2?wait=true") == 404);
    assert_near(http_metric(daemon, PARKED), WAITERS, 0);
    http_expect(daemon, 204, "DELETE", "/v1/models/m", NULL);
    await_true(http_metric(daemon, PARKED) == 0);
}

static void test_unread_replies_share_a_cap(void **state)
{
    Daemon *daemon = *state;
    daemon_set_flags(daemon, WORDS("--max-replies", "2M"));
    daemon_start(daemon);
    store_points(daemon, 50000);
    int stalled = begin_download(daemon);
    http_problem(daemon, 503, "GET", LARGE_REPLY, NULL, "max-replies");
    http_expect(daemon, 200, "GET", "/v1/datasets/d/points?limit=10", NULL);
    finish_download(stalled);
    http_expect(daemon, 200, "GET", LARGE_REPLY, NULL);
}

/* Drips until the daemon has cut off all who do. True if a slow sender and a slow reader have outlived them.
 */
static bool slow_links_outlive_drips(const Daemon *daemon)
{
    static const char row[] = "2024-01-01,1\n";
    int sender = connect_and_write(daemon, "POST /v1/datasets/slow/points" HEAD
                                           "Transfer-Encoding: chunked\r\n\r\n7\r\ntime,y\n\r\n");
    int reader = begin_download(daemon), idle_reader = begin_download(daemon);
    int drips[] = {
        connect_and_write(daemon, "GET /"),
        connect_and_write(daemon, "GET /" HEAD "Name: "),
        connect_and_write(daemon, "POST /v1/datasets/drip/points" HEAD "Content-Length: 9999999\r\n\r\n"),
    };
    int refused = connect_and_write(daemon, "POST /nowhere" HEAD "Content-Length: 9999999\r\n\r\n");
    int mute = connect_and_write(daemon, "");

    char bytes[2048] = "";
    g_autofree char *chunk = g_strdup_printf("%zx\r\n%2048s%s\r\n", sizeof bytes + strlen(row), "", row);
    size_t rounds = 0;
    for (bool all_cut = false; !all_cut; g_usleep(10000)) {
        assert_true(++rounds < 500);
        send(sender, chunk, strlen(chunk), MSG_NOSIGNAL);
        recv(reader, bytes, sizeof bytes, 0);
        send(refused, bytes, sizeof bytes, MSG_NOSIGNAL);
        recv(idle_reader, bytes, 1, MSG_DONTWAIT);
        all_cut = reports(refused, POLLRDHUP) && reports(mute, POLLRDHUP) && reports(idle_reader, POLLRDHUP);
        for (size_t i = 0; i < G_N_ELEMENTS(drips); i++) {
            send(drips[i], "x", 1, MSG_NOSIGNAL);
            all_cut &= reports(drips[i], POLLRDHUP);
        }
    }
    send(sender, "0\r\n\r\n", strlen("0\r\n\r\n"), MSG_NOSIGNAL);
    bool outlived = !reports(reader, POLLRDHUP) && recv(sender, bytes, sizeof bytes, 0) > 0 &&
                    g_str_has_prefix(bytes, "HTTP/1.1 200");
    int all[] = {drips[0], drips[1], drips[2], refused, mute, idle_reader, reader, sender};
    for (size_t i = 0; i < G_N_ELEMENTS(all); i++)
        close(all[i]);
    return outlived;
}

static void test_drips_are_cut_off_and_slow_links_are_not(void **state)
{
    Daemon *daemon = *state;
    store_points(daemon, 50000);
    daemon_set_flags(daemon, WORDS("--idle-timeout", "1", "--min-rate", "50K"));
    daemon_restart(daemon);
    /* A busy machine can stall the test until it is a drip itself, so it may try again. */
    await_true(slow_links_outlive_drips(daemon));
    await_true(http_get_status(daemon, "/v1/datasets/drip") == 404);
}

static void test_a_stop_finishes_what_has_arrived_and_closes_the_rest(void **state)
{
    enum { WRITERS = WRITE_THREADS + 4 };
    Daemon *daemon = *state;
    int sender =
        connect_and_write(daemon, "POST /v1/datasets/cut/points" HEAD "Content-Length: 99\r\n\r\n" ONE_POINT);
    int writers[WRITERS];
    connect_all(daemon, writers, WRITERS, 1);
    store_points(daemon, 50000);
    int reader = begin_download(daemon);
    sqlite3 *block = block_writes(daemon);
    send_writes(writers, WRITERS);
    await_true(http_metric(daemon, QUEUED_WRITES) == WRITERS - WRITE_THREADS);

    kill(daemon->pid, SIGTERM);
    await_true(http_get_status(daemon, "/healthz") != 200);
    sqlite3_close(block);
    for (int i = 0; i < WRITERS; i++)
        assert_int_equal(status_of(writers[i]), 200);
    finish_download(reader);
    g_autofree char *nothing = http_read_to_end(sender);
    assert_string_equal(nothing, "");
    daemon_await_exit(daemon);
    daemon_start(daemon);
    assert_near(http_metric(daemon, "forecastd_datasets"), 1 + WRITERS, 0);
}

/* The last, since a hard limit cannot be raised again. */
static void test_idle_clients_give_way_when_descriptors_run_out(void **state)
{
    enum { FILES = 200 };
    Daemon *daemon = *state;
    assert_return_code(setrlimit(RLIMIT_NOFILE, &(struct rlimit){FILES / 4, FILES}), 0);
    daemon_start(daemon);
    assert_return_code(setrlimit(RLIMIT_NOFILE, &(struct rlimit){FILES, FILES}), 0);
    daemon_await_log(daemon, "max-connections is lowered to 100");
    cache_forecast(daemon);

    int idle[FILES / 2];
    for (size_t i = 0; i < G_N_ELEMENTS(idle); i++)
        idle[i] = connect_and_write(daemon, "GET /");
    http_expect(daemon, 200, "GET", "/healthz", NULL);
    http_expect(daemon, 200, "GET", FORECAST, NULL);
    await_true(http_get_status(daemon, "/v1/datasets/d/points") == 200);
    size_t closed = 0;
    for (size_t i = 0; i < G_N_ELEMENTS(idle); i++) {
        closed += reports(idle[i], POLLRDHUP);
        close(idle[i]);
    }
    assert_between(closed, 1, 10);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        UNSTARTED_DAEMON_TEST(test_a_full_lane_refuses_and_stores_the_writes_of_those_who_left),
        UNSTARTED_DAEMON_TEST(test_a_refused_forecast_is_answered_for_all_who_share_it),
        UNSTARTED_DAEMON_TEST(test_those_who_wait_for_jobs_leave_room_for_others),
        UNSTARTED_DAEMON_TEST(test_unread_replies_share_a_cap),
        DAEMON_TEST(test_drips_are_cut_off_and_slow_links_are_not),
        DAEMON_TEST(test_a_stop_finishes_what_has_arrived_and_closes_the_rest),
        UNSTARTED_DAEMON_TEST(test_idle_clients_give_way_when_descriptors_run_out),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
