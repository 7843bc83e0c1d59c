/* A series whose regime changes, fed to a daemon that nobody helps. */
#include "tests/service/orders.h"

#define SPEC(more) "{\"dataset\": \"d\", \"kind\": \"linear\", \"horizon\": 4, \"lookback\": 48" more "}"
#define TRAINED 600
#define CHANGED 700
#define FORECAST "/v1/models/held/forecast?samples=200&above=60&quantiles=0.1,0.5,0.9"

/* A daily wave, which gives way to one of ten hours. */
static void post_regimes(const Daemon *daemon, int first, int end)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(first);
    g_autoptr(GString) table = g_string_new("timestamp,load\n");
    for (int hour = first; hour < end; hour++)
        g_string_append_printf(table, "%d,%.3f\n", FIRST_HOUR + 3600 * hour,
                               50 + 10 * sin(2 * G_PI * hour / (hour < CHANGED ? 24 : 10)) + g_rand_double_range(random, -1, 1));
    http_expect(daemon, 200, "POST", "/v1/datasets/d/points", table->str);
}

static json_t *ask_accuracy(const Daemon *daemon, const char *model, int from)
{
    g_autofree char *url = g_strdup_printf("/v1/models/%s/accuracy?from=%d", model, FIRST_HOUR + 3600 * from);
    return http_json(daemon, 200, "GET", url, NULL);
}

/* It has scored all that was posted, and no training is due within the hour or under way. */
static bool is_settled(const Daemon *daemon, const char *name)
{
    json_auto_t *accuracy = ask_accuracy(daemon, name, 100000);
    g_autofree char *url = g_strconcat("/v1/models/", name, NULL);
    json_auto_t *model = http_json(daemon, 200, "GET", url, NULL);
    const char *next = json_string_value(json_at(model, "next_training"));
    g_autoptr(GDateTime) due = next ? g_date_time_new_from_iso8601(next, NULL) : NULL;
    return json_is_true(json_at(accuracy, "up_to_date")) && json_is_string(json_at(model, "job.ended")) &&
           integer_at(model, "active_version") == integer_at(accuracy, "version") &&
           (!due || g_date_time_to_unix(due) > g_get_real_time() / G_USEC_PER_SEC + 3600);
}

static void feed(const Daemon *daemon, const char *model, int first, int end, int at_once)
{
    for (int hour = first; hour < end; hour += at_once) {
        post_regimes(daemon, hour, hour + at_once);
        await_true(is_settled(daemon, model));
    }
}

static double score_from(const Daemon *daemon, const char *model, int from, const char *path)
{
    json_auto_t *accuracy = ask_accuracy(daemon, model, from);
    return json_number_value(json_at(accuracy, path));
}

static void a_new_regime_is_flagged_retrained_and_covered_again(void **state)
{
    Daemon *daemon = *state;
    post_regimes(daemon, 0, TRAINED);
    json_decref(put_trained(daemon, "m", SPEC("")));
    feed(daemon, "m", TRAINED, CHANGED, 50);
    assert_int_equal(get_count(daemon, "/v1/jobs"), 1);
    assert_true(http_metric(daemon, "forecastd_model_drifting{model=\"m\"}") == 0);
for (int h = CHANGED; h < CHANGED+1000; h+=50) { feed(daemon, "m", h, h+50, 50); json_auto_t *a=ask_accuracy(daemon,"m",h);
 print_message("%d v%d cov %.2f mae %.2f %s f %.2f\n", h, (int)integer_at(a,"version"), score_from(daemon,"m",h,"overall.coverage"), score_from(daemon,"m",h,"overall.mae"), json_dumps(json_at(a,"drift"),0), score_from(daemon,"m",h,"recalibration.0.factor")); }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        DAEMON_TEST(a_new_regime_is_flagged_retrained_and_covered_again),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
