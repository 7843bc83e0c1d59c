/* A forecast as dashboards ask for it: by range, as gauges and as a chart. */
#include "tests/support/http.h"

#define FORECAST "/v1/models/m/forecast"
#define GAUGES FORECAST "?format=prometheus"
#define CHART FORECAST "?format=svg"
#define POINTS "/v1/datasets/d/points"
#define HOURS 100
#define MISSING_HOUR 90

/* Of the newest point, in seconds: half an hour ago, so that no step begins while a test runs. */
static int64_t newest;

static int64_t time_of(int hour)
{
    return newest - 3600 * (int64_t)(HOURS - 1 - hour);
}

/* The value is the hour's number, so it is 99 now and rises by 1 an hour. */
static void post_ramp(const Daemon *daemon, const char *item, int hours)
{
    g_autoptr(GString) table = g_string_new("item,time,y\n");
    for (int hour = 0; hour < hours; hour++)
        if (hour != MISSING_HOUR)
            g_string_append_printf(table, "%s,%" G_GINT64_FORMAT ",%.2f\n", item, time_of(hour),
                                   hour + 0.01 * (hour % 3));
    http_expect(daemon, 200, "POST", POINTS, table->str);
}

static void train(const Daemon *daemon)
{
    json_decref(
        put_trained(daemon, "m", "{\"dataset\":\"d\",\"kind\":\"ets\",\"horizon\":12,\"retrain\":false}"));
}

static int with_model(void **state)
{
    newest = g_get_real_time() / G_USEC_PER_SEC - 1800;
    daemon_setup(state);
    post_ramp(*state, "a", HOURS);
    post_ramp(*state, "b", HOURS);
    train(*state);
    return 0;
}

/* NaN if there is none. */
static double gauge(const char *text, const char *name, const char *item, const char *labels)
{
    g_autofree char *start = g_strdup_printf(
        "\nforecastd_forecast_%s{model=\"m\",item=\"%s\",field=\"y\"%s} ", name, item, labels);
    const char *line = strstr(text, start);
    return line ? g_ascii_strtod(line + strlen(start), NULL) : NAN;
}

static void test_leads_count_from_the_clock(void **state)
{
    post_ramp(*state, "late", HOURS - 8);
    post_ramp(*state, "stalled", HOURS - 12);
    post_ramp(*state, "ended", HOURS - 40);
    g_autofree char *text = http_text(*state, 200, "GET", GAUGES "&above=103.5", NULL);
    assert_near(gauge(text, "mean", "a", ",lead=\"0s\""), 100, 0.3);
    assert_near(gauge(text, "mean", "a", ",lead=\"3h\""), 102, 0.3);
    assert_near(gauge(text, "quantile", "a", ",q=\"0.5\",lead=\"6h\""), 105, 0.3);
    assert_near(gauge(text, "mean", "late", ",lead=\"3h\""), 102, 0.3);
    assert_true(isnan(gauge(text, "mean", "late", ",lead=\"6h\"")));
    assert_true(isnan(gauge(text, "mean", "stalled", ",lead=\"1h\"")));
    assert_near(gauge(text, "reach_seconds", "stalled", ""), -1800, 300);
    assert_null(strstr(text, "\"ended\""));

    assert_near(gauge(text, "probability_by", "a", ",above=\"103.5\",lead=\"3h\""), 0, 0.05);
    assert_near(gauge(text, "probability_by", "a", ",above=\"103.5\",lead=\"6h\""), 1, 0.05);
    double crossing = gauge(text, "crossing_seconds", "a", ",above=\"103.5\"");
    assert_near(crossing, 4.5 * 3600, 300);
    g_usleep(5000);
    g_autofree char *later = http_text(*state, 200, "GET", GAUGES "&above=103.5", NULL);
    assert_true(gauge(later, "crossing_seconds", "a", ",above=\"103.5\"") < crossing);

    g_autofree char *chosen =
        http_text(*state, 200, "GET", GAUGES "&item=a&lead=120m,9h&lead=9h&below=-5", NULL);
    assert_int_equal(occurrences(chosen, "\nforecastd_forecast_mean{"), 2);
    assert_near(gauge(chosen, "mean", "a", ",lead=\"120m\""), 101, 0.3);
    assert_true(isinf(gauge(chosen, "crossing_seconds", "a", ",below=\"-5\"")));
}

static void test_attributes_become_labels(void **state)
{
    http_expect(*state, 200, "POST", "/v1/datasets/d/attributes",
                "[{\"item\":\"a\",\"job\":\"x\\\"\\\\\\ny\",\"model\":\"T\",\"k.v\":\"p\",\"k_v\":\"q\","
                "\"9\":2.5,\"__x\":\"z\"}]");
    g_autofree char *text = http_text(*state, 200, "GET", GAUGES, NULL);
    assert_contains(
        text,
        "{model=\"m\",item=\"a\",field=\"y\",exported_9=\"2.5\",exported___x=\"z\",job=\"x\\\"\\\\\\ny\","
        "exported_k_v=\"p\",k_v=\"q\",exported_model=\"T\",lead=\"1h\"} ");
    assert_contains(text, "forecastd_forecast_truncated{model=\"m\"} 0\n");
    g_autofree char *totals = http_text(*state, 200, "GET", GAUGES "&sum=items&by=model&limit=1", NULL);
    assert_contains(totals, "{model=\"m\",field=\"y\",sum=\"items\",exported_model=\"T\",lead=\"1h\"} ");
    assert_contains(totals, "forecastd_forecast_truncated{model=\"m\"} 1\n");
}

static void test_what_cannot_be_shown_is_refused(void **state)
{
    http_problem(*state, 400, "GET", GAUGES "&lead=3", NULL, "with units");
    http_problem(*state, 422, "GET", GAUGES "&lead=2d", NULL, "beyond the horizon");
    http_problem(*state, 400, "GET", GAUGES "&sum=time", NULL, "no lead");
    http_problem(*state, 400, "GET", GAUGES "&history=3", NULL, "history does not go");
    http_problem(*state, 400, "GET", FORECAST "?lead=1h", NULL, "format=prometheus");
    http_problem(*state, 400, "GET", CHART "&limit=49", NULL, "1 to 48");
    http_problem(*state, 400, "GET", POINTS "?format=svg", NULL, "format must be");
    http_problem(*state, 400, "GET", FORECAST "?from=2024-02-01&to=2024-01-01", NULL, "swap");
    http_problem(*state, 422, "POST", "/v1/forecast?horizon=2&kind=theta&time_unit=step&format=prometheus",
                 "t,y\n1,1\n2,2\n3,4\n4,3\n5,5\n6,6\n", "counts steps");
}

static json_t *get_range(const Daemon *daemon, const char *format, int from, int to)
{
    g_autofree char *path =
        g_strdup_printf(FORECAST "?format=%s&from=%" G_GINT64_FORMAT "000&to=%" G_GINT64_FORMAT "000", format,
                        time_of(from), time_of(to));
    return http_json(daemon, 200, "GET", path, NULL);
}

static void test_a_range_has_its_actuals_and_steps_in_time_order(void **state)
{
    static const int ranges[][2] = {{80, 104}, {3, 7}, {102, 103}, {-50, 500}, {200, 300}};
    for (size_t r = 0; r < G_N_ELEMENTS(ranges); r++) {
        int first = MAX(ranges[r][0], 0), last = MIN(ranges[r][1], HOURS + 11);
        json_auto_t *rows = get_range(*state, "rows", ranges[r][0], ranges[r][1]);
        assert_int_equal(json_array_size(rows), 2 * MAX(last - first + 1, 0));
        for (size_t k = 0; k < json_array_size(rows); k++) {
            json_t *row = json_array_get(rows, k);
            int hour = first + (int)(k / 2);
            assert_string_equal(json_string_value(json_object_get(row, "item")), k % 2 ? "b" : "a");
            assert_true(json_is_null(json_object_get(row, hour < HOURS ? "p50" : "actual")));
            json_t *value = json_object_get(row, hour < HOURS ? "actual" : "p50");
            if (hour == MISSING_HOUR)
                assert_true(json_is_null(value));
            else
                assert_near(json_number_value(value), hour, 0.4);
        }
    }
    json_auto_t *nested = get_range(*state, "json", 102, 103);
    json_t *entry = json_array_get(json_object_get(nested, "forecasts"), 0);
    json_t *high = json_object_get(json_object_get(entry, "quantiles"), "0.9");
    assert_int_equal(json_array_size(json_object_get(entry, "time")), 2);
    assert_int_equal(json_array_size(high), 2);
    assert_near(json_number_value(json_array_get(high, 0)), 102, 0.4);
}

static void assert_well_formed(const char *svg)
{
    g_autoptr(GMarkupParseContext) parser = g_markup_parse_context_new(&(GMarkupParser){0}, 0, NULL, NULL);
    assert_true(g_markup_parse_context_parse(parser, svg, -1, NULL) &&
                g_markup_parse_context_end_parse(parser, NULL));
    assert_null(strstr(svg, "nan"));
}

static void test_a_chart_keeps_names_as_text_and_shows_gaps(void **state)
{
    post_ramp(*state, "<script>&\x01", HOURS);
    g_autoptr(Reply) reply = http_send(*state, "GET", CHART "&limit=1", NULL);
    g_autofree char *type = reply_header_value(reply, "Content-Type");
    g_autofree char *policy = reply_header_value(reply, "Content-Security-Policy");
    assert_string_equal(type, "image/svg+xml");
    assert_contains(policy, "default-src 'none'");
    const char *svg = reply->body->str;
    assert_well_formed(svg);
    assert_contains(svg, "y · &lt;script&gt;&amp; </text>");
    assert_contains(svg, "offset=1");
    const char *actuals = strstr(svg, "<path class=\"actual\" d=");
    assert_non_null(actuals);
    assert_int_equal(occurrences(actuals, "M"), 2);
    assert_int_equal(occurrences(actuals, "L"), 42 - 1 - 2);

    for (const char *const *path =
             WORDS(CHART "&sum=time", CHART "&quantiles=&horizon=1&history=0", CHART "&to=2001-01-01",
                   CHART "&offset=9", CHART "&above=1e308&below=-1e308");
         *path; path++) {
        g_autofree char *other = http_text(*state, 200, "GET", *path, NULL);
        assert_well_formed(other);
    }
}

static char *fill_variables(const char *url)
{
    g_autofree char *from = g_strdup_printf("%" G_GINT64_FORMAT "000", time_of(0));
    g_autofree char *to = g_strdup_printf("%" G_GINT64_FORMAT "000", time_of(2 * HOURS));
    const char *const *values = WORDS("${model}", "m", "${item:percentencode}", "a", "${field:percentencode}",
                                      "y", "${__from}", from, "${__to}", to);
    GString *path = g_string_new(url);
    for (; *values; values += 2)
        g_string_replace(path, values[0], values[1], 0);
    return g_string_free(path, false);
}

/* Whether it has a row yet. */
static bool check_query(const Daemon *daemon, const json_t *query)
{
    g_autofree char *path = fill_variables(json_string_value(json_object_get(query, "url")));
    json_auto_t *reply = http_json(daemon, 200, "GET", path, NULL);
    const char *root = json_string_value(json_object_get(query, "root_selector"));
    json_t *rows = *root ? json_object_get(reply, root) : reply, *columns = json_object_get(query, "columns");
    assert_true(json_is_array(rows));
    for (size_t c = 0; c < json_array_size(columns) && json_array_size(rows); c++) {
        const char *name = json_string_value(json_object_get(json_array_get(columns, c), "selector"));
        if (!json_object_get(json_array_get(rows, 0), name))
            fail_msg("%s has no column %s", path, name);
    }
    return json_array_size(rows) > 0;
}

static void test_the_grafana_dashboard_asks_for_what_there_is(void **state)
{
    json_auto_t *dashboard = json_load_file(SOURCE_DIR "/examples/grafana-dashboard.json", 0, NULL);
    json_t *variables = json_object_get(json_object_get(dashboard, "templating"), "list");
    json_t *panels = json_object_get(dashboard, "panels");
    assert_true(json_array_size(variables) > 1 && json_array_size(panels) > 0);
    /* The first is the data source. */
    for (size_t v = 1; v < json_array_size(variables); v++)
        assert_true(
            check_query(*state, json_object_get(json_object_get(json_array_get(variables, v), "query"),
                                                "infinityQuery")));

    g_autofree char *spike = g_strdup_printf("item,time,y\na,%" G_GINT64_FORMAT ",500\n", time_of(HOURS));
    http_expect(*state, 200, "POST", POINTS, spike);
    for (size_t p = 0; p < json_array_size(panels); p++)
        await_true(
            check_query(*state, json_array_get(json_object_get(json_array_get(panels, p), "targets"), 0)));
}

#define MODEL_TEST(test) cmocka_unit_test_setup_teardown(test, with_model, daemon_teardown)

int main(void)
{
    const struct CMUnitTest tests[] = {
        MODEL_TEST(test_leads_count_from_the_clock),
        MODEL_TEST(test_attributes_become_labels),
        MODEL_TEST(test_what_cannot_be_shown_is_refused),
        MODEL_TEST(test_a_range_has_its_actuals_and_steps_in_time_order),
        MODEL_TEST(test_a_chart_keeps_names_as_text_and_shows_gaps),
        MODEL_TEST(test_the_grafana_dashboard_asks_for_what_there_is),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
