/* A dataset with points in office hours only. */
#include "tests/support/http.h"

/* Weekdays from 9:00 to 16:00, up to Friday 29 March 2024; the value is the hour. Berlin's clocks change
 * next. */
static char *office_table(void)
{
    GString *table = g_string_new("time,y\n");
    for (int day = 4; day <= 29; day++)
        for (int hour = 9; hour < 17 && (day - 4) % 7 < 5; hour++)
            g_string_append_printf(table, "2024-03-%02d %02d:00,%d\n", day, hour, hour);
    return g_string_free(table, false);
}

static void assert_monday(Daemon *daemon, const char *method, const char *path, const char *body)
{
    json_auto_t *reply = http_json(daemon, 200, method, path, body);
    const json_t *entry = json_array_get(json_object_get(reply, "forecasts"), 0);
    const json_t *times = json_object_get(entry, "time");
    assert_int_equal(json_array_size(times), 8);
    assert_string_equal(json_string_value(json_array_get(times, 0)), "2024-04-01T09:00:00+02:00");
    for (size_t step = 0; step < 8; step++)
        assert_near(json_number_value(json_array_get(json_object_get(entry, "mean"), step)), 9 + step, 0.01);
}

static void test_a_stored_model_skips_closed_time_and_its_points(void **state)
{
    Daemon *daemon = *state;
    g_autofree char *table = office_table();
    http_expect(daemon, 200, "POST", "/v1/datasets/d/points?timezone=Europe/Berlin", table);
    json_auto_t *summary = http_json(daemon, 200, "GET", "/v1/datasets/d", NULL);
    assert_true(
        g_str_has_suffix(json_string_value(json_object_get(summary, "open")), "Fri 09:00 to Fri 16:00"));
    reply_free(http_send(daemon, "PUT", "/v1/models/m?wait=true",
                         "{\"dataset\": \"d\", \"kind\": \"seasonal_naive\", \"horizon\": \"1d\"}"));
    daemon_restart(daemon);
    http_expect(daemon, 200, "POST", "/v1/datasets/d/points", "time,y\n2024-03-29 17:00,999\n");
    assert_monday(daemon, "GET", "/v1/models/m/forecast", NULL);
}

static void test_a_stated_frequency_skips_on_request(void **state)
{
    g_autofree char *table = office_table();
    assert_monday(
        *state, "POST",
        "/v1/forecast?kind=seasonal_naive&horizon=1d&frequency=1h&skip_closed=true&timezone=Europe/Berlin",
        table);
}

static void test_a_fold_skips_closed_days_unless_told_otherwise(void **state)
{
    static const struct {
        const char *extra, *first;
    } cases[] = {{"", "2024-04-01T00:00:00Z"},
                 {"&skip_closed=false", "2024-03-30T00:00:00Z"},
                 {"&absent=zero", "2024-03-30T00:00:00Z"}};
    g_autofree char *table = office_table();
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autofree char *path = g_strconcat(
            "/v1/forecast?kind=seasonal_naive&horizon=2&frequency=1d&aggregate=sum", cases[i].extra, NULL);
        json_auto_t *reply = http_json(*state, 200, "POST", path, table);
        const json_t *times = json_object_get(json_array_get(json_object_get(reply, "forecasts"), 0), "time");
        assert_string_equal(json_string_value(json_array_get(times, 0)), cases[i].first);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        DAEMON_TEST(test_a_stored_model_skips_closed_time_and_its_points),
        DAEMON_TEST(test_a_stated_frequency_skips_on_request),
        DAEMON_TEST(test_a_fold_skips_closed_days_unless_told_otherwise),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
