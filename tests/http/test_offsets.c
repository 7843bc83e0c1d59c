/* Points whose stamps carry offsets, in a dataset without a zone. */
#include "tests/support/http.h"

/* From 20 March to 26 October 2024, as Berlin writes them: 1 an hour, and 5 at 9:00. The clocks go back next.
 */
static char *hourly_table(void)
{
    g_autoptr(GTimeZone) zone = g_time_zone_new_identifier("Europe/Berlin");
    g_autoptr(GDateTime) first = g_date_time_new(zone, 2024, 3, 20, 0, 0, 0);
    GString *table = g_string_new("time,y\n");
    for (int hour = 0; hour < 221 * 24 - 1; hour++) {
        g_autoptr(GDateTime) time = g_date_time_add_hours(first, hour);
        g_autofree char *stamp = g_date_time_format(time, "%FT%T%:z");
        g_string_append_printf(table, "%s,%d\n", stamp, g_date_time_get_hour(time) == 9 ? 5 : 1);
    }
    return g_string_free(table, false);
}

static void assert_step(const json_t *reply, size_t step, const char *time, double mean)
{
    const json_t *entry = json_array_get(json_object_get(reply, "forecasts"), 0);
    assert_string_equal(json_string_value(json_array_get(json_object_get(entry, "time"), step)), time);
    assert_near(json_number_value(json_array_get(json_object_get(entry, "mean"), step)), mean, 0.2);
}

static void test_seasons_follow_stored_offsets(void **state)
{
    Daemon *daemon = *state;
    g_autofree char *table = hourly_table();
    http_expect(daemon, 200, "POST", "/v1/datasets/d/points", table);
    daemon_restart(daemon);
    reply_free(http_send(daemon, "PUT", "/v1/models/m?wait=true",
                         "{\"dataset\": \"d\", \"kind\": \"seasonal_naive\", \"horizon\": 24}"));
    daemon_restart(daemon);
    json_auto_t *reply = http_json(daemon, 200, "GET", "/v1/models/m/forecast", NULL);
    assert_step(reply, 9, "2024-10-27T07:00:00Z", 1);
    assert_step(reply, 10, "2024-10-27T08:00:00Z", 5);
}

static void test_days_fold_by_posted_offsets(void **state)
{
    g_autofree char *table = hourly_table();
    json_auto_t *reply = http_json(
        *state, 200, "POST", "/v1/forecast?kind=seasonal_naive&horizon=2&frequency=1d&aggregate=max", table);
    assert_step(reply, 0, "2024-10-26T22:00:00Z", 5);
    assert_step(reply, 1, "2024-10-27T23:00:00Z", 5);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        DAEMON_TEST(test_seasons_follow_stored_offsets),
        DAEMON_TEST(test_days_fold_by_posted_offsets),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
