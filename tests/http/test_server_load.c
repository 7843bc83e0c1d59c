/* Crowds, slow clients, and a stop in the midst of them. */
#include <arpa/inet.h>
#include <poll.h>
#include <signal.h>
#include <sqlite3.h>
#include <sys/resource.h>
#include <unistd.h>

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

static long get_status(const Daemon *daemon, const char *path)
{
    g_autoptr(Reply) reply = http_send(daemon, "GET", path, NULL);
    return reply->status;
}

/* Writes wait until this connection is closed. */
static sqlite3 *block_writes(const Daemon *daemon)
{
    g_autofree char *path = g_build_filename(daemon->directory, "data", "forecastd.db", NULL);
    sqlite3 *database;
    assert_int_equal(sqlite3_open(path, &database), SQLITE_OK);
    await_true(sqlite3_exec(database, "BEGIN IMMEDIATE", NULL, NULL, NULL) == SQLITE_OK);
    return database;
}

static int begin_write(const Daemon *daemon, int dataset)
{
    g_autofree char *text =
        g_strdup_printf("POST /v1/datasets/w%d/points" HEAD "Content-Length: %zu\r\n\r\n%s", dataset,
                        strlen(ONE_POINT), ONE_POINT);
    return connect_and_write(daemon, text);
}

static void fill_write_lane(const Daemon *daemon, int *writers, int queued)
{
    for (int i = 0; i < WRITE_THREADS + queued; i++) {
        if (i == WRITE_THREADS)
            await_true(http_metric(daemon, "forecastd_http_requests_running{lane=\"write\"}") == i);
        writers[i] = begin_write(daemon, i);
    }
    await_true(http_metric(daemon, QUEUED_WRITES) == queued);
}

static void test_a_full_lane_refuses_and_skips_those_who_left(void **state)
{
    enum { QUEUE = 12, WRITERS = WRITE_THREADS + QUEUE };
    Daemon *daemon = *state;
    daemon_set_flags(daemon, WORDS("--max-connections", "48"));
    daemon_start(daemon);
    cache_forecast(daemon);
    sqlite3 *block = block_writes(daemon);
    int writers[WRITERS];
    fill_write_lane(daemon, writers, QUEUE);

    http_problem(daemon, 503, "POST", "/v1/datasets/refused/points", ONE_POINT, "12 requests are queued");
    http_expect(daemon, 200, "GET", "/readyz", NULL);
    http_expect(daemon, 200, "GET", FORECAST, NULL);
    http_expect(daemon, 200, "GET", "/v1/datasets/d/points", NULL);
    setsockopt(writers[WRITERS - 1], SOL_SOCKET, SO_LINGER, &(struct linger){1, 0}, sizeof(struct linger));
    close(writers[WRITERS - 1]);
    sqlite3_close(block);
    for (int i = 0; i < WRITERS - 1; i++)
        assert_int_equal(status_of(writers[i]), 200);
    await_true(http_metric(daemon, CONNECTIONS) == 1);
    assert_near(http_metric(daemon, "forecastd_datasets"), 1 + WRITERS - 1, 0);
}

static void test_a_refused_forecast_is_answered_for_all_who_share_it(void **state)
{
    enum { CALLERS = 12 };
    Daemon *daemon = *state;
    daemon_set_flags(daemon, WORDS("--max-connections", "16"));
    daemon_start(daemon);
    cache_forecast(daemon);
    int callers[CALLERS + 2], refused = 0;
    for (size_t i = 0; i < G_N_ELEMENTS(callers); i++)
        callers[i] = connect_and_write(daemon, "");
    await_true(http_metric(daemon, CONNECTIONS) == G_N_ELEMENTS(callers) + 1);
    /* The daemon is paused, so that it finds them all together. */
    kill(daemon->pid, SIGSTOP);
    for (size_t i = 0; i < G_N_ELEMENTS(callers); i++) {
        g_autofree char *text = g_strdup_printf("GET " FORECAST "?samples=%zu" HEAD "\r\n", 1 + i % 10);
        http_write(callers[i], text);
    }
    kill(daemon->pid, SIGCONT);
    for (size_t i = 0; i < G_N_ELEMENTS(callers); i++)
        refused += status_of(callers[i]) == 503;
    assert_between(refused, 2, CALLERS - 4);
    for (int samples = 1; samples <= 10; samples++) {
        g_autofree char *path = g_strdup_printf(FORECAST "?samples=%d", samples);
        http_expect(daemon, 200, "GET", path, NULL);
    }
}

static void test_waiters_who_left_give_up_their_places(void **state)
{
    Daemon *daemon = *state;
    daemon_set_flags(daemon, WORDS("--max-connections", "8", "--threads", "1"));
    daemon_start(daemon);
    store_points(daemon, 50000);
    http_expect(daemon, 202, "PUT", "/v1/models/m",
                "{\"dataset\":\"d\",\"kind\":\"tsmixer\",\"horizon\":200,\"lookback\":1000}");
    int waiters[6];
    for (size_t i = 0; i < G_N_ELEMENTS(waiters); i++) {
        waiters[i] = connect_and_write(daemon, "GET /v1/jobs/1?wait=true" HEAD "\r\n");
        await_true(http_metric(daemon, PARKED) == i + 1);
    }
    http_problem(daemon, 503, "GET", "/v1/datasets", NULL, "max-connections");
    for (size_t i = 0; i < G_N_ELEMENTS(waiters); i++)
        close(waiters[i]);
    await_true(get_status(daemon, "/v1/datasets") == 200);
    assert_near(http_metric(daemon, PARKED), 6, 0);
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

static void test_drips_are_cut_off_and_slow_links_are_not(void **state)
{
    static const char row[] = "2024-01-01,1\n";
    Daemon *daemon = *state;
    daemon_set_flags(daemon, WORDS("--idle-timeout", "2", "--min-rate", "50K"));
    daemon_start(daemon);
    store_points(daemon, 50000);
    int idle_reader = begin_download(daemon), reader = begin_download(daemon);
    int sender = connect_and_write(daemon, "POST /v1/datasets/slow/points" HEAD
                                           "Transfer-Encoding: chunked\r\n\r\n7\r\ntime,y\n\r\n");
    int drips[] = {
        connect_and_write(daemon, "GET /"),
        connect_and_write(daemon, "GET /" HEAD "Name: "),
        connect_and_write(daemon, "POST /v1/datasets/drip/points" HEAD "Content-Length: 9999999\r\n\r\n"),
    };
    int refused = connect_and_write(daemon, "POST /nowhere" HEAD "Content-Length: 9999999\r\n\r\n");
    int mute = connect_and_write(daemon, "");

    char bytes[2048] = "";
    size_t chunks = 0;
    for (bool all_cut = false; !all_cut; g_usleep(10000)) {
        g_autofree char *chunk = g_strdup_printf("%zx\r\n%2048s%s\r\n", sizeof bytes + strlen(row), "", row);
        http_write(sender, chunk);
        assert_true(read(reader, bytes, sizeof bytes) > 0 && ++chunks < 500);
        send(refused, bytes, sizeof bytes, MSG_NOSIGNAL);
        recv(idle_reader, bytes, 1, MSG_DONTWAIT);
        all_cut = reports(refused, POLLRDHUP) && reports(mute, POLLRDHUP) && reports(idle_reader, POLLRDHUP);
        for (size_t i = 0; i < G_N_ELEMENTS(drips); i++) {
            send(drips[i], "x", 1, MSG_NOSIGNAL);
            all_cut &= reports(drips[i], POLLRDHUP);
        }
    }
    http_write(sender, "0\r\n\r\n");
    assert_int_equal(status_of(sender), 200);
    finish_download(reader);
    http_expect(daemon, 404, "GET", "/v1/datasets/drip", NULL);
    int cut[] = {drips[0], drips[1], drips[2], refused, mute, idle_reader};
    for (size_t i = 0; i < G_N_ELEMENTS(cut); i++)
        close(cut[i]);
}

static void test_a_stop_answers_or_closes_and_keeps_what_it_acknowledged(void **state)
{
    enum { QUEUE = 4, WRITERS = WRITE_THREADS + QUEUE };
    Daemon *daemon = *state;
    store_points(daemon, 50000);
    int reader = begin_download(daemon), writers[WRITERS];
    int sender =
        connect_and_write(daemon, "POST /v1/datasets/cut/points" HEAD "Content-Length: 99\r\n\r\n" ONE_POINT);
    sqlite3 *block = block_writes(daemon);
    fill_write_lane(daemon, writers, QUEUE);

    kill(daemon->pid, SIGTERM);
    for (int i = WRITE_THREADS; i < WRITERS; i++)
        assert_int_equal(status_of(writers[i]), 503);
    sqlite3_close(block);
    for (int i = 0; i < WRITE_THREADS; i++)
        assert_int_equal(status_of(writers[i]), 200);
    finish_download(reader);
    g_autofree char *nothing = http_read_to_end(sender);
    assert_string_equal(nothing, "");
    daemon_await_exit(daemon);
    daemon_start(daemon);
    assert_near(http_metric(daemon, "forecastd_datasets"), 1 + WRITE_THREADS, 0);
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
    await_true(get_status(daemon, "/v1/datasets/d/points") == 200);
    http_expect(daemon, 200, "POST", "/v1/datasets/new/points", ONE_POINT);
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
        UNSTARTED_DAEMON_TEST(test_a_full_lane_refuses_and_skips_those_who_left),
        UNSTARTED_DAEMON_TEST(test_a_refused_forecast_is_answered_for_all_who_share_it),
        UNSTARTED_DAEMON_TEST(test_waiters_who_left_give_up_their_places),
        UNSTARTED_DAEMON_TEST(test_unread_replies_share_a_cap),
        UNSTARTED_DAEMON_TEST(test_drips_are_cut_off_and_slow_links_are_not),
        DAEMON_TEST(test_a_stop_answers_or_closes_and_keeps_what_it_acknowledged),
        UNSTARTED_DAEMON_TEST(test_idle_clients_give_way_when_descriptors_run_out),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
