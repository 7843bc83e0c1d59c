/* HTTP as every route has it: routing, problems, queries, bodies, connections and metrics. */
#include <poll.h>
#include <signal.h>
#include <sys/socket.h>
#include <unistd.h>

#include "tests/support/http.h"

#define POINTS "/v1/datasets/d/points"
#define ONE_POINT "time,y\n2024-01-01T00:00:00Z,1\n"

/* A table of at least this many bytes. */
static char *table_of(size_t bytes)
{
    GString *table = g_string_new("time,y\n");
    for (size_t row = 0; table->len < bytes; row++)
        g_string_append_printf(table, "%zu,%zu\n", 1704067200 + row, row % 97);
    return g_string_free(table, false);
}

static char *exchange(const Daemon *daemon, const char *text)
{
    int connection = http_connect(daemon);
    http_write(connection, text);
    return http_read_to_end(connection);
}

static void test_unknown_paths_and_methods_are_problems(void **state)
{
    Daemon *daemon = *state;
    http_problem(daemon, 404, "GET", "/v1/nothing?x=1", NULL, "nothing at /v1/nothing;");
    http_problem(daemon, 404, "GET", "/v1/datasets//points", NULL, "nothing at");
    http_problem(daemon, 404, "GET", "/healthzz", NULL, "nothing at");

    g_autoptr(Reply) reply = http_send(daemon, "PATCH", "/v1/models/m", "{}");
    assert_problem(reply, 405, "not PATCH");
    g_autofree char *allow = reply_header_value(reply, "Allow");
    assert_string_equal(allow, "GET, HEAD, PUT, DELETE");

    g_autofree char *index = http_text(daemon, 200, "GET", "/", NULL);
    assert_contains(index, "POST   /v1/datasets/{dataset}/points\n");
}

static void test_names_and_ids_are_checked_before_decoding_can_change_them(void **state)
{
    Daemon *daemon = *state;
    http_expect(daemon, 200, "POST", POINTS, ONE_POINT);
    http_expect(daemon, 200, "GET", "/v1/datasets/%64", NULL);
    const char *const *bad = WORDS("d%00x", "d%2Fpoints", "a%20b", "%C3%A9", "d%zz");
    for (; *bad; bad++) {
        g_autofree char *path = g_strconcat("/v1/datasets/", *bad, NULL);
        http_problem(daemon, 400, "DELETE", path, NULL, "not a valid name");
    }
    http_expect(daemon, 200, "GET", "/v1/datasets/d", NULL);

    g_autofree char *name = g_strnfill(64, 'n');
    g_autofree char *longest = g_strconcat("/v1/datasets/", name, NULL);
    g_autofree char *too_long = g_strconcat(longest, "n", NULL);
    http_problem(daemon, 404, "GET", longest, NULL, name);
    http_problem(daemon, 400, "GET", too_long, NULL, "1 to 64");
    http_problem(daemon, 400, "GET", "/v1/jobs/0", NULL, "positive integer");
    http_problem(daemon, 400, "GET", "/v1/jobs/99999999999999999999", NULL, "positive integer");
}

static void test_a_wrong_query_is_named_and_changes_nothing(void **state)
{
    Daemon *daemon = *state;
    http_problem(daemon, 400, "POST", POINTS "?timzone=UTC", ONE_POINT, "\"timzone\"; this call takes");
    http_problem(daemon, 400, "GET", "/healthz?verbose", NULL, "takes none");
    http_problem(daemon, 404, "GET", "/v1/datasets/d", NULL, "d");

    http_expect(daemon, 200, "POST", POINTS "?&", ONE_POINT);
    http_problem(daemon, 400, "GET", POINTS "?limit=1&limit=2", NULL, "only once");
    http_problem(daemon, 400, "GET", POINTS "?limit=-1", NULL, "limit must be a whole number");
    http_problem(daemon, 400, "DELETE", POINTS "?field=y%00z", NULL, "without NUL");
    http_problem(daemon, 400, "GET", POINTS "?field=%ff", NULL, "UTF-8");
    http_problem(daemon, 400, "GET", POINTS "?%ff=1", NULL, "UTF-8");

    json_auto_t *from_then = http_json(daemon, 200, "GET", POINTS "?from=2024-01-01T02:00:00+02:00", NULL);
    assert_int_equal(json_array_size(from_then), 1);
}

static void test_a_url_takes_a_thousand_parameters_and_has_a_stated_limit(void **state)
{
    Daemon *daemon = *state;
    http_expect(daemon, 200, "POST", POINTS, "item,time,y\na b,2024-01-01,1\na b,2024-01-02,2\n");
    g_autoptr(GString) path = g_string_new(POINTS "?limit=1&item=a+b");
    for (int i = 0; i < 1200; i++)
        g_string_append_printf(path, "&item=%d", i);
    g_autoptr(Reply) reply = http_send(daemon, "GET", path->str, NULL);
    assert_contains(reply->body->str, "\"a b\"");
    assert_contains(reply->headers->str, "&item=1199&after=");

    for (int i = 0; i < 1200; i++)
        g_string_append_printf(path, "&item=%d", i);
    http_problem(daemon, 400, "GET", path->str, NULL, "longer than 12288 bytes");
}

static void test_json_bodies_must_be_one_unambiguous_object(void **state)
{
    Daemon *daemon = *state;
    const char *path = "/v1/datasets/d";
    http_problem(daemon, 400, "PUT", path, "{\"timezone\":\"UTC\",\n\"timezone\":\"Asia/Tokyo\"}",
                 "duplicate");
    http_problem(daemon, 400, "PUT", path, "{\n\n\"timezone\": }", "line 3");
    http_problem(daemon, 400, "PUT", path, "{\"\xff\": 1}", "not valid JSON");
    http_problem(daemon, 400, "PUT", path, "[]", "JSON object");
    g_autofree char *huge = g_strnfill((1 << 20) + 1, ' ');
    http_problem(daemon, 413, "PUT", path, huge, "bytes of JSON");

    http_expect(daemon, 200, "POST", POINTS, ONE_POINT);
    g_autofree char *summary =
        http_text(daemon, 200, "PUT", path, "\xef\xbb\xbf{\"timezone\":\"Asia/Tokyo\"}");
    assert_contains(summary, "Asia/Tokyo");
}

static void test_one_connection_carries_errors_heads_and_pooled_replies_in_order(void **state)
{
    g_autofree char *replies =
        exchange(*state, "GET /nothing HTTP/1.1\r\nHost: localhost\r\n\r\n"
                         "HEAD /healthz HTTP/1.1\r\nHost: localhost\r\n\r\n"
                         "GET /v1/datasets HTTP/1.1\r\nHost: localhost\r\n\r\n"
                         "GET /readyz HTTP/1.1\r\nHost: localhost\r\nConnection: close\r\n\r\n");
    assert_true(g_str_has_prefix(replies, "HTTP/1.1 404"));
    assert_int_equal(occurrences(replies, "HTTP/1.1 200"), 3);
    assert_int_equal(occurrences(replies, "Content-Length: 16\r\n"), 2);
    assert_int_equal(occurrences(replies, "{\"status\":\"ok\"}"), 1);
    assert_true(g_str_has_suffix(replies, "{\"status\":\"ok\"}\n"));
}

static void test_a_body_over_the_cap_gets_413_however_it_is_sent(void **state)
{
    Daemon *daemon = *state;
    daemon_set_flags(daemon, WORDS("--max-body", "100K"));
    daemon_start(daemon);
    g_autofree char *table = table_of(8 << 20);
    const char *const *ways[] = {WORDS("Expect: 100-continue"), WORDS("Expect:"),
                                 WORDS("Expect:", "Transfer-Encoding: chunked")};
    for (size_t i = 0; i < G_N_ELEMENTS(ways); i++) {
        g_autoptr(Reply) reply = http_call(daemon, (Call){"POST", POINTS, table, 0, ways[i]});
        assert_problem(reply, 413, "max-body");
    }
    g_autofree char *refusal = exchange(
        daemon, "POST " POINTS " HTTP/1.1\r\nHost: localhost\r\nContent-Length: 999999999999\r\n\r\n");
    assert_true(g_str_has_prefix(refusal, "HTTP/1.1 413"));
    http_expect(daemon, 404, "GET", "/v1/datasets/d", NULL);

    g_autofree char *fitting = table_of(99 << 10);
    for (size_t i = 0; i < G_N_ELEMENTS(ways); i++) {
        g_autoptr(Reply) reply = http_call(daemon, (Call){"POST", POINTS, fitting, 0, ways[i]});
        assert_int_equal(reply->status, 200);
    }
}

static long post_status(const Daemon *daemon, const char *table)
{
    g_autoptr(Reply) reply = http_send(daemon, "POST", POINTS, table);
    return reply->status;
}

/* It sends no body, which could crowd out one that the daemon is still reading. */
static bool refuses_to_take(const Daemon *daemon, size_t bytes)
{
    g_autofree char *head = g_strdup_printf(
        "POST " POINTS " HTTP/1.1\r\nHost: localhost\r\nExpect: 100-continue\r\nContent-Length: %zu\r\n\r\n",
        bytes);
    int connection = http_connect(daemon);
    http_write(connection, head);
    char status[sizeof "HTTP/1.1 503"] = "";
    assert_int_equal(recv(connection, status, sizeof status - 1, MSG_WAITALL), sizeof status - 1);
    close(connection);
    return g_str_equal(status, "HTTP/1.1 503");
}

static void test_uploads_share_a_cap_that_spares_small_ones(void **state)
{
    Daemon *daemon = *state;
    daemon_set_flags(daemon, WORDS("--max-uploads", "300K"));
    daemon_start(daemon);
    g_autofree char *table = table_of(200 << 10);
    int stalled = http_connect(daemon);
    http_write(stalled,
               "POST /v1/datasets/cut/points HTTP/1.1\r\nHost: localhost\r\nContent-Length: 290000\r\n\r\n");
    assert_int_equal(post_status(daemon, table), 200);

    http_write(stalled, table);
    await_true(refuses_to_take(daemon, strlen(table)));
    g_autoptr(Reply) refused = http_send(daemon, "POST", POINTS, table);
    assert_problem(refused, 503, "max-uploads");
    assert_contains(refused->headers->str, "Retry-After: 1\r\n");
    assert_int_equal(post_status(daemon, ONE_POINT), 200);

    close(stalled);
    await_true(post_status(daemon, table) == 200);
    http_expect(daemon, 404, "GET", "/v1/datasets/cut", NULL);
}

/* The daemon is paused, so that it finds the data and the hang-up together. */
static char *send_and_hang_up(const Daemon *daemon, const char *table, size_t declared)
{
    g_autofree char *text = g_strdup_printf(
        "POST " POINTS " HTTP/1.1\r\nHost: localhost\r\nContent-Length: %zu\r\n\r\n%s", declared, table);
    assert_int_equal(kill(daemon->pid, SIGSTOP), 0);
    int connection = http_connect(daemon);
    http_write(connection, text);
    shutdown(connection, SHUT_WR);
    assert_int_equal(kill(daemon->pid, SIGCONT), 0);
    assert_int_equal(poll(&(struct pollfd){connection, POLLIN, 0}, 1, 20000), 1);
    return http_read_to_end(connection);
}

static void test_an_abandoned_upload_is_dropped_at_once(void **state)
{
    g_autofree char *table = table_of(70 << 10);
    g_autofree char *cut = send_and_hang_up(*state, table, strlen(table) + 1);
    assert_string_equal(cut, "");
    assert_near(http_metric(*state, "forecastd_points"), 0, 0);
    g_autofree char *whole = send_and_hang_up(*state, table, strlen(table));
    assert_contains(whole, " 200 ");
}

static void test_clients_that_leave_early_do_no_harm(void **state)
{
    Daemon *daemon = *state;
    /* libmicrohttpd misses an end of stream that arrives with half a request, until that times out. */
    daemon_set_flags(daemon, WORDS("--idle-timeout", "1"));
    daemon_start(daemon);
    const char *const *openings =
        WORDS("GET /v1/datasets HTTP/1.1\r\nHost: localhost\r\n\r\n", "GET /v1/datasets HTTP/1.1\r\nHo",
              "GET /v1/data", "nonsense\r\n\r\n", "GET  HTTP/1.1\r\n\r\n",
              "GET /v1/models/m/forecast HTTP/1.0\r\n\r\n");
    for (; *openings; openings++) {
        int connection = http_connect(daemon);
        http_write(connection, *openings);
        close(connection);
    }
    await_true(http_metric(daemon, "forecastd_http_connections") == 1);
}

static void test_metrics_count_by_route_and_quote_no_request(void **state)
{
    Daemon *daemon = *state;
    http_expect(daemon, 200, "POST", POINTS, ONE_POINT);
    http_expect(daemon, 200, "POST", POINTS, ONE_POINT);
    http_expect(daemon, 404, "BREW", "/teapot", NULL);
#define LABELS "{method=\"POST\",route=\"/v1/datasets/{dataset}/points\""
    assert_near(http_metric(daemon, "forecastd_http_requests_total" LABELS ",code=\"200\"}"), 2, 0);
    assert_near(http_metric(daemon, "forecastd_http_request_duration_seconds_bucket" LABELS ",le=\"100\"}"),
                2, 0);
    assert_near(
        http_metric(daemon, "forecastd_http_requests_total{method=\"other\",route=\"other\",code=\"404\"}"),
        1, 0);
    assert_near(http_metric(daemon, "forecastd_datasets"), 1, 0);

    g_autofree char *text = http_text(daemon, 200, "GET", "/metrics", NULL);
    assert_null(strstr(text, "teapot"));
    g_auto(GStrv) lines = g_strsplit(g_strchomp(text), "\n", -1);
    for (char **line = lines; *line; line++)
        if (!g_regex_match_simple("^(# (HELP|TYPE) \\w+ .+|\\w+({(\\w+=\"[^\"]*\",?)+})? [0-9.e+-]+)$", *line,
                                  0, 0))
            fail_msg("not a line of metrics: %s", *line);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        DAEMON_TEST(test_unknown_paths_and_methods_are_problems),
        DAEMON_TEST(test_names_and_ids_are_checked_before_decoding_can_change_them),
        DAEMON_TEST(test_a_wrong_query_is_named_and_changes_nothing),
        DAEMON_TEST(test_a_url_takes_a_thousand_parameters_and_has_a_stated_limit),
        DAEMON_TEST(test_json_bodies_must_be_one_unambiguous_object),
        DAEMON_TEST(test_one_connection_carries_errors_heads_and_pooled_replies_in_order),
        UNSTARTED_DAEMON_TEST(test_a_body_over_the_cap_gets_413_however_it_is_sent),
        UNSTARTED_DAEMON_TEST(test_uploads_share_a_cap_that_spares_small_ones),
        DAEMON_TEST(test_an_abandoned_upload_is_dropped_at_once),
        UNSTARTED_DAEMON_TEST(test_clients_that_leave_early_do_no_harm),
        DAEMON_TEST(test_metrics_count_by_route_and_quote_no_request),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
