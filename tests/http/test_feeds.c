#define ZLIB_CONST
#include <inttypes.h>
#include <zlib.h>

#include "tests/support/http.h"
#include "tests/support/write_request.h"

#define DATASET "/v1/datasets/d"
#define WRITE "/write?db=d&precision=s"
#define START INT64_C(1700000040) /* 2023-11-14T22:14:00Z */

/* Empties the request. */
static void remote_write(const Daemon *daemon, GString *request, long status)
{
    g_autoptr(GString) body = write_request_compress(request->str, request->len);
    g_autoptr(Reply) reply = http_call(daemon, (Call){"POST", DATASET "/prometheus", body->str, body->len,
                                                      WORDS("Content-Encoding: snappy")});
    if (reply->status != status)
        fail_msg("%ld, not %ld: %s", reply->status, status, reply->body->str);
    g_string_truncate(request, 0);
}

static json_int_t figure(const Daemon *daemon, const char *key)
{
    json_auto_t *summary = http_json(daemon, 200, "GET", DATASET, NULL);
    assert_true(json_is_integer(json_object_get(summary, key)));
    return json_integer_value(json_object_get(summary, key));
}

static void test_remote_write_is_durable_and_idempotent(void **state)
{
    Daemon *daemon = *state;
    g_autoptr(GString) request = g_string_new(NULL);
    for (int attempt = 0; attempt < 2; attempt++) {
        write_request_sample(request, WORDS("__name__", "load", "job", "node"), START * 1000, 1.5);
        write_request_sample(request, WORDS("__name__", "far"), g_get_real_time(), 1);
        remote_write(daemon, request, 400);
        daemon_kill(daemon);
        daemon_start(daemon);
        assert_int_equal(figure(daemon, "points"), 1);
        assert_int_equal(figure(daemon, "attributes"), 1);
    }
    http_contains(daemon, "GET", DATASET "/points?format=csv", NULL,
                  "job=node,load,2023-11-14T22:14:00Z,1.5");
    http_contains(daemon, "GET", DATASET "/attributes?format=csv", NULL, "job=node,job,node");
    http_contains(daemon, "GET", DATASET, NULL, "\"30d\"");
    g_autoptr(Reply) newer = http_call(
        daemon, (Call){"POST", DATASET "/prometheus", "x", 0,
                       WORDS("Content-Type: application/x-protobuf;proto=io.prometheus.write.v2.Request")});
    assert_problem(newer, 415, "remote write 1.0");
}

static void test_what_telegraf_sends(void **state)
{
    Daemon *daemon = *state;
    daemon_set_variable(daemon, "FORECASTD_TOKEN", "0123456789abcdef");
    daemon_start(daemon);
    const char *const *basic = WORDS("Authorization: Basic dTowMTIzNDU2Nzg5YWJjZGVm");
    const char *const *token = WORDS("Authorization: Token 0123456789abcdef", "Content-Encoding: gzip");
    const char *line = "cpu,host=a usage=2.5,note=\"x\" 1700000040000000000\n";
    Bytef gzipped[256];
    z_stream stream = {.next_in = (const Bytef *)line,
                       .avail_in = strlen(line),
                       .next_out = gzipped,
                       .avail_out = sizeof gzipped};
    deflateInit2(&stream, 1, Z_DEFLATED, MAX_WBITS + 16, 8, Z_DEFAULT_STRATEGY);
    assert_int_equal(deflate(&stream, Z_FINISH), Z_STREAM_END);
    deflateEnd(&stream);
    const struct {
        Call call;
        long status;
        const char *words;
    } steps[] = {
        {{"GET", "/ping", NULL, 0, NULL}, 204, ""},
        {{"POST", "/write?db=d", line, 0, NULL}, 401, "Authorization"},
        {{"POST", "/write?db=d", line, 0, WORDS("Authorization: Basic dTp4")}, 401, "password"},
        {{"POST", "/write?db=d", line, 0, WORDS("Authorization: Token x")}, 401, "wrong"},
        {{"POST", "/write?db=d", line, 0, WORDS(basic[0], "Origin: https://page.example")},
         403,
         "another origin"},
        {{"POST", "/query", "q=CREATE+DATABASE+%22d%22", 0, basic}, 200, "statement_id"},
        {{"POST", "/query?q=show+databases", "", 0, basic}, 200, "[[\"d\"]]"},
        {{"POST", "/query?q=DROP+DATABASE+d", "", 0, basic}, 400, "\"error\":\"q must be"},
        {{"POST", "/write?db=d&rp=&consistency=any&u=root&p=root", line, 0, basic}, 204, ""},
        {{"POST", "/api/v2/write?org=o&bucket=d/autogen", gzipped, stream.total_out, token}, 204, ""},
        {{"POST", "/api/v2/write?bucket=d", gzipped, stream.total_out - 1, token}, 400, "cut short"},
        {{"POST", "/write?db=a+b", line, 0, basic}, 400, "not a valid name"},
        {{"POST", "/write?db=e", "nonsense", 0, basic}, 400, "partial write: 0 samples stored; 1 invalid"},
        {{"GET", "/v1/datasets/e", NULL, 0, basic}, 404, ""},
        {{"GET", DATASET "/points?format=csv", NULL, 0, basic},
         200,
         "host=a,cpu_usage,2023-11-14T22:14:00Z,2.5"},
        {{"GET", "/metrics", NULL, 0, basic}, 200, "forecastd_feed_samples_total{outcome=\"skipped\"} 2\n"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(steps); i++) {
        g_autoptr(Reply) reply = http_call(daemon, steps[i].call);
        assert_contains(reply->body->str, steps[i].words);
        assert_int_equal(reply->status, steps[i].status);
    }
}

static void test_retention(void **state)
{
    Daemon *daemon = *state;
    http_expect(daemon, 200, "PUT", DATASET, "{}");
    http_expect(daemon, 204, "POST", WRITE, "m,pod=old x=1 1600000000\nm,pod=new x=2 1700000000");
    http_contains(daemon, "GET", DATASET, NULL, "\"retention\":null");
    http_expect(daemon, 200, "PUT", DATASET, "{\"retention\": \"1d\"}");
    assert_int_equal(figure(daemon, "attributes"), 1);
    http_problem(daemon, 400, "POST", WRITE, "m,pod=old x=1 1600000000\nm,pod=new x=2 1700000001",
                 "1 samples stored; 1 refused as older");
    assert_int_equal(figure(daemon, "points"), 2);
}

static void test_the_default_retention_deletes_no_posted_history(void **state)
{
    Daemon *daemon = *state;
    const char *table = "time,sales\n2020-01-01,1\n2020-01-02,2\n";
    http_expect(daemon, 200, "POST", "/query?q=create+database+d", "");
    daemon_restart(daemon);
    http_expect(daemon, 200, "PUT", DATASET, "{\"timezone\": \"UTC\"}");
    http_problem(daemon, 409, "POST", DATASET "/points", table, "keeps 30 days");
    http_problem(daemon, 409, "POST", DATASET "/points?dry_run=true", table, "keeps 30 days");
    http_problem(daemon, 409, "POST", DATASET "/documents", "time,text\n2020-01-01,news\n", "keeps 30 days");
    g_autofree char *recent = g_strdup_printf("timestamp,sales\n%" PRId64 ",1\n", g_get_real_time() / 1000);
    http_expect(daemon, 200, "POST", DATASET "/points?time_unit=ms", recent);
    http_expect(daemon, 200, "PUT", DATASET, "{\"retention\": \"100y\"}");
    http_expect(daemon, 200, "POST", DATASET "/points", table);
    assert_int_equal(figure(daemon, "points"), 3);
}

static void test_a_clock_that_is_ahead_ends_no_other_series(void **state)
{
    Daemon *daemon = *state;
    int64_t now = g_get_real_time() / G_TIME_SPAN_MINUTE * 60;
    g_autoptr(GString) lines = g_string_new(NULL);
    for (int64_t time = now - 3600; time <= now; time += 60)
        g_string_append_printf(lines,
                               "m,host=right value=1 %" PRId64 "\nm,host=ahead value=2 %" PRId64
                               "\nm,host=gone value=4 %" PRId64 "\n",
                               time, time + 3000, time - 3000);
    http_expect(daemon, 204, "POST", WRITE, lines->str);
    http_expect(daemon, 200, "PUT", "/v1/models/m?wait=true",
                "{\"dataset\": \"d\", \"horizon\": 5, \"kind\": \"seasonal_naive\"}");
    g_autofree char *gauges = http_text(daemon, 200, "GET", "/v1/models/m/forecast?format=prometheus", NULL);
    assert_contains(gauges, "host=\"right\",lead=\"1m\"} 1\n");
    assert_null(strstr(gauges, "gone"));
}

static void test_a_total_outlasts_an_outage(void **state)
{
    Daemon *daemon = *state;
    g_autoptr(GString) lines = g_string_new(NULL);
    for (int64_t k = 0; k < 100; k += k == 70 ? 25 : 1)
        g_string_append_printf(lines, "m,host=a value=1 %" PRId64 "\nm,host=b value=2 %" PRId64 "\n",
                               START + 60 * k, START + 60 * k);
    http_expect(daemon, 204, "POST", WRITE, lines->str);
    http_expect(daemon, 200, "PUT", "/v1/models/m?wait=true",
                "{\"dataset\": \"d\", \"horizon\": 2, \"kind\": \"seasonal_naive\"}");
    http_contains(daemon, "GET", "/v1/models/m/forecast?sum=items", NULL, "\"mean\":[3,3]");
}

static void test_the_cap_on_series(void **state)
{
    Daemon *daemon = *state;
    daemon_set_flags(daemon, WORDS("--max-series", "2"));
    daemon_start(daemon);
    http_problem(daemon, 400, "POST", WRITE,
                 "a value=1 1700000000\nb value=1 1700000000\nc value=1 1700000000",
                 "2 samples stored; 1 of new series refused");
    http_problem(daemon, 400, "POST", WRITE, "c value=1 1700000001\na value=1 1700000001",
                 "1 samples stored");
    assert_near(http_metric(daemon, "forecastd_feed_samples_total{outcome=\"over_cap\"}"), 2, 0);
    g_autofree char *log = daemon_log(daemon);
    assert_contains(log, "max-series");
    assert_ptr_equal(strstr(log, "max-series"), g_strrstr(log, "max-series"));
    const char *table = "timestamp,a,z\n2023-11-14T22:14:00Z,1,2\n";
    http_problem(daemon, 422, "POST", DATASET "/points", table, "1 new series, and max-series (2)");
    http_problem(daemon, 422, "POST", DATASET "/points?dry_run=true", table, "max-series");
    assert_int_equal(figure(daemon, "points"), 3);

    g_autoptr(GString) request = g_string_new(NULL);
    write_request_sample(request, WORDS("__name__", "b"), START * 1000, stale_marker());
    remote_write(daemon, request, 204);
    daemon_restart(daemon);
    http_expect(daemon, 204, "POST", WRITE, "b value=1 1700000000"); /* a repeat does not revive it */
    assert_int_equal(figure(daemon, "live_series"), 1);
    assert_int_equal(figure(daemon, "points_over_cap"), 2);
    http_expect(daemon, 204, "POST", WRITE, "c value=1 1700200000");
    /* By now a has been silent for two days. */
    http_expect(daemon, 204, "POST", WRITE, "e value=1 1700200000");
    assert_int_equal(figure(daemon, "live_series"), 2);
    http_expect(daemon, 204, "POST", WRITE, "b value=1 1700200000");
    assert_int_equal(figure(daemon, "live_series"), 3);
}

/* Checks that the model of this target has no covariates, and forecasts one series at about that level. */
static void assert_forecast(const Daemon *daemon, const char *target, double level)
{
    g_autofree char *spec = g_strdup_printf(
        "{\"dataset\": \"d\", \"horizon\": 3, \"targets\": [\"%s\"], \"kind\": \"seasonal_naive\"}", target);
    g_autofree char *path = g_strdup_printf("/v1/models/%s?wait=true", target);
    g_autofree char *model = http_text(daemon, 200, "PUT", path, spec);
    assert_contains(model, "\"past\":[]");
    g_autofree char *forecast_path = g_strdup_printf("/v1/models/%s/forecast", target);
    json_auto_t *forecast = http_json(daemon, 200, "GET", forecast_path, NULL);
    const json_t *entries = json_object_get(forecast, "forecasts");
    assert_int_equal(json_array_size(entries), 1);
    assert_near(json_number_value(json_array_get(json_object_get(json_array_get(entries, 0), "mean"), 0)),
                level, 0.01);
}

static void test_models_on_a_feed(void **state)
{
    Daemon *daemon = *state;
    g_autoptr(GString) request = g_string_new(NULL);
    write_request_metadata(request, "sent", METRIC_COUNTER);
    write_request_metadata(request, "queue_count", METRIC_GAUGE);
    remote_write(daemon, request, 204);
    for (int64_t k = 0; k < 60; k++) {
        int64_t time = (START + 60 * k) * 1000;
        write_request_sample(request, WORDS("__name__", "hits_total", "job", "a"), time, 120 * (double)k);
        write_request_sample(request, WORDS("__name__", "sent", "job", "b"), time, 180 * (double)k);
        write_request_sample(request, WORDS("__name__", "queue_count"), time, 7);
        write_request_sample(request, WORDS("__name__", "bare"), time, (double)(k % 5));
    }
    remote_write(daemon, request, 204);
    daemon_restart(daemon);
    assert_forecast(daemon, "hits_total", 2);
    assert_forecast(daemon, "sent", 3);
    assert_forecast(daemon, "queue_count", 7);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        DAEMON_TEST(test_remote_write_is_durable_and_idempotent),
        UNSTARTED_DAEMON_TEST(test_what_telegraf_sends),
        DAEMON_TEST(test_retention),
        DAEMON_TEST(test_the_default_retention_deletes_no_posted_history),
        DAEMON_TEST(test_a_clock_that_is_ahead_ends_no_other_series),
        DAEMON_TEST(test_a_total_outlasts_an_outage),
        UNSTARTED_DAEMON_TEST(test_the_cap_on_series),
        DAEMON_TEST(test_models_on_a_feed),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
