/* POST /v1/models/{model}/forecast, and the roles of covariates, with kinds that train at once. */
#include <zlib.h>

#include "tests/support/http.h"

#define FORECAST "/v1/models/m/forecast"
#define POINTS "/v1/datasets/d/points"
#define STEPS 40

/* A spec of the dataset d, with more keys. Returns the resolved one. */
static json_t *define(const Daemon *daemon, const char *keys)
{
    g_autofree char *spec = g_strdup_printf(
        "{\"dataset\":\"d\",\"kind\":\"seasonal_naive\",\"params\":{\"season\":4},\"horizon\":4%s}", keys);
    json_auto_t *model = http_json(daemon, 200, "PUT", "/v1/models/m?wait=true", spec);
    assert_string_equal(json_string_value(json_object_get(json_object_get(model, "job"), "state")),
                        "succeeded");
    return json_incref(json_object_get(model, "spec"));
}

/* The shops a and b sell in a cycle of four steps. `holiday` reaches past them, and `weather` does not. */
static int with_model(void **state)
{
    daemon_setup(state);
    g_autoptr(GString) sales = g_string_new("shop,t,y\n"), shared = g_string_new("t,holiday,weather\n");
    for (int t = 0; t < STEPS; t++) {
        g_string_append_printf(sales, "a,%d,%d\nb,%d,%d\n", t, 10 + t % 4, t, 20 + t % 4);
        g_string_append_printf(shared, "%d,%d,%d\n", t, t % 5 == 0, t % 7);
    }
    for (int t = STEPS; t < STEPS + 4; t++)
        g_string_append_printf(shared, "%d,1,\n", t);
    http_expect(*state, 200, "POST", POINTS "?item=shop&time=t&time_unit=step", sales->str);
    http_expect(*state, 200, "POST", POINTS "?time=t", shared->str);
    json_decref(define(*state, ""));
    return 0;
}

static void assert_roles(const Daemon *daemon, const char *keys, const char *expected)
{
    json_auto_t *spec = define(daemon, keys);
    json_auto_t *roles = json_pack("[OOO]", json_object_get(spec, "targets"), json_object_get(spec, "past"),
                                   json_object_get(spec, "known"));
    char text[200] = "";
    json_dumpb(roles, text, sizeof text - 1, JSON_COMPACT);
    assert_string_equal(g_strdelimit(text, "\"", '\''), expected);
}

static void test_shared_fields_are_known_if_they_cover_the_horizon(void **state)
{
    http_expect(*state, 200, "POST", POINTS, "t,weather\n40,1\n41,2\n42,3\n");
    assert_roles(*state, "", "[['y'],['weather'],['holiday']]");
    assert_roles(*state, ",\"train_until\":30", "[['y'],['weather'],['holiday']]");
    assert_roles(*state, ",\"known\":[]", "[['y'],['holiday','weather'],[]]");
    assert_roles(*state, ",\"known\":\"weather\"", "[['y'],['holiday'],['weather']]");
    assert_roles(*state, ",\"past\":[]", "[['y'],[],[]]");
    http_problem(*state, 422, "PUT", "/v1/models/n", "{\"dataset\":\"d\",\"horizon\":4,\"known\":\"price\"}",
                 "known names the field \"price\"");
    http_problem(*state, 400, "PUT", "/v1/models/n",
                 "{\"dataset\":\"d\",\"horizon\":4,\"known\":\"holiday\",\"past\":\"holiday\"}",
                 "both past and known");
}

static void test_a_known_covariate_does_not_move_the_origin(void **state)
{
    g_autofree char *stored = http_text(*state, 200, "GET", FORECAST, NULL);
    assert_contains(stored, "\"time\":[40,41,42,43]");
    g_autofree char *instant =
        http_text(*state, 200, "POST", "/v1/forecast?horizon=2&known=price&time_unit=step",
                  "time,y,price\n1,5,1\n2,6,1\n3,5,2\n4,6,1\n5,,1\n6,,2\n");
    assert_contains(instant, "\"time\":[5,6]");
    assert_null(strstr(instant, "\"field\":\"price\""));
}

static char *rows_of(const Daemon *daemon, const char *method, const char *body)
{
    return http_text(daemon, 200, method, FORECAST "?format=csv&history=6&samples=2", body);
}

static void test_a_what_if_answers_as_if_stored_and_stores_nothing(void **state)
{
    const char *changes = "shop,t,y\na,38,50\na,40,7\nb,39,1\n";
    g_autofree char *before = rows_of(*state, "GET", NULL),
                    *points = http_text(*state, 200, "GET", POINTS, NULL);
    g_autofree char *what_if = rows_of(*state, "POST", changes);
    assert_string_not_equal(what_if, before);
    assert_contains(what_if, "a,y,38,50");

    g_autofree char *points_after = http_text(*state, 200, "GET", POINTS, NULL);
    assert_string_equal(points_after, points);
    g_autofree char *cached = rows_of(*state, "GET", NULL), *computed = rows_of(*state, "POST", "{}");
    assert_string_equal(cached, before);
    assert_string_equal(computed, before);

    http_expect(*state, 200, "POST", POINTS, changes);
    g_autofree char *stored = rows_of(*state, "GET", NULL);
    assert_string_equal(what_if, stored);
}

static Reply *post_gzipped(const Daemon *daemon, const char *path, const char *text)
{
    unsigned char packed[256];
    z_stream stream = {(Bytef *)text, strlen(text), .next_out = packed, .avail_out = sizeof packed};
    deflateInit2(&stream, Z_BEST_SPEED, Z_DEFLATED, MAX_WBITS + 16, 8, Z_DEFAULT_STRATEGY);
    assert_int_equal(deflate(&stream, Z_FINISH), Z_STREAM_END);
    deflateEnd(&stream);
    return http_call(daemon, (Call){"POST", path, packed, .size = stream.total_out});
}

static void test_every_form_of_table_gives_the_same_answer(void **state)
{
    g_autofree char *expected = rows_of(*state, "POST", "shop,t,y\na,39,50\nb,39,1\n");
    const char *const *forms =
        WORDS("\xef\xbb\xbf {\"points\": \"shop;t;y\\r\\na;39;50\\r\\nb;39;1\"}\n",
              "{\"points\":[{\"shop\":\"a\",\"t\":39,\"y\":50},{\"shop\":\"b\",\"t\":39,\"y\":1}]}",
              "{\"documents\":null,\"points\":{\"shop\":[\"a\",\"b\"],\"t\":[39,39],\"y\":[50,1]}}",
              "{\"points\":\"shop,t,y\\na,39,50\\nb,39,1\",\"documents\":[]}",
              "[{\"shop\":\"a\",\"t\":39,\"y\":50},{\"shop\":\"b\",\"t\":39,\"y\":1}]",
              "{\"shop\":\"a\",\"t\":39,\"y\":50}\n{\"shop\":\"b\",\"t\":39,\"y\":1}\n",
              "{\"points\":[3,4],\"shop\":[\"a\",\"b\"],\"t\":[39,39],\"y\":[50,1]}");
    for (const char *const *form = forms; *form; form++) {
        g_autofree char *plain = rows_of(*state, "POST", *form);
        assert_string_equal(plain, expected);
        g_autoptr(Reply) packed = post_gzipped(*state, FORECAST "?format=csv&history=6&samples=2", *form);
        assert_string_equal(packed->body->str, expected);
    }
}

static void assert_warns(const Daemon *daemon, const char *body, const char *words)
{
    g_autoptr(Reply) reply = http_send(daemon, "POST", FORECAST, body);
    g_autofree char *header = reply_header_value(reply, "Forecastd-Warning");
    assert_int_equal(reply->status, 200);
    assert_contains(reply->body->str, words);
    assert_contains(header, words);
}

static void test_what_the_model_does_not_read_is_pointed_out(void **state)
{
    assert_warns(*state, "shop,t,y,yy\na,39,5,6\n", "is no target or covariate");
    assert_warns(*state, "t,holiday\n41,0\n", "reads no covariates");
    assert_warns(*state, "shop,t,y\nc,39,5\n", "start a new series");
    assert_warns(*state, "{\"documents\":[{\"time\":39,\"text\":\"strike\"}]}",
                 "the documents change nothing");
    g_autofree char *quiet = http_text(*state, 200, "POST", FORECAST "?item=a", "shop,t,y\na,39,5\n");
    assert_contains(quiet, "\"read_as\":{\"warnings\":[]");
}

/* Each document's embedding tells the sign of the next value. */
static void post_announced_values(const Daemon *daemon)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(3);
    g_autoptr(GString) points = g_string_new("time,y\n"), documents = g_string_new(NULL);
    for (int t = 1; t <= 400; t++) {
        int sign = g_rand_boolean(random) ? 1 : -1;
        g_string_append_printf(points, "%d,%.3f\n", t, 10 + sign + g_rand_double_range(random, -0.1, 0.1));
        g_string_append_printf(documents, "{\"time\":%d,\"embedding\":[%d,1]}\n", t - 1, sign);
    }
    http_expect(daemon, 200, "POST", POINTS "?time_unit=step", points->str);
    http_expect(daemon, 200, "POST", "/v1/datasets/d/documents", documents->str);
}

static void test_a_document_acts_as_if_stored(void **state)
{
    post_announced_values(*state);
    http_expect(*state, 200, "PUT", "/v1/models/m?wait=true",
                "{\"dataset\":\"d\",\"kind\":\"linear\",\"horizon\":1,\"lookback\":4}");
    g_autofree char *before = rows_of(*state, "GET", NULL);
    g_autofree char *what_if = rows_of(*state, "POST", "{\"documents\":{\"time\":400,\"embedding\":[1,1]}}");
    g_autofree char *after = rows_of(*state, "POST", "{}");
    assert_string_not_equal(what_if, before);
    assert_string_equal(after, before);
    http_problem(*state, 400, "POST", FORECAST, "{\"documents\":{\"time\":400,\"embedding\":[1,1,1]}}",
                 "the dataset's have 2");
    http_expect(*state, 200, "POST", "/v1/datasets/d/documents", "{\"time\":400,\"embedding\":[1,1]}");
    g_autofree char *stored = rows_of(*state, "GET", NULL);
    assert_string_equal(what_if, stored);
}

static void test_misuse_is_named(void **state)
{
    static const struct {
        long status;
        const char *path, *body, *words;
    } cases[] = {
        {400, FORECAST, "{\"point\":[{\"t\":1,\"y\":2}]}",
         "no key \"point\"; its keys are points and documents"},
        {400, FORECAST, "{\"mask\":[{\"time\":1}]}", "no key \"mask\""},
        {400, FORECAST, "{\"points\":[],\"points\":[]}", "stands twice"},
        {400, FORECAST, "", "the body is empty"},
        {400, FORECAST, "{\"points\":3}", "points must be an array"},
        {400, FORECAST, "{\"points\":[{\"t\":1,\"y\":2}", "not valid JSON"},
        {400, FORECAST, "{\"points\":[{\"shop\":\"a\",\"t\":\"soon\",\"y\":2}]}", "points: "},
        {400, FORECAST, "{\"documents\":[{\"text\":\"when?\"}]}", "documents: "},
        {404, FORECAST, "shop,t,sales\na,39,5\n", "no field \"sales\"; it has \"y\""},
        {422, FORECAST, "shop,t,holiday\na,41,0\n", "rows that name no item"},
        {404, "/v1/models/none/forecast", "{}", "none"},
        {404, FORECAST "?version=9", "{}", "9"},
        {400, FORECAST "?at=", "{}", "at is empty"},
        {400, FORECAST "?at=40,soon", "{}", "at: "},
        {400, "/v1/models/m/impute?from=3&to=2", "{}", "swap them"},
        {400, "/v1/models/m/impute?from=3&to=4&at=3", "{}", "either at"},
        {400, "/v1/models/m/impute?at=3", "{\"mask\":[3]}", "entry 1: it must be an object"},
        {400, "/v1/models/m/impute?at=3", "{\"mask\":[{\"time\":3},{\"when\":3}]}",
         "entry 2: there is no key"},
        {400, "/v1/models/m/impute?at=3", "{\"mask\":{\"time\":3,\"to\":4}}", "either time"},
        {400, "/v1/models/m/impute?at=3", "{\"mask\":{\"from\":4,\"to\":3}}", "swap them"},
        {400, "/v1/models/m/impute?at=3", "{\"mask\":{\"time\":[3,null]}}", "null"},
        {404, "/v1/models/m/impute?at=3", "{\"mask\":{\"field\":\"z\"}}", "no field \"z\""},
        {404, "/v1/models/m/impute?at=3", "{\"mask\":{\"item\":\"z\"}}", "no item \"z\""},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++)
        http_problem(*state, cases[i].status, "POST", cases[i].path, cases[i].body, cases[i].words);
}

#define MODEL_TEST(test) cmocka_unit_test_setup_teardown(test, with_model, daemon_teardown)

int main(void)
{
    const struct CMUnitTest tests[] = {
        MODEL_TEST(test_shared_fields_are_known_if_they_cover_the_horizon),
        MODEL_TEST(test_a_known_covariate_does_not_move_the_origin),
        MODEL_TEST(test_a_what_if_answers_as_if_stored_and_stores_nothing),
        MODEL_TEST(test_every_form_of_table_gives_the_same_answer),
        MODEL_TEST(test_what_the_model_does_not_read_is_pointed_out),
        DAEMON_TEST(test_a_document_acts_as_if_stored),
        MODEL_TEST(test_misuse_is_named),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
