/* What a reply owes to the request's Accept-Encoding and Origin. */
#include <zlib.h>

#include "tests/support/http.h"

#define FORECAST "/v1/models/m/forecast"
#define GZIP "Accept-Encoding: gzip"
#define APP "https://app.example"
#define OTHER "http://localhost:3000"
#define TOKEN "0123456789abcdef"

static void add_model(const Daemon *daemon)
{
    g_autoptr(GString) table = g_string_new("time,y\n");
    for (int hour = 0; hour < 200; hour++)
        g_string_append_printf(table, "%d,%d\n", 1704067200 + 3600 * hour, hour % 24 + hour % 5);
    http_expect(daemon, 200, "POST", "/v1/datasets/d/points", table->str);
    http_expect(daemon, 200, "PUT", "/v1/models/m?wait=true",
                "{\"dataset\":\"d\",\"kind\":\"seasonal_naive\",\"horizon\":48,\"retrain\":false}");
}

/* `value` is NULL for a header that must be absent. */
static void expect_header(const Daemon *daemon, Call call, long status, const char *name, const char *value)
{
    g_autoptr(Reply) reply = http_call(daemon, call);
    g_autofree char *found = reply_header_value(reply, name);
    assert_int_equal(reply->status, status);
    if (value)
        assert_contains(found, value);
    else
        assert_null(found);
}

static void assert_unpacks_to(const GString *packed, const GString *plain)
{
    g_autofree Bytef *text = g_malloc(plain->len + 1);
    z_stream stream = {.next_in = (Bytef *)packed->str,
                       .avail_in = packed->len,
                       .next_out = text,
                       .avail_out = plain->len + 1};
    assert_int_equal(inflateInit2(&stream, MAX_WBITS + 16), Z_OK);
    assert_int_equal(inflate(&stream, Z_FINISH), Z_STREAM_END);
    assert_int_equal(stream.total_out, plain->len);
    inflateEnd(&stream);
    assert_memory_equal(text, plain->str, plain->len);
    assert_true(packed->len < plain->len / 2);
}

static void test_replies_are_gzipped_for_those_who_ask(void **state)
{
    add_model(*state);
    for (const char *const *path = WORDS(FORECAST, FORECAST, "/openapi.yaml", "/v1/datasets/d/points"); *path;
         path++) {
        g_autoptr(Reply) packed = http_call(*state, (Call){"GET", *path, .headers = WORDS(GZIP)});
        g_autoptr(Reply) plain = http_send(*state, "GET", *path, NULL);
        assert_contains(packed->headers->str, "Content-Encoding: gzip");
        assert_contains(plain->headers->str, "Vary: Accept-Encoding");
        assert_unpacks_to(packed->body, plain->body);
    }
    assert_near(http_metric(*state, "forecastd_cache_misses_total"), 2, 0);

    g_autoptr(Reply) packed = http_call(*state, (Call){"GET", FORECAST, .headers = WORDS(GZIP)});
    g_autofree char *tag = reply_header_value(packed, "ETag"),
                    *held = g_strconcat("If-None-Match: ", tag, NULL);
    assert_true(g_str_has_prefix(tag, "W/\""));
    expect_header(*state, (Call){"GET", FORECAST, .headers = WORDS(GZIP, held)}, 304, "ETag", tag);

    for (const char *const *path = WORDS("/healthz", "/v1/backup"); *path; path++)
        expect_header(*state, (Call){"GET", *path, .headers = WORDS(GZIP)}, 200, "Content-Encoding", NULL);
    static const char *const cases[][2] = {{"Accept-Encoding: br, GZIP;q=0.5", "gzip"},
                                           {"Accept-Encoding: *", "gzip"},
                                           {"Accept-Encoding: *, gzip; q=0", NULL},
                                           {"Accept-Encoding: br,,gzipped", NULL}};
    for (size_t c = 0; c < G_N_ELEMENTS(cases); c++)
        expect_header(*state, (Call){"GET", FORECAST, .headers = WORDS(cases[c][0])}, 200, "Content-Encoding",
                      cases[c][1]);
}

static void test_only_named_origins_may_read(void **state)
{
    const char *allow = "Access-Control-Allow-Origin";
    Call from_app = {"GET", FORECAST, .headers = WORDS("Origin: " APP)};
    daemon_set_flags(*state, WORDS("--cors-origins", "HTTPS://App.Example:443/, " OTHER));
    daemon_start(*state);
    add_model(*state);
    expect_header(*state, from_app, 200, allow, APP);
    expect_header(*state, from_app, 200, "Access-Control-Expose-Headers", "Link");
    expect_header(*state, (Call){"GET", FORECAST, .headers = WORDS("Origin: " OTHER)}, 200, allow, OTHER);
    expect_header(*state, (Call){"GET", .path = FORECAST}, 200, allow, NULL);
    expect_header(*state, (Call){"GET", .path = FORECAST}, 200, "Vary", "Origin");
    expect_header(*state, (Call){"GET", "/v1/models/none", .headers = from_app.headers}, 404, allow, APP);
    expect_header(*state, (Call){"GET", FORECAST, .headers = WORDS("Origin: " APP ".test")}, 403, allow,
                  NULL);
    expect_header(*state, (Call){"GET", FORECAST, .headers = WORDS("Origin: " APP, "Host: app.example")}, 403,
                  allow, APP);
}

static void test_a_preflight_needs_no_token_but_the_call_does(void **state)
{
    Call preflight = {"OPTIONS", "/v1/models",
                      .headers = WORDS("Origin: " APP, "Access-Control-Request-Method: GET")};
    daemon_set_variable(*state, "FORECASTD_TOKEN", TOKEN);
    daemon_start(*state);
    expect_header(*state, preflight, 403, "Access-Control-Allow-Origin", NULL);
    daemon_stop(*state);

    daemon_set_flags(*state, WORDS("--cors-origins", APP));
    daemon_start(*state);
    expect_header(*state, preflight, 204, "Access-Control-Allow-Headers", "Authorization");
    expect_header(*state, preflight, 204, "Access-Control-Allow-Origin", APP);
    expect_header(*state, (Call){"GET", "/v1/models", .headers = preflight.headers}, 401,
                  "Access-Control-Allow-Origin", APP);
    expect_header(
        *state, (Call){"GET", "/v1/models", .headers = WORDS("Origin: " APP, "Authorization: Bearer " TOKEN)},
        200, "Access-Control-Allow-Origin", APP);
}

static void test_what_is_no_origin_stops_the_start(void **state)
{
    for (const char *const *origin =
             WORDS("*", "null", "app.example", "https://*.example", "https://app.example/page");
         *origin; origin++) {
        daemon_set_flags(*state, WORDS("--cors-origins", *origin));
        assert_int_not_equal(daemon_start_in_vain(*state), 0);
        g_autofree char *log = daemon_log(*state);
        assert_contains(log, "must name each origin");
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        DAEMON_TEST(test_replies_are_gzipped_for_those_who_ask),
        UNSTARTED_DAEMON_TEST(test_only_named_origins_may_read),
        UNSTARTED_DAEMON_TEST(test_a_preflight_needs_no_token_but_the_call_does),
        UNSTARTED_DAEMON_TEST(test_what_is_no_origin_stops_the_start),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
