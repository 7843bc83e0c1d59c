/* GET /v1/models/{model}/forecast: its parameters, and its cache. */
#include <pthread.h>
#include <stdatomic.h>

#include "tests/support/http.h"

#define FORECAST "/v1/models/m/forecast"
#define POINTS "/v1/datasets/d/points"
#define START 1704067200 /* 2024-01-01 */
#define HOURS 240
#define MISSES "forecastd_cache_misses_total"

/* Hours `from` up to `to` of the field y of the items "a&b", "c" and "d", with a daily season. */
static void post_hours(const Daemon *daemon, size_t from, size_t to)
{
    g_autoptr(GString) table = g_string_new("item,time,y\n");
    g_autoptr(GRand) random = g_rand_new_with_seed(from);
    for (const char *const *item = WORDS("a&b", "c", "d"); *item; item++)
        for (size_t hour = from; hour < to; hour++)
            g_string_append_printf(table, "%s,%zu,%.3f\n", *item, START + 3600 * hour,
                                   50 + 10 * sin(hour * G_PI / 12) + g_rand_double_range(random, -1, 1));
    http_expect(daemon, 200, "POST", POINTS, table->str);
}

static void define_model(const Daemon *daemon, int horizon)
{
    g_autofree char *spec = g_strdup_printf(
        "{\"dataset\":\"d\",\"kind\":\"seasonal_naive\",\"horizon\":%d,\"retrain\":false}", horizon);
    json_decref(put_trained(daemon, "m", spec));
}

static int with_model(void **state)
{
    daemon_setup(state);
    post_hours(*state, 0, HOURS);
    define_model(*state, 24);
    return 0;
}

static json_t *forecast(const Daemon *daemon, const char *query)
{
    g_autofree char *path = g_strconcat(FORECAST "?", query, NULL);
    return http_json(daemon, 200, "GET", path, NULL);
}

/* A member of the first entry. */
static json_t *member(const json_t *reply, const char *name)
{
    return json_object_get(json_array_get(json_object_get(reply, "forecasts"), 0), name);
}

static size_t entry_count(const json_t *reply)
{
    return json_array_size(json_object_get(reply, "forecasts"));
}

static const char *first_time(const json_t *reply)
{
    return json_string_value(json_array_get(member(reply, "time"), 0));
}

static json_int_t version_now(const Daemon *daemon)
{
    json_auto_t *reply = forecast(daemon, "");
    return json_integer_value(json_object_get(reply, "version"));
}

static void test_parameters_shape_the_forecast(void **state)
{
    json_auto_t *plain = forecast(*state, "");
    assert_int_equal(entry_count(plain), 3);
    assert_string_equal(first_time(plain), "2024-01-11T00:00:00Z");
    assert_int_equal(json_object_size(member(plain, "quantiles")), 3);
    assert_near(json_number_value(json_array_get(member(plain, "mean"), 6)), 60, 2);

    json_auto_t *shaped =
        forecast(*state, "item=a%26b&item=d&field=y&horizon=6h&quantiles=0.95,0.05,0.95&samples=7"
                         "&history=5&as_of=2024-01-10T01:00:00+02:00&above=55");
    assert_int_equal(entry_count(shaped), 2);
    assert_string_equal(json_string_value(member(shaped, "item")), "a&b");
    assert_string_equal(first_time(shaped), "2024-01-10T00:00:00Z");
    assert_int_equal(json_array_size(member(shaped, "mean")), 6);
    assert_int_equal(json_object_size(member(shaped, "quantiles")), 2);
    assert_string_equal(json_object_iter_key(json_object_iter(member(shaped, "quantiles"))), "0.05");
    assert_int_equal(json_array_size(member(shaped, "samples")), 7);
    assert_int_equal(json_array_size(json_object_get(member(shaped, "history"), "value")), 5);
    assert_near(json_number_value(json_array_get(member(shaped, "probability"), 0)), 0, 0.05);
    assert_near(json_number_value(json_array_get(member(shaped, "probability"), 5)), 1, 0.05);

    json_auto_t *total = forecast(*state, "sum=items&sum=time&quantiles=");
    assert_int_equal(entry_count(total), 1);
    assert_near(json_number_value(json_array_get(member(total, "mean"), 0)), 3 * 24 * 50, 30);
    assert_int_equal(json_object_size(member(total, "quantiles")), 0);
}

static void test_flat_formats(void **state)
{
    json_auto_t *rows = forecast(*state, "format=rows");
    assert_int_equal(json_array_size(rows), 3 * 24);
    g_autoptr(Reply) csv = http_send(*state, "GET", FORECAST "?format=csv", NULL);
    assert_contains(csv->headers->str, "Content-Type: text/csv");
    assert_true(g_str_has_prefix(csv->body->str, "item,field,time,actual,mean,p10,p50,p90"));
}

static void test_wrong_parameters_are_named(void **state)
{
    const char *const cases[][2] = {
        {"quantiles=0.5,1", "not \"1\""},     {"quantiles=0.1,,0.9", "between 0 and 1"},
        {"quantiles=nan", "between 0 and 1"}, {"quantiles=0.1;0.9", "between 0 and 1"},
        {"horizon=0", "at least one step"},   {"horizon=soon", "horizon: "},
        {"samples=10001", "samples must be"}, {"history=x", "history must be"},
        {"sum=stores", "not \"stores\""},     {"above=inf", "above must be"},
        {"below=", "below must be"},          {"as_of=yesterday", "as_of: "},
        {"version=0", "version must be"},     {"format=xml", "format must be"},
        {"limit=0", "limit must be"},         {"quantile=0.5", "\"quantile\""},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autofree char *path = g_strconcat(FORECAST "?", cases[i][0], NULL);
        http_problem(*state, 400, "GET", path, NULL, cases[i][1]);
    }
    g_autoptr(GString) too_many = g_string_new(FORECAST "?quantiles=0.5");
    for (int i = 1; i <= 99; i++)
        g_string_append_printf(too_many, ",0.0%02d", i);
    http_problem(*state, 400, "GET", too_many->str, NULL, "at most 99");
    http_problem(*state, 404, "GET", FORECAST "?item=nobody", NULL, "nobody");
    http_problem(*state, 404, "GET", FORECAST "?version=9", NULL, "9");
    http_problem(*state, 404, "GET", "/v1/models/other/forecast", NULL, "other");
    assert_near(http_metric(*state, "forecastd_cache_entries"), 0, 0);
}

static void test_pages_link_to_the_next_from_the_cache_too(void **state)
{
    for (int pass = 0; pass < 2; pass++) {
        g_autoptr(Reply) first =
            http_send(*state, "GET", FORECAST "?item=a%26b&offset=0&item=c&limit=1", NULL);
        g_autofree char *link = reply_header_value(first, "Link");
        assert_string_equal(link, "<" FORECAST "?item=a%26b&item=c&limit=1&offset=1>; rel=\"next\"");
        *strchr(link, '>') = '\0';
        g_autoptr(Reply) last = http_send(*state, "GET", link + 1, NULL);
        assert_contains(last->body->str, "\"c\"");
        assert_null(strstr(last->headers->str, "Link:"));
    }
}

static long status_if_none_match(const Daemon *daemon, const char *tags)
{
    g_autofree char *header = g_strconcat("If-None-Match: ", tags, NULL);
    g_autoptr(Reply) reply = http_call(daemon, (Call){"GET", FORECAST, .headers = WORDS(header)});
    assert_contains(reply->headers->str, "ETag: \"");
    return reply->status;
}

static void test_an_etag_holds_until_the_forecast_changes(void **state)
{
    Daemon *daemon = *state;
    g_autoptr(Reply) first = http_send(daemon, "GET", FORECAST, NULL);
    g_autofree char *etag = reply_header_value(first, "ETag");
    g_autofree char *among_others = g_strconcat("\"x\", W/", etag, NULL);
    assert_int_equal(status_if_none_match(daemon, among_others), 304);
    assert_int_equal(status_if_none_match(daemon, "\"x\""), 200);
    assert_near(http_metric(daemon, MISSES), 1, 0);

    int connection = http_connect(daemon);
    http_write(connection, "GET " FORECAST " HTTP/1.0\r\nIf-None-Match: *\r\n\r\n");
    g_autofree char *bodiless = http_read_to_end(connection);
    assert_contains(bodiless, " 304 ");
    assert_true(g_str_has_suffix(bodiless, "\r\n\r\n"));

    daemon_restart(daemon);
    assert_int_equal(status_if_none_match(daemon, etag), 304);
    post_hours(daemon, HOURS, HOURS + 1);
    assert_int_equal(status_if_none_match(daemon, etag), 200);
}

typedef struct {
    const Daemon *daemon;
    atomic_bool stop;
    atomic_size_t failures;
} Readers;

static void *keep_reading(void *context)
{
    Readers *readers = context;
    while (!readers->stop) {
        g_autoptr(Reply) reply = http_send(readers->daemon, "GET", FORECAST "?", NULL);
        readers->failures += reply->status != 200;
    }
    return NULL;
}

static void test_no_reply_is_stale_while_others_keep_the_cache_busy(void **state)
{
    Daemon *daemon = *state;
    /* Static, because a failed assertion leaves the threads running. */
    static Daemon copy;
    static Readers readers = {.daemon = &copy};
    copy = *daemon;
    pthread_t threads[3];
    for (size_t i = 0; i < G_N_ELEMENTS(threads); i++)
        pthread_create(&threads[i], NULL, keep_reading, &readers);

    for (size_t hour = HOURS; hour < HOURS + 60; hour++) {
        post_hours(daemon, hour, hour + 1);
        g_autoptr(GDateTime) next = g_date_time_new_from_unix_utc(START + 3600 * (hour + 1));
        g_autofree char *expected = g_date_time_format_iso8601(next);
        json_auto_t *reply = forecast(daemon, "");
        assert_string_equal(first_time(reply), expected);
    }
    define_model(daemon, 12);
    assert_int_equal(version_now(daemon), 2);
    http_expect(daemon, 200, "PUT", "/v1/models/m/active", "{\"version\":1}");
    assert_int_equal(version_now(daemon), 1);

    readers.stop = true;
    for (size_t i = 0; i < G_N_ELEMENTS(threads); i++)
        pthread_join(threads[i], NULL);
    assert_int_equal(readers.failures, 0);
}

static void test_settings_and_deletions_reach_the_cache(void **state)
{
    Daemon *daemon = *state;
    assert_int_equal(version_now(daemon), 1);
    http_expect(daemon, 200, "DELETE", POINTS "?from=2024-01-10T00:00:00Z", NULL);
    json_auto_t *shortened = forecast(daemon, "");
    assert_string_equal(first_time(shortened), "2024-01-10T00:00:00Z");

    http_expect(daemon, 204, "DELETE", "/v1/models/m", NULL);
    http_expect(daemon, 404, "GET", FORECAST "?", NULL);
    define_model(daemon, 12);
    json_auto_t *of_the_new_model = forecast(daemon, "");
    assert_int_equal(json_array_size(member(of_the_new_model, "mean")), 12);

    http_expect(daemon, 200, "PUT", "/v1/datasets/d", "{\"timezone\":\"Asia/Tokyo\"}");
    json_auto_t *in_tokyo = forecast(daemon, "");
    assert_string_equal(first_time(in_tokyo), "2024-01-10T09:00:00+09:00");
}

static void test_identical_requests_share_one_computation(void **state)
{
    Daemon *daemon = *state;
    assert_int_equal(version_now(daemon), 1);
    Pending *pending[12];
    for (size_t i = 0; i < G_N_ELEMENTS(pending); i++)
        pending[i] = http_begin(daemon, (Call){.method = "GET", .path = FORECAST "?samples=5000"});
    g_autoptr(Reply) first = http_finish(pending[0]);
    assert_int_equal(first->status, 200);
    for (size_t i = 1; i < G_N_ELEMENTS(pending); i++) {
        g_autoptr(Reply) other = http_finish(pending[i]);
        assert_true(g_string_equal(other->body, first->body));
    }
    assert_near(http_metric(daemon, MISSES), 2, 0);
}

static void test_the_cache_keeps_what_is_in_use_within_its_size(void **state)
{
    Daemon *daemon = *state;
    daemon_set_flags(daemon, WORDS("--cache-size", "40K"));
    daemon_restart(daemon);
    for (int history = 1; history <= 20; history++) {
        g_autofree char *query = g_strdup_printf("history=%d", history);
        json_decref(forecast(daemon, ""));
        json_decref(forecast(daemon, query));
        assert_between(http_metric(daemon, "forecastd_cache_bytes"), 1, 40 << 10);
    }
    assert_near(http_metric(daemon, MISSES), 21, 0);

    double entries = http_metric(daemon, "forecastd_cache_entries");
    json_decref(forecast(daemon, "samples=100"));
    assert_near(http_metric(daemon, "forecastd_cache_entries"), entries, 0);
}

#define MODEL_TEST(test) cmocka_unit_test_setup_teardown(test, with_model, daemon_teardown)

int main(void)
{
    const struct CMUnitTest tests[] = {
        MODEL_TEST(test_parameters_shape_the_forecast),
        MODEL_TEST(test_flat_formats),
        MODEL_TEST(test_wrong_parameters_are_named),
        MODEL_TEST(test_pages_link_to_the_next_from_the_cache_too),
        MODEL_TEST(test_an_etag_holds_until_the_forecast_changes),
        MODEL_TEST(test_no_reply_is_stale_while_others_keep_the_cache_busy),
        MODEL_TEST(test_settings_and_deletions_reach_the_cache),
        MODEL_TEST(test_identical_requests_share_one_computation),
        MODEL_TEST(test_the_cache_keeps_what_is_in_use_within_its_size),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
