/* Who is let in: whoever has a token with the right, and without any, anything on this machine but a foreign
 * web page. */
#include <arpa/inet.h>
#include <signal.h>
#include <sys/stat.h>
#include <unistd.h>

#include "api/routes.h"
#include "tests/support/http.h"

#define TOKEN "0123456789abcdef-first"
#define OTHER_TOKEN "0123456789abcdef-second"
#define WORKER_TOKEN "a-token-for-the-workers"
#define READ_TOKEN "0123456789abcdef-reader"
#define AS(token) WORDS("Authorization: Bearer " token)
#define POINTS "/v1/datasets/d/points"
#define ONE_POINT "time,y\n2024-01-01T00:00:00Z,1\n"

static long status_of(const Daemon *daemon, Call call)
{
    g_autoptr(Reply) reply = http_call(daemon, call);
    assert_null(strstr(reply->body->str, "0123456789abcdef"));
    return reply->status;
}

static long status_with(const Daemon *daemon, const char *const *headers)
{
    return status_of(daemon, (Call){"GET", "/v1/datasets", .headers = headers});
}

static void assert_no_token_logged(const Daemon *daemon)
{
    g_autofree char *log = daemon_log(daemon);
    assert_null(strstr(log, "0123456789abcdef"));
}

static void reload(const Daemon *daemon, const char *words)
{
    g_autofree char *log = g_build_filename(daemon->directory, "log", NULL);
    assert_return_code(truncate(log, 0), 0);
    kill(daemon->pid, SIGHUP);
    daemon_await_log(daemon, words);
}

/* Stated apart from the table, so that a route with the wrong right fails here. */
static Right right_expected(const char *method, const char *path)
{
    if (g_strv_contains(WORDS("/", "/healthz", "/readyz", "/openapi.yaml", "/ping", "/ui/1"), path))
        return RIGHT_OPEN;
    if (g_regex_match_simple("^/v1/(parts|leases|batches)/", path, 0, 0) ||
        (g_str_equal(path, "/v1/workers") && g_str_equal(method, "POST")))
        return RIGHT_WORK;
    if (g_str_equal(method, "GET"))
        return g_str_equal(path, "/v1/backup") ? RIGHT_WRITE : RIGHT_READ;
    bool computes =
        g_strv_contains(WORDS("/v1/forecast", "/v1/models/1/forecast", "/v1/models/1/impute"), path);
    return computes && g_str_equal(method, "POST") ? RIGHT_READ : RIGHT_WRITE;
}

static void assert_admitted(const Reply *reply)
{
    assert_between(reply->status, 200, 499);
    assert_true(reply->status != 401 && reply->status != 403);
}

static void assert_admitted_with(const Reply *reply, Rights held, Right needed)
{
    if (needed & (held | RIGHT_OPEN))
        assert_admitted(reply);
    else
        assert_problem(reply, 403,
                       needed == RIGHT_WORK    ? "needs a worker token"
                       : needed == RIGHT_WRITE ? "needs a write token"
                                               : "needs a read token");
}

static void test_every_route_asks_for_its_right(void **state)
{
    Daemon *daemon = *state;
    daemon_set_variable(daemon, "FORECASTD_TOKEN", TOKEN);
    daemon_set_variable(daemon, "FORECASTD_READ_TOKEN", READ_TOKEN);
    daemon_set_variable(daemon, "FORECASTD_WORKER_TOKEN", WORKER_TOKEN);
    daemon_start(daemon);
    g_autoptr(GRegex) placeholder = g_regex_new("{\\w+}", 0, 0, NULL);
    for (const Route *route = routes; route < routes + route_count; route++) {
        g_autofree char *path = g_regex_replace_literal(placeholder, route->path, -1, 0, "1", 0, NULL);
        Right needed = right_expected(route->method, path);
        g_autoptr(Reply) stranger = http_send(daemon, route->method, path, NULL);
        g_autoptr(Reply) reader = http_call(daemon, (Call){route->method, path, .headers = AS(READ_TOKEN)});
        g_autoptr(Reply) writer = http_call(daemon, (Call){route->method, path, .headers = AS(TOKEN)});
        g_autoptr(Reply) worker = http_call(daemon, (Call){route->method, path, .headers = AS(WORKER_TOKEN)});
        if (needed == RIGHT_OPEN) {
            assert_admitted(stranger);
        } else {
            assert_problem(stranger, 401, "Authorization: Bearer");
            assert_contains(stranger->headers->str, "WWW-Authenticate: Bearer");
        }
        assert_admitted_with(reader, RIGHT_READ, needed);
        assert_admitted_with(writer, RIGHT_READ | RIGHT_WRITE, needed);
        assert_admitted_with(worker, RIGHT_WORK, needed);
    }
    assert_int_equal(status_of(daemon, (Call){"HEAD", "/v1/backup", .headers = AS(READ_TOKEN)}), 403);
    assert_int_equal(status_of(daemon, (Call){"GET", "/v2", .headers = AS(READ_TOKEN)}), 404);
    http_expect(daemon, 401, "GET", "/v2", NULL);
}

static void test_a_cached_forecast_passes_every_check(void **state)
{
    Daemon *daemon = *state;
    g_autofree char *config = daemon_write_file(daemon, "config", "");
    daemon_set_flags(daemon, WORDS("--config", config));
    daemon_start(daemon);
    http_expect(daemon, 200, "POST", "/v1/datasets/d/points",
                "step,y\n1,1\n2,3\n3,2\n4,4\n5,3\n6,5\n7,4\n8,6\n");
    http_expect(daemon, 200, "PUT", "/v1/models/m?wait=true",
                "{\"dataset\":\"d\",\"kind\":\"seasonal_naive\",\"horizon\":1}");
    const char *path = "/v1/models/m/forecast";
    http_expect(daemon, 200, "GET", path, NULL);
    assert_int_equal(status_of(daemon, (Call){"GET", path, .headers = WORDS("If-None-Match: *")}), 304);
    assert_int_equal(status_of(daemon, (Call){"GET", path, .headers = WORDS("Host: rebound.example")}), 403);
    assert_int_equal(status_of(daemon, (Call){"GET", path, .headers = WORDS("Origin: null")}), 403);

    g_free(daemon_write_file(daemon, "config", "[forecastd]\nread-token = " READ_TOKEN "\n"));
    reload(daemon, "reloaded");
    daemon_await_log(daemon, "nobody can write");
    assert_int_equal(status_of(daemon, (Call){"GET", path, .headers = AS(READ_TOKEN)}), 200);
    assert_int_equal(status_of(daemon, (Call){"GET", path, .headers = WORDS("If-None-Match: *")}), 401);
    http_expect(daemon, 401, "GET", path, NULL);
}

static void test_only_the_whole_token_passes_and_it_is_never_logged(void **state)
{
    Daemon *daemon = *state;
    daemon_set_variable(daemon, "FORECASTD_TOKEN", TOKEN);
    daemon_set_flags(daemon, WORDS("--log-level", "debug"));
    daemon_start(daemon);
    assert_int_equal(status_with(daemon, WORDS("Authorization: Bearer " TOKEN)), 200);
    assert_int_equal(status_with(daemon, WORDS("authorization: bearer " TOKEN, "Host: forecast.example")),
                     200);

    g_autofree char *padding = g_strnfill(2000, 'x');
    g_autofree char *overlong = g_strconcat("Authorization: Bearer " TOKEN, padding, NULL);
    const char *const *wrong =
        WORDS("Authorization: Bearer 0123456789abcdef", "Authorization: Bearer " TOKEN "x",
              "Authorization: Bearer x123456789abcdef-first", "Authorization: Bearer ",
              "Authorization: Basic " TOKEN, "Authorization: " TOKEN, overlong);
    for (; *wrong; wrong++)
        assert_int_equal(status_with(daemon, WORDS(*wrong)), 401);
    http_expect(daemon, 401, "GET", "/v1/kinds?token=" TOKEN, NULL);
    assert_int_equal(status_of(daemon, (Call){"GET", "/metrics", .headers = AS(TOKEN)}), 200);
    int connection = http_connect(daemon);
    http_write(connection, "GET /v1/kinds HTTP/1.0\r\nAuthorization Bearer " TOKEN "\r\n\r\n");
    g_free(http_read_to_end(connection));

    daemon_stop(daemon);
    daemon_await_log(daemon, "GET /v1/kinds 401");
    assert_no_token_logged(daemon);
}

static void test_tokens_are_rotated_by_reloads(void **state)
{
    Daemon *daemon = *state;
    g_autofree char *path = daemon_write_file(daemon, "token", "#" TOKEN "\n");
    daemon_set_flags(daemon, WORDS("--token-file", path));
    daemon_start(daemon);
    assert_int_equal(status_with(daemon, AS("#" TOKEN)), 200);

    g_free(daemon_write_file(daemon, "token", "\ufeff" TOKEN "\r\n\r\n# the new one\r\n " OTHER_TOKEN));
    reload(daemon, "tokens: 2 to write, 0 to read only, 0 for workers");
    assert_int_equal(status_with(daemon, AS(TOKEN)), 200);
    assert_int_equal(status_with(daemon, AS(OTHER_TOKEN)), 200);

    int connection = http_connect(daemon);
    http_write(connection, "GET /v1/jobs HTTP/1.1\r\nHost: a\r\nAuthorization: Bearer " TOKEN "\r\n\r\n");
    assert_int_equal(recv(connection, &(char){0}, 1, MSG_PEEK), 1);
    g_free(daemon_write_file(daemon, "token", "#" TOKEN "\n" OTHER_TOKEN "\n"));
    reload(daemon, "reloaded");
    http_write(connection, "GET /v1/jobs HTTP/1.0\r\nAuthorization: Bearer " TOKEN "\r\n\r\n");
    g_autofree char *replies = http_read_to_end(connection);
    assert_true(g_regex_match_simple("^HTTP/1.1 200.*HTTP/1.1 401", replies, G_REGEX_DOTALL, 0));
    assert_int_equal(status_with(daemon, AS("#" TOKEN)), 401);

    const char *const mistakes[][2] = {
        {"", "token-file holds no token"},
        {"# none yet\n", "token-file holds no token"},
        {TOKEN "\n" READ_TOKEN " for Grafana\n", "token, line 2: the token must be"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(mistakes); i++) {
        g_free(daemon_write_file(daemon, "token", mistakes[i][0]));
        reload(daemon, mistakes[i][1]);
        assert_no_token_logged(daemon);
        assert_int_equal(status_with(daemon, AS(TOKEN)), 401);
        assert_int_equal(status_with(daemon, AS(OTHER_TOKEN)), 200);
    }
}

static void test_credentials_need_no_setting(void **state)
{
    Daemon *daemon = *state;
    g_autofree char *writers = daemon_write_file(daemon, "token", TOKEN "\n");
    g_autofree char *readers = daemon_write_file(daemon, "read-token", READ_TOKEN "\n");
    assert_return_code(chmod(writers, 0440) | chmod(readers, 0644), 0);
    daemon_set_variable(daemon, "CREDENTIALS_DIRECTORY", daemon->directory);
    daemon_start(daemon);
    g_autofree char *log = daemon_log(daemon);
    assert_contains(log, "/read-token holds a token or key, but is open to all users");
    assert_null(strstr(log, "/token holds"));
    assert_int_equal(status_with(daemon, NULL), 401);
    assert_int_equal(status_of(daemon, (Call){"POST", POINTS, ONE_POINT, 0, AS(READ_TOKEN)}), 403);
    assert_int_equal(status_with(daemon, AS(READ_TOKEN)), 200);
    assert_int_equal(status_of(daemon, (Call){"GET", POINTS, .headers = AS(TOKEN)}), 404);

    g_free(daemon_write_file(daemon, "read-token", TOKEN "\n"));
    reload(daemon, "read-token, line 1: that is a write token too");
    assert_no_token_logged(daemon);
    g_free(daemon_write_file(daemon, "read-token", ""));
    reload(daemon, "reloaded");
    assert_int_equal(status_with(daemon, AS(READ_TOKEN)), 401);
}

static void test_a_remembered_password_does_not_serve_a_foreign_page(void **state)
{
    Daemon *daemon = *state;
    daemon_set_variable(daemon, "FORECASTD_TOKEN", TOKEN);
    daemon_start(daemon);
    g_autofree char *pair = g_base64_encode((const guchar *)"me:" TOKEN, strlen("me:" TOKEN));
    g_autofree char *basic = g_strconcat("Authorization: Basic ", pair, NULL);
    assert_int_equal(status_with(daemon, WORDS(basic, "Host: a.example", "Origin: https://a.example")), 200);
    assert_int_equal(status_with(daemon, WORDS(basic, "Host: a.example", "Origin: https://b.example")), 403);
    assert_int_equal(status_with(daemon, WORDS(basic, "Sec-Fetch-Site: cross-site")), 403);
    assert_int_equal(status_with(daemon, WORDS(basic, "Host: a.example", "Origin: http://a.example",
                                               "Sec-Fetch-Site: cross-site")),
                     403);
}

static void test_a_foreign_page_can_neither_read_nor_write(void **state)
{
    Daemon *daemon = *state;
    const char *const *foreign[] = {
        WORDS("Host: rebound.example:8642"),
        WORDS("Host: localhost.example"),
        WORDS("Host: 127.0.0.1.example"),
        WORDS("Host: rebound.example", "Origin: http://rebound.example"),
        WORDS("Origin: https://page.example"),
        WORDS("Origin: null"),
        WORDS("Host: 0.0.0.0:8642"),
        WORDS("Host: [::]:8642"),
        WORDS("Host: [::ffff:7f00:1]:8642"),
        WORDS("Sec-Fetch-Site: none", "Sec-Fetch-Dest: document", "Sec-Purpose: prefetch"),
        WORDS("Host: localhost:8642", "Origin: http://localhost:3000"),
        WORDS("Sec-Fetch-Site: cross-site", "Sec-Fetch-Dest: script"),
        WORDS("Sec-Fetch-Site: same-site", "Sec-Fetch-Dest: iframe"),
    };
    for (size_t i = 0; i < G_N_ELEMENTS(foreign); i++) {
        assert_int_equal(status_with(daemon, foreign[i]), 403);
        assert_int_equal(status_of(daemon, (Call){"POST", POINTS, ONE_POINT, 0, foreign[i]}), 403);
    }
    const char *const *link = WORDS("Sec-Fetch-Site: cross-site", "Sec-Fetch-Dest: document");
    assert_int_equal(status_with(daemon, link), 200);
    assert_int_equal(status_of(daemon, (Call){"GET", "/v1/backup", .headers = link}), 403);
    http_expect(daemon, 404, "GET", "/v1/datasets/d", NULL);

    const char *const *own[] = {
        WORDS("Host: LocalHost"),
        WORDS("Host: [::1]:8642"),
        WORDS("Host: localhost:8642", "Origin: http://localhost:8642", "Sec-Fetch-Site: same-origin"),
        WORDS("Sec-Fetch-Site: none", "Sec-Fetch-Dest: document"),
        WORDS("Sec-Fetch-Site: same-origin", "Sec-Purpose: prefetch;prerender"),
    };
    for (size_t i = 0; i < G_N_ELEMENTS(own); i++)
        assert_int_equal(status_with(daemon, own[i]), 200);
}

static void test_other_addresses_need_a_token(void **state)
{
    Daemon *daemon = *state;
    for (const char *const *address = WORDS("0.0.0.0:0", "[::]:0"); *address; address++) {
        daemon_set_flags(daemon, WORDS("--listen", *address));
        assert_int_equal(daemon_start_in_vain(daemon), 2);
        daemon_await_log(daemon, "needs a token");
    }
}

static void test_a_passed_socket_needs_a_token_too_and_a_reload_cannot_remove_it(void **state)
{
    Daemon *daemon = *state;
    struct sockaddr_in anywhere = {.sin_family = AF_INET};
    daemon->passed_socket = socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0);
    assert_return_code(bind(daemon->passed_socket, (struct sockaddr *)&anywhere, sizeof anywhere), 0);
    assert_return_code(listen(daemon->passed_socket, 8), 0);
    assert_int_equal(daemon_start_in_vain(daemon), 2);
    daemon_await_log(daemon, "needs a token");

    g_autofree char *path = daemon_write_file(daemon, "config", "[forecastd]\ntoken = " TOKEN "\n");
    daemon_set_flags(daemon, WORDS("--config", path));
    assert_return_code(chmod(path, 0644), 0);
    daemon_start(daemon);
    daemon_await_log(daemon, "config holds a token or key");
    g_free(daemon_write_file(daemon, "config", "[forecastd]\n"));
    kill(daemon->pid, SIGHUP);
    daemon_await_log(daemon, "kept the old settings");
    assert_int_equal(status_with(daemon, NULL), 401);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        UNSTARTED_DAEMON_TEST(test_every_route_asks_for_its_right),
        UNSTARTED_DAEMON_TEST(test_a_cached_forecast_passes_every_check),
        UNSTARTED_DAEMON_TEST(test_only_the_whole_token_passes_and_it_is_never_logged),
        UNSTARTED_DAEMON_TEST(test_tokens_are_rotated_by_reloads),
        UNSTARTED_DAEMON_TEST(test_credentials_need_no_setting),
        UNSTARTED_DAEMON_TEST(test_a_remembered_password_does_not_serve_a_foreign_page),
        DAEMON_TEST(test_a_foreign_page_can_neither_read_nor_write),
        UNSTARTED_DAEMON_TEST(test_other_addresses_need_a_token),
        UNSTARTED_DAEMON_TEST(test_a_passed_socket_needs_a_token_too_and_a_reload_cannot_remove_it),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
