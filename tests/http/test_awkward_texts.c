/* Awkward names and texts go in as items, fields, attributes, classes and documents, and stay text in every
 * output. tests/outside/page.py does the same for the web page. */
#include "tests/support/http.h"

#define STEPS 12
#define DAY 86400
#define NUMBER "-?[0-9.]+(e[-+]?\\d+)?"
#define LABEL "[a-zA-Z_]\\w*=\"([^\"\\\\\n]|\\\\[\\\\\"n])*\""

/* Whatever follows a line break says "forged", so that it is noticed at the start of a line. */
static const char *const awkward[] = {
    "=1+1",
    "+SUM(A1)",
    "-2+3",
    "@SUM(A1)",
    "\t=tab",
    "\r=return",
    "\n=newline",
    " =space",
    "\uff1dwide",
    "'=guarded",
    "''-twice",
    "'plain",
    "a,=comma",
    "a;=semicolon",
    "a\",=\"quote",
    "# comment",
    "</text><script>alert(1)</script>",
    "]]>&amp;<!--",
    "\"} 1\nforged{a=\"",
    "back\\slash\\",
    "a\r\nforged: header",
    "%s%n%00",
    "\x1b[2J\x7f\u2028\u202e\uffff",
    "'; DROP TABLE series; --",
};

static bool matches(const char *pattern, const char *text)
{
    return g_regex_match_simple(pattern, text, G_REGEX_DOLLAR_ENDONLY, 0);
}

static void post(const Daemon *daemon, const char *path, json_t *rows)
{
    char *body = json_dumps(rows, 0);
    http_expect(daemon, 200, "POST", path, body);
    free(body);
    json_decref(rows);
}

/* Each text is an item with the field y, a field of the first item, and the name of its attribute. */
static void post_tables(const Daemon *daemon)
{
    json_int_t today = g_get_real_time() / G_TIME_SPAN_DAY * DAY;
    json_t *points = json_array(), *documents = json_array(), *attributes = json_array();
    for (size_t i = 0; i < G_N_ELEMENTS(awkward); i++) {
        const char *text = awkward[i], *row = "{ss ss sI sf}", *triple = "{ss ss ss}";
        for (int step = 0; step < STEPS; step++) {
            json_int_t time = today - (json_int_t)step * DAY;
            double value = -1.5 - step % 3 - (double)i;
            json_array_append_new(points,
                                  json_pack(row, "item", text, "field", "y", "time", time, "value", value));
            json_array_append_new(
                points, json_pack(row, "item", *awkward, "field", text, "time", time, "value", value));
        }
        json_array_append_new(
            documents, json_pack("{ss ss sI ss}", "id", text, "item", text, "time", today, "text", text));
        json_array_append_new(attributes, json_pack(triple, "item", text, "name", "group", "value", text));
        json_array_append_new(attributes,
                              json_pack(triple, "item", text, "name", "class", "value", awkward[i % 3]));
        json_array_append_new(attributes, json_pack(triple, "item", *awkward, "name", text, "value", text));
    }
    post(daemon, "/v1/datasets/d/points", points);
    post(daemon, "/v1/datasets/d/documents", documents);
    post(daemon, "/v1/datasets/d/attributes", attributes);
}

static int setup(void **state)
{
    daemon_prepare(state);
    daemon_set_flags(*state, WORDS("--log-level", "debug"));
    daemon_start(*state);
    post_tables(*state);
    http_expect(*state, 200, "PUT", "/v1/models/m?wait=true",
                "{\"dataset\":\"d\",\"kind\":\"seasonal_naive\",\"horizon\":3}");
    http_expect(*state, 200, "PUT", "/v1/models/c?wait=true",
                "{\"dataset\":\"d\",\"task\":\"classify\",\"label\":\"class\","
                "\"params\":{\"features\":\"windows\",\"folds\":2}}");
    return 0;
}

/* By RFC 4180, with no help from the daemon's own reader. */
static void check_csv(const char *body)
{
    g_autoptr(GRegex) cells = g_regex_new("\\G(?|\"((?:[^\"]|\"\")*)\"|([^\",\r\n]*))[,\n]", 0, 0, NULL);
    g_autoptr(GRegex) formula =
        g_regex_new("^(?!" NUMBER "$)\\s*[-=+@\uff1d\uff0b\uff0d\uff20]|^'" NUMBER "$", 0, 0, NULL);
    g_autoptr(GMatchInfo) match = NULL;
    int end = 0;
    for (g_regex_match(cells, body, 0, &match); g_match_info_matches(match); g_match_info_next(match, NULL)) {
        g_autofree char *cell = g_match_info_fetch(match, 1);
        if (g_regex_match(formula, cell, 0, NULL))
            fail_msg("a spreadsheet would misread \"%s\"", cell);
        g_match_info_fetch_pos(match, 0, NULL, &end);
    }
    assert_int_equal(end, strlen(body));
}

static void check_json(const char *body)
{
    json_auto_t *json = json_loads(body, JSON_REJECT_DUPLICATES, NULL);
    assert_non_null(json);
}

static void check_svg(const char *body)
{
    g_autoptr(GMarkupParseContext) parser = g_markup_parse_context_new(&(GMarkupParser){0}, 0, NULL, NULL);
    assert_succeeds(g_markup_parse_context_parse(parser, body, -1, &error) &&
                    g_markup_parse_context_end_parse(parser, &error));
    assert_false(matches("<script|<!--|]]>|[\\x01-\\x09\\x0b-\\x1f\\x{ffff}]", body));
}

static void check_metrics(const char *body)
{
    g_autoptr(GRegex) sample =
        g_regex_new("^(#.*|forecastd_\\w+\\{" LABEL "(," LABEL ")*} \\S+|)$", G_REGEX_NEWLINE_LF, 0, NULL);
    g_auto(GStrv) lines = g_strsplit(body, "\n", -1);
    for (char **line = lines; *line; line++)
        if (!g_regex_match(sample, *line, 0, NULL))
            fail_msg("this is no sample: %s", *line);
}

static void check_headers(const Reply *reply)
{
    assert_true(matches("^HTTP/[ -~]+\r\n((?!forged)[\\w-]+: [ -~\\x7f]*\r\n)+\r\n$", reply->headers->str));
    assert_contains(reply->headers->str, "X-Content-Type-Options: nosniff");
}

static void test_every_output_keeps_them_text(void **state)
{
    const struct {
        const char *path;
        void (*check)(const char *body);
        const char *shows;
    } outputs[] = {
        {"/v1/datasets/d/points?format=csv", check_csv, "Z,-1.5\n"},
        {"/v1/datasets/d/documents?format=csv", check_csv, "'@SUM(A1)"},
        {"/v1/datasets/d/attributes?format=csv", check_csv, "'@SUM(A1)"},
        {"/v1/datasets/d/features?format=csv", check_csv, "'@SUM(A1)"},
        {"/v1/models/m/forecast?format=csv", check_csv, "'@SUM(A1)"},
        {"/v1/models/m/forecast?format=csv&field=y&sum=items&by=group", check_csv, "'@SUM(A1)"},
        {"/v1/models/m/forecast?format=csv&field=y&sum=items&by=%3D1%2B1", check_csv, "'=1+1"},
        {"/v1/models/c/predictions?format=csv&item=%3D1%2B1", check_csv, "'=1+1"},
        {"/v1/datasets/d", check_json, "=1+1"},
        {"/v1/datasets/d/features", check_json, "=1+1"},
        {"/v1/models/m/forecast", check_json, "=1+1"},
        {"/v1/models/m/forecast?format=rows", check_json, "=1+1"},
        {"/v1/models/c/predictions?item=%3D1%2B1", check_json, "=1+1"},
        {"/v1/models/m/forecast?format=svg&limit=48", check_svg, "&lt;/text&gt;&lt;script&gt;"},
        {"/v1/models/m/forecast?format=svg&field=y&sum=items&by=group&limit=48", check_svg, "&lt;script&gt;"},
        {"/v1/models/m/forecast?format=prometheus", check_metrics, "item=\"\\\"} 1\\nforged{a=\\\"\""},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(outputs); i++) {
        g_autoptr(Reply) reply = http_send(*state, "GET", outputs[i].path, NULL);
        assert_contains(reply->body->str, outputs[i].shows);
        assert_int_equal(reply->status, 200);
        outputs[i].check(reply->body->str);
        check_headers(reply);
        if (outputs[i].check == check_svg)
            assert_contains(reply->headers->str, "Content-Security-Policy: default-src 'none'");
    }
}

static void test_an_exported_csv_posts_back_to_the_same(void **state)
{
    for (const char *const *table = WORDS("points", "documents", "attributes"); *table; table++) {
        g_autofree char *source = g_strconcat("/v1/datasets/d/", *table, NULL);
        g_autofree char *copy = g_strconcat("/v1/datasets/copy/", *table, NULL);
        g_autofree char *export = g_strconcat(source, "?format=csv", NULL);
        g_autofree char *csv = http_text(*state, 200, "GET", export, NULL);
        http_expect(*state, 200, "POST", copy, csv);
        g_autofree char *before = http_text(*state, 200, "GET", source, NULL);
        g_autofree char *after = http_text(*state, 200, "GET", copy, NULL);
        assert_string_equal(after, before);
    }
}

static void test_an_exported_header_posts_back_to_the_same(void **state)
{
    g_autofree char *csv = http_text(*state, 200, "GET", "/v1/datasets/d/features?format=csv", NULL);
    assert_contains(csv, ",'@SUM(A1)");
    http_expect(*state, 200, "POST", "/v1/datasets/features/attributes", csv);
    g_autofree char *listed = http_text(*state, 200, "GET", "/v1/datasets/features/attributes", NULL);
    assert_contains(listed, "\"name\":\"@SUM(A1)");
    assert_contains(listed, "\"name\":\"'=guarded");
}

static void test_a_query_reaches_headers_errors_and_the_log_as_text(void **state)
{
    for (size_t i = 0; i < G_N_ELEMENTS(awkward); i++) {
        g_autofree char *text = g_uri_escape_string(awkward[i], NULL, false);
        g_autofree char *paged = g_strconcat("/v1/datasets/d/points?limit=1&item=", text, NULL);
        g_autofree char *unknown = g_strconcat("/v1/models/", text, NULL);
        g_autoptr(Reply) page = http_send(*state, "GET", paged, NULL);
        g_autoptr(Reply) refusal = http_send(*state, "GET", unknown, NULL);
        assert_contains(page->headers->str, "Link: <");
        check_headers(page);
        assert_problem(refusal, 400, "not a valid name");
        check_headers(refusal);
        json_auto_t *rows = json_loads(page->body->str, 0, NULL);
        assert_string_equal(json_string_value(json_object_get(json_array_get(rows, 0), "item")), awkward[i]);
    }
    g_autofree char *log = daemon_log(*state);
    assert_false(matches("\n(?!\\d{4}-|$)|[\\x01-\\x09\\x0b-\\x1f\\x7f\\x{2028}\\x{202e}]", log));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_every_output_keeps_them_text),
        cmocka_unit_test(test_an_exported_csv_posts_back_to_the_same),
        cmocka_unit_test(test_an_exported_header_posts_back_to_the_same),
        cmocka_unit_test(test_a_query_reaches_headers_errors_and_the_log_as_text),
    };
    return cmocka_run_group_tests(tests, setup, daemon_teardown);
}
