/* POST /v1/forecast. */
#include "service/instant.h"
#include "tests/support/orders.h"

#define CALL "/v1/forecast?horizon=3"
#define NAIVE CALL "&kind=seasonal_naive&params.season=1"
#define SHOPS "shop,what,day,sold\nx,a,2024-01-01,1\nx,a,2024-01-02,2\ny,b,2024-01-01,5\ny,b,2024-01-02,7\n"
#define WIDE "day,a,b,\"a,b\"\n2024-01-01,1,2,3\n2024-01-02,1,2,3\n2024-01-03,1,2,3\n"
#define SLOW_QUERY "kind=tsmixer&horizon=96&lookback=512&budget_seconds=300"

/* Days from 2024-01-01: a weekly pattern that is `lift` higher from day 100 on. */
static char *days_table(int days, double lift)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    GString *table = g_string_new("timestamp,sales\n");
    for (int day = 0; day < days; day++)
        g_string_append_printf(table, "%d,%.2f\n", FIRST_HOUR + 86400 * day,
                               50 + 10 * (day % 7) + g_rand_double(random) + (day >= 100 ? lift : 0));
    return g_string_free(table, false);
}

static double number_at(const json_t *json, const char *path)
{
    return json_number_value(json_at(json, path));
}

static void a_table_gets_its_forecast_and_nothing_is_stored(void **state)
{
    g_autofree char *table = days_table(140, 0);
    json_auto_t *reply = http_json(*state, 200, "POST", CALL, table);
    assert_string_equal(text_at(reply, "kind"), "auto");
    assert_string_equal(text_at(reply, "frequency"), "1d");
    assert_string_equal(text_at(reply, "read_as.time"), "timestamp");
    assert_string_equal(text_at(reply, "forecasts.0.time.0"), "2024-05-20T00:00:00Z");
    assert_near(number_at(reply, "forecasts.0.mean.0"), 50.5, 1.5);
    assert_near(number_at(reply, "forecasts.0.mean.2"), 70.5, 1.5);
    assert_int_equal(get_count(*state, "/v1/datasets") + get_count(*state, "/v1/jobs"), 0);
}

static void with_a_budget_it_answers_as_a_model_does(void **state)
{
    g_autofree char *table = days_table(140, 5);
    http_expect(*state, 200, "POST", "/v1/datasets/d/points", table);
    json_decref(put_trained(*state, "m",
                            "{\"dataset\": \"d\", \"horizon\": \"1w\", \"budget_seconds\": 60, \"seed\": 3, "
                            "\"refit\": false, \"max\": 100.5, \"min\": null}"));
#define ASKED "samples=2&history=2&above=80&quantiles=0.25&format="
    for (const char *const *format = WORDS("rows", "csv"); *format; format++) {
        g_autofree char *get = g_strconcat("/v1/models/m/forecast?" ASKED, *format, NULL);
        g_autofree char *post = g_strconcat(
            "/v1/forecast?horizon=1w&budget_seconds=60&seed=3&refit=False&max=100.5&min=null&" ASKED, *format,
            NULL);
        g_autofree char *stored = http_text(*state, 200, "GET", get, NULL);
        g_autofree char *instant = http_text(*state, 200, "POST", post, table);
        assert_string_equal(instant, stored);
    }
}

static void nothing_after_as_of_reaches_the_training(void **state)
{
    g_autofree char *cut = days_table(100, 0), *whole = days_table(140, 1000);
    g_autofree char *expected = http_text(*state, 200, "POST", CALL "&format=csv", cut);
    g_autofree char *got =
        http_text(*state, 200, "POST", CALL "&format=csv&as_of=2024-04-09T02:00:00+02:00", whole);
    assert_string_equal(got, expected);
}

static void item_and_field_name_columns(void **state)
{
    const char *url = NAIVE "&item=shop&field=what&value=sold&limit=1&offset=1";
    json_auto_t *reply = http_json(*state, 200, "POST", url, SHOPS);
    assert_string_equal(text_at(reply, "forecasts.0.item"), "y");
    assert_string_equal(text_at(reply, "forecasts.0.field"), "b");
    g_autoptr(Reply) first = http_send(*state, "POST", NAIVE "&item=shop&limit=1", SHOPS);
    assert_contains(first->headers->str, "offset=1");
}

static void commas_separate_targets_unless_a_field_has_that_name(void **state)
{
    json_auto_t *one = http_json(*state, 200, "POST", NAIVE "&targets=a,b", WIDE);
    assert_int_equal(json_array_size(json_at(one, "forecasts")), 1);
    assert_near(number_at(one, "forecasts.0.mean.0"), 3, 1e-6);
    json_auto_t *two = http_json(*state, 200, "POST", NAIVE "&targets=b,a", WIDE);
    assert_int_equal(json_array_size(json_at(two, "forecasts")), 2);
}

static void warnings_reach_the_user_in_every_format(void **state)
{
    const char *table = "day,sold,\"r\xc3\xa9mark\r\nX: y\"\n2024-01-01,1,fine\n2024-01-02,2,good\n";
    json_auto_t *nested = http_json(*state, 200, "POST", NAIVE, table);
    g_autoptr(Reply) flat = http_send(*state, "POST", NAIVE "&format=csv", table);
    g_autofree char *header = reply_header_value(flat, "Forecastd-Warning");
    assert_non_null(header);
    assert_true(g_str_is_ascii(header));
    json_auto_t *warning = json_loads(header, JSON_DECODE_ANY, NULL);
    assert_contains(json_string_value(warning), "r\xc3\xa9mark");
    assert_true(json_equal(warning, json_at(nested, "read_as.warnings.0")));
}

static void bad_input_is_told_its_cause(void **state)
{
    const char *const cases[][2] = {
        {"/v1/forecast", "?horizon=12"},
        {"/v1/forecast?horizon=0", "horizon must be"},
        {CALL "&kind=prophet", "kind cannot be"},
        {CALL "&params.depth=3", "no parameter \"depth\""},
        {CALL "&param.depth=3", "unknown query parameter"},
        {NAIVE "&params.season=2", "only once"},
        {CALL "&version=1", "unknown query parameter"},
        {CALL "&budget_seconds=301", "PUT a model"},
        {CALL "&min=low", "min must be"},
        {CALL "&as_of=then", "as_of"},
        {CALL "&quantiles=2", "quantiles must be"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++)
        http_problem(*state, 400, "POST", cases[i][0], WIDE, cases[i][1]);
    http_problem(*state, 400, "POST", CALL, "day,a\n2024-01-01,1\nsoon,2\n", "line 3");
    http_problem(*state, 422, "POST", CALL "&as_of=2020-01-01", WIDE, "as_of is before");
    http_problem(*state, 422, "POST", CALL, "[]", "no values");
}

static void it_keeps_to_the_memory_budget(void **state)
{
    daemon_set_flags(*state, WORDS("--job-memory", "1M"));
    daemon_start(*state);
    http_problem(*state, 413, "POST", NAIVE, WIDE, "job-memory");
}

static size_t count_parked(const Daemon *daemon)
{
    return (size_t)http_metric(daemon, "forecastd_http_requests_parked");
}

static void long_ones_wait_in_a_bounded_queue_until_a_stop(void **state)
{
    Daemon *daemon = *state;
    daemon_set_flags(daemon, WORDS("--threads", "1"));
    daemon_start(daemon);
    post_large_dataset(daemon);
    put_running(daemon, "slow", SLOW_SPEC(""));
    g_autofree char *table = days_table(3000, 0);
    Call slow = {.method = "POST", .path = "/v1/forecast?" SLOW_QUERY, .body = table};
    Pending *waiting[INSTANT_MOST_ORDERS];
    for (size_t i = 0; i < INSTANT_MOST_ORDERS; i++) {
        if (i == INSTANT_MOST_ORDERS - 1)
            http_expect(daemon, 200, "POST", NAIVE, WIDE); /* passes them all */
        waiting[i] = http_begin(daemon, slow);
        await_true(count_parked(daemon) == i + 1);
    }
    g_autoptr(Reply) refused = http_send(daemon, "POST", NAIVE, WIDE);
    assert_problem(refused, 503, "too many tables");
    assert_contains(refused->headers->str, "Retry-After");

    daemon_stop(daemon);
    for (size_t i = 0; i < INSTANT_MOST_ORDERS; i++) {
        g_autoptr(Reply) reply = http_finish(waiting[i]);
        assert_problem(reply, 503, "stopping");
    }
}

static void a_stop_cancels_the_one_that_runs(void **state)
{
    g_autofree char *table = days_table(3000, 0);
    Pending *running =
        http_begin(*state, (Call){.method = "POST", .path = "/v1/forecast?" SLOW_QUERY, .body = table});
    await_true(http_metric(*state, "forecastd_job_memory_bytes") > 0);
    daemon_stop(*state);
    g_autoptr(Reply) reply = http_finish(running);
    assert_problem(reply, 503, "stopping");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        DAEMON_TEST(a_table_gets_its_forecast_and_nothing_is_stored),
        DAEMON_TEST(with_a_budget_it_answers_as_a_model_does),
        DAEMON_TEST(nothing_after_as_of_reaches_the_training),
        DAEMON_TEST(item_and_field_name_columns),
        DAEMON_TEST(commas_separate_targets_unless_a_field_has_that_name),
        DAEMON_TEST(warnings_reach_the_user_in_every_format),
        DAEMON_TEST(bad_input_is_told_its_cause),
        UNSTARTED_DAEMON_TEST(it_keeps_to_the_memory_budget),
        UNSTARTED_DAEMON_TEST(long_ones_wait_in_a_bounded_queue_until_a_stop),
        DAEMON_TEST(a_stop_cancels_the_one_that_runs),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
