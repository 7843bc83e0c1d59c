/* Who is let in: the bearer token, and without one, anything on this machine but a foreign web page. */
#include <arpa/inet.h>
#include <signal.h>

#include "api/routes.h"
#include "tests/support/http.h"

#define TOKEN "0123456789abcdef-first"
#define OTHER_TOKEN "0123456789abcdef-second"
#define ONE_POINT "time,y\n2024-01-01T00:00:00Z,1\n"

static long status_with(const Daemon *daemon, const char *const *headers)
{
    g_autoptr(Reply) reply = http_call(daemon, (Call){"GET", "/v1/datasets", .headers = headers});
    return reply->status;
}

static void test_a_token_guards_every_route_that_has_data(void **state)
{
    Daemon *daemon = *state;
    daemon_set_variable(daemon, "FORECASTD_TOKEN", TOKEN);
    daemon_start(daemon);
    g_autoptr(GRegex) placeholder = g_regex_new("{\\w+}", 0, 0, NULL);
    for (const Route *route = routes; route < routes + route_count; route++) {
        g_autofree char *path = g_regex_replace_literal(placeholder, route->path, -1, 0, "1", 0, NULL);
        g_autoptr(Reply) reply = http_send(daemon, route->method, path, NULL);
        if (g_strv_contains(WORDS("/", "/healthz", "/readyz", "/openapi.yaml"), path)) {
            assert_int_equal(reply->status, 200);
        } else if (g_str_equal(path, "/ping")) {
            assert_int_equal(reply->status, 204);
        } else if (g_str_has_prefix(path, "/ui/")) {
            assert_problem(reply, 404, "no file");
        } else {
            assert_problem(reply, 401, "Authorization: Bearer");
            assert_contains(reply->headers->str, "WWW-Authenticate: Bearer");
        }
    }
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

    daemon_stop(daemon);
    g_autofree char *log = daemon_log(daemon);
    assert_contains(log, "GET /v1/kinds 401");
    assert_null(strstr(log, "0123456789abcdef"));
}

static void test_a_reload_changes_the_token(void **state)
{
    Daemon *daemon = *state;
    g_autofree char *path = daemon_write_file(daemon, "token", TOKEN "\n");
    daemon_set_flags(daemon, WORDS("--token-file", path));
    daemon_start(daemon);
    assert_int_equal(status_with(daemon, WORDS("Authorization: Bearer " TOKEN)), 200);

    g_free(daemon_write_file(daemon, "token", ""));
    kill(daemon->pid, SIGHUP);
    daemon_await_log(daemon, "kept the old settings: the token must be");
    assert_int_equal(status_with(daemon, NULL), 401);

    g_free(daemon_write_file(daemon, "token", OTHER_TOKEN "\r\n"));
    kill(daemon->pid, SIGHUP);
    daemon_await_log(daemon, "reloaded");
    assert_int_equal(status_with(daemon, WORDS("Authorization: Bearer " TOKEN)), 401);
    assert_int_equal(status_with(daemon, WORDS("Authorization: Bearer " OTHER_TOKEN)), 200);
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
        WORDS("Host: localhost:8642", "Origin: http://localhost:3000"),
        WORDS("Sec-Fetch-Site: cross-site", "Sec-Fetch-Dest: script"),
        WORDS("Sec-Fetch-Site: same-site", "Sec-Fetch-Dest: iframe"),
    };
    for (size_t i = 0; i < G_N_ELEMENTS(foreign); i++) {
        assert_int_equal(status_with(daemon, foreign[i]), 403);
        g_autoptr(Reply) reply =
            http_call(daemon, (Call){"POST", "/v1/datasets/d/points", ONE_POINT, 0, foreign[i]});
        assert_int_equal(reply->status, 403);
    }
    http_expect(daemon, 404, "GET", "/v1/datasets/d", NULL);

    const char *const *own[] = {
        WORDS("Host: LocalHost"),
        WORDS("Host: [::1]:8642"),
        WORDS("Host: localhost:8642", "Origin: http://localhost:8642", "Sec-Fetch-Site: same-origin"),
        WORDS("Sec-Fetch-Site: none", "Sec-Fetch-Dest: document"),
        WORDS("Sec-Fetch-Site: cross-site", "Sec-Fetch-Dest: document"),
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
    daemon_start(daemon);
    g_free(daemon_write_file(daemon, "config", "[forecastd]\n"));
    kill(daemon->pid, SIGHUP);
    daemon_await_log(daemon, "kept the old settings");
    assert_int_equal(status_with(daemon, NULL), 401);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        UNSTARTED_DAEMON_TEST(test_a_token_guards_every_route_that_has_data),
        UNSTARTED_DAEMON_TEST(test_only_the_whole_token_passes_and_it_is_never_logged),
        UNSTARTED_DAEMON_TEST(test_a_reload_changes_the_token),
        DAEMON_TEST(test_a_foreign_page_can_neither_read_nor_write),
        UNSTARTED_DAEMON_TEST(test_other_addresses_need_a_token),
        UNSTARTED_DAEMON_TEST(test_a_passed_socket_needs_a_token_too_and_a_reload_cannot_remove_it),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
