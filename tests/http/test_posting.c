/* Dry runs and charsets, over HTTP. */
#include "tests/support/http.h"

#define D "/v1/datasets/d"
#define SALES "date;y\n2024-01-13;1,5\n2024-01-14;2\n2024-01-15;3\n2024-01-16;4\n2024-01-17;5\n2024-01-18;6\n"

static void a_dry_run_shows_the_reading_and_creates_nothing(void **state)
{
    static const char *const posts[][3] = {
        {D "/points?dry_run=true", SALES, "\"time\":\"2024-01-13T00:00:00Z\",\"value\":1.5"},
        {D "/points?dry_run=true", SALES, "\"points\":6,\"series\":1,\"frequency\":\"1d\""},
        {D "/documents?dry_run=true", "time,text\n2024-01-13,hello\n", "\"text\":\"hello\""},
        {D "/attributes?dry_run=true", "item,rent\na,$5\n", "\"name\":\"rent\",\"value\":5"},
        {D "/points?dry_run=true", "t,y\n0,9.5e18\n1,1e300\n", "\"value\":9.5e18"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(posts); i++) {
        g_autofree char *reply = http_text(*state, 200, "POST", posts[i][0], posts[i][1]);
        assert_contains(reply, posts[i][2]);
        http_expect(*state, 404, "GET", D, NULL);
    }
    http_expect(*state, 200, "POST", D "/points?dry_run=false", SALES);
    http_expect(*state, 200, "GET", D, NULL);
}

static void a_dry_run_fails_as_the_post_would_and_changes_nothing(void **state)
{
    http_expect(*state, 200, "POST", D "/points", SALES);
    http_expect(*state, 200, "POST", D "/documents", "[{\"time\":\"2024-01-13\",\"embedding\":[1,2]}]");
    g_autofree char *before = http_text(*state, 200, "GET", D, NULL);
    http_problem(*state, 409, "POST", D "/points?dry_run=true&categories=y", "date,y\n2024-02-01,a\n",
                 "holds numbers");
    http_problem(*state, 409, "POST", D "/documents?dry_run=true",
                 "[{\"time\":\"2024-01-13\",\"embedding\":[1]}]", "have 2 numbers");
    http_expect(*state, 200, "POST", D "/points?dry_run=true&categories=z", "date,z\n2024-02-01,a\n");
    g_autofree char *after = http_text(*state, 200, "GET", D, NULL);
    assert_string_equal(before, after);
    http_expect(*state, 200, "POST", D "/points", "date,z\n2024-02-01,1\n");
}

static Reply *post_as(const Daemon *daemon, const char *path, const char *charset, const char *body,
                      size_t size)
{
    g_autofree char *header = g_strconcat("Content-Type: text/csv; charset=", charset, NULL);
    return http_call(daemon, (Call){"POST", path, body, size, WORDS(header)});
}

static void text_is_in_the_charset_that_is_named(void **state)
{
    static const char western[] = "item,t,y\nK\xf6ln,0,5 \x80\nK\xf6ln,1,6 \x80\nK\xf6ln,2,6 \x80\n";
    static const char wide[] = "\xff\xfet\0\t\0\x16\x04\n\0"
                               "0\0\t\0"
                               "7\0\n\0";
    g_autoptr(Reply) named = post_as(*state, D "/points?dry_run", "\"Windows-1252\"", western, 0);
    assert_contains(named->body->str, "\"item\":\"Köln\",\"field\":\"y\",\"time\":0,\"value\":5");
    g_autoptr(Reply) forecast = post_as(*state, "/v1/forecast?horizon=1", "cp1252", western, 0);
    assert_contains(forecast->body->str, "Köln");
    g_autoptr(Reply) utf16 = post_as(*state, D "/points?dry_run", "utf-16", wide, sizeof wide - 1);
    assert_contains(utf16->body->str, "\"field\":\"Ж\"");
    g_autoptr(Reply) cut = post_as(*state, D "/points", "utf-16", wide, sizeof wide - 2);
    assert_problem(cut, 400, "not in the charset");
    g_autoptr(Reply) unknown = post_as(*state, D "/points", "runes", western, 0);
    assert_problem(unknown, 400, "\"runes\", which is unknown");
    http_problem(*state, 400, "POST", D "/points", western, "line 2, character 2: this is not UTF-8");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        DAEMON_TEST(a_dry_run_shows_the_reading_and_creates_nothing),
        DAEMON_TEST(a_dry_run_fails_as_the_post_would_and_changes_nothing),
        DAEMON_TEST(text_is_in_the_charset_that_is_named),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
