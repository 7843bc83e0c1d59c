/* A series whose regime changes, fed to a daemon that nobody helps. */
#include "tests/support/orders.h"

#define SPEC(more) "{\"dataset\": \"d\", \"kind\": \"linear\", \"horizon\": 4, \"lookback\": 48" more "}"
#define TRAINED 600
#define CHANGED 700
#define RECOVERED 1050

/* A daily wave, which gives way to one of ten hours. */
static void post_regimes(const Daemon *daemon, int first, int end)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(first);
    g_autoptr(GString) table = g_string_new("timestamp,load\n");
    for (int hour = first; hour < end; hour++)
        g_string_append_printf(table, "%d,%.3f\n", FIRST_HOUR + 3600 * hour,
                               50 + 10 * sin(2 * G_PI * hour / (hour < CHANGED ? 24 : 10)) +
                                   g_rand_double_range(random, -1, 1));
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

    feed(daemon, "m", CHANGED, CHANGED + 50, 50);
    assert_true(score_from(daemon, "m", CHANGED, "overall.coverage") < 0.4);
    daemon_await_log(daemon, "model m has drifted");
    json_auto_t *job = get_job(daemon, 2);
    assert_string_equal(text_at(job, "trigger"), "drift");

    feed(daemon, "m", CHANGED + 50, RECOVERED, 100);
    feed(daemon, "m", RECOVERED, RECOVERED + 400, 400);
    assert_near(score_from(daemon, "m", RECOVERED, "overall.coverage"), 0.8, 0.06);
    assert_true(score_from(daemon, "m", RECOVERED, "overall.mae") < 0.6); /* the noise alone gives 0.5 */
    assert_int_equal(get_count(daemon, "/v1/jobs"), 3);
}

/* At the first step: what is at that path of the entry, or for an empty path the one quantile that was asked
 * for. */
static double forecast_number(const Daemon *daemon, const char *model, const char *query, const char *path)
{
    g_autofree char *url = g_strdup_printf("/v1/models/%s/forecast?%s", model, query);
    json_auto_t *reply = http_json(daemon, 200, "GET", url, NULL);
    const json_t *entry = json_at(reply, "forecasts.0");
    return json_number_value(
        *path ? json_at(entry, path)
              : json_array_get(json_object_iter_value(json_object_iter(json_at(entry, "quantiles"))), 0));
}

/* Against the same training under another name, whose own recalibration holds only from the next point on. */
static void assert_all_is_widened_alike(const Daemon *daemon, double factor)
{
    double median = forecast_number(daemon, "twin", "quantiles=0.5", "");
    assert_true(forecast_number(daemon, "m", "quantiles=0.5", "") == median);
    double high = forecast_number(daemon, "m", "quantiles=0.9", "");
    assert_near((high - median) / (forecast_number(daemon, "twin", "quantiles=0.9", "") - median), factor,
                0.01);
    assert_near((forecast_number(daemon, "m", "samples=1", "samples.0.0") - median) /
                    (forecast_number(daemon, "twin", "samples=1", "samples.0.0") - median),
                factor, 0.05);
    g_autofree char *above = g_strdup_printf("above=%f", high);
    assert_near(forecast_number(daemon, "m", above, "probability.0"), 0.1, 0.02);
    assert_near(forecast_number(daemon, "m", "sum=time&horizon=1&quantiles=0.9", ""), high,
                0.1 * (high - median));
}

static void a_held_version_is_recalibrated_and_its_past_stays(void **state)
{
    Daemon *daemon = *state;
    post_regimes(daemon, 0, TRAINED);
    json_decref(put_trained(daemon, "m", SPEC("")));
    json_decref(put_trained(daemon, "manual", SPEC(", \"retrain\": false")));
    http_expect(daemon, 200, "PUT", "/v1/models/m/active", "{\"version\": 1}");
    feed(daemon, "m", TRAINED, CHANGED + 50, 50);
    double factor = score_from(daemon, "m", 0, "recalibration.0.factor");
    assert_true(factor > 1.5);
    /* The factor has just moved, and that must not show at a moment before the next step. */
    g_autofree char *between =
        g_strdup_printf("quantiles=0.9&as_of=%d", FIRST_HOUR + 3600 * (CHANGED + 50) - 1);
    assert_true(forecast_number(daemon, "m", between, "") ==
                forecast_number(daemon, "m", "quantiles=0.9", ""));
    post_regimes(daemon, CHANGED + 50, CHANGED + 51);
    g_autofree char *twin =
        g_strdup_printf(SPEC(", \"train_until\": \"%d\""), FIRST_HOUR + 3600 * (TRAINED - 1));
    json_decref(put_trained(daemon, "twin", twin));
    assert_all_is_widened_alike(daemon, factor);

    g_autofree char *live = http_text(daemon, 200, "GET", "/v1/models/m/forecast", NULL);
    feed(daemon, "m", CHANGED + 51, CHANGED + 251, 100);
    daemon_restart(daemon);
    g_autofree char *url =
        g_strdup_printf("/v1/models/m/forecast?as_of=%d", FIRST_HOUR + 3600 * (CHANGED + 50));
    g_autofree char *replayed = http_text(daemon, 200, "GET", url, NULL);
    assert_string_equal(replayed, live);

    await_true(is_settled(daemon, "m") && is_settled(daemon, "manual") && is_settled(daemon, "twin"));
    assert_true(http_metric(daemon, "forecastd_model_drifting{model=\"m\"}") == 1);
    assert_true(http_metric(daemon, "forecastd_model_drifting{model=\"manual\"}") == 1);
    assert_int_equal(get_count(daemon, "/v1/jobs"), 3);
}

/* The wave goes on, with a tenth of its noise. */
static void post_calm(const Daemon *daemon, int first, int end)
{
    g_autoptr(GString) table = g_string_new("timestamp,load\n");
    for (int hour = first; hour < end; hour++)
        g_string_append_printf(table, "%d,%.3f\n", FIRST_HOUR + 3600 * hour,
                               50 + 10 * sin(2 * G_PI * hour / 24) + 0.1 * sin(hour * hour * 1.7));
    http_expect(daemon, 200, "POST", "/v1/datasets/d/points", table->str);
}

static double settled_factor(const Daemon *daemon)
{
    await_true(is_settled(daemon, "m"));
    return score_from(daemon, "m", 0, "recalibration.0.factor");
}

/* No one version sees enough to tell its coverage from chance. Returns the next hour. */
static int retrain_through_a_calm(Daemon *daemon)
{
    daemon_set_flags(daemon, WORDS("--versions-kept", "2"));
    daemon_start(daemon);
    post_regimes(daemon, 0, TRAINED);
    json_decref(put_trained(daemon, "m", SPEC("")));
    int hour = TRAINED;
    for (; hour < TRAINED + 80; hour += 20) {
        post_calm(daemon, hour, hour + 20);
        await_true(is_settled(daemon, "m"));
        json_decref(retrain(daemon, "m"));
    }
    assert_int_equal(get_integer(daemon, "/v1/models/m", "active_version"), 5);
    assert_true(settled_factor(daemon) < 0.9);
    return hour;
}

static void routine_retraining_carries_recalibration_on_until_a_rollback(void **state)
{
    Daemon *daemon = *state;
    int hour = retrain_through_a_calm(daemon);
    post_calm(daemon, hour, hour + 1);
    g_autofree char *live = http_text(daemon, 200, "GET", "/v1/models/m/forecast", NULL);
    assert_true(settled_factor(daemon) < 0.9);
    http_expect(daemon, 200, "PUT", "/v1/models/m/active", "{\"version\": 4}");
    assert_true(settled_factor(daemon) == 1);
    post_calm(daemon, hour + 1, hour + 3);
    g_autofree char *url =
        g_strdup_printf("/v1/models/m/forecast?version=5&as_of=%d", FIRST_HOUR + 3600 * hour);
    g_autofree char *replayed = http_text(daemon, 200, "GET", url, NULL);
    assert_string_equal(replayed, live);
}

static void a_training_that_cures_drift_starts_afresh_even_on_request(void **state)
{
    Daemon *daemon = *state;
    post_regimes(daemon, 0, CHANGED);
    json_decref(put_trained(daemon, "m", SPEC("")));
    post_regimes(daemon, CHANGED, CHANGED + 100);
    assert_true(settled_factor(daemon) > 1.5);
    json_decref(retrain(daemon, "m"));
    assert_true(settled_factor(daemon) == 1);
    assert_true(http_metric(daemon, "forecastd_model_drifting{model=\"m\"}") == 0);
}

static void another_spec_starts_afresh(void **state)
{
    Daemon *daemon = *state;
    post_regimes(daemon, 0, TRAINED);
    json_decref(put_trained(daemon, "m", SPEC("")));
    post_calm(daemon, TRAINED, TRAINED + 80);
    assert_true(settled_factor(daemon) < 0.9);
    json_decref(put_trained(daemon, "m", SPEC(", \"seed\": 7")));
    assert_true(settled_factor(daemon) == 1);
}

static void deleted_actuals_do_not_recalibrate_the_origins_before_them(void **state)
{
    Daemon *daemon = *state;
    post_regimes(daemon, 0, TRAINED);
    json_decref(put_trained(daemon, "m", SPEC("")));
    post_calm(daemon, TRAINED, TRAINED + 80);
    assert_true(settled_factor(daemon) < 0.9);
    g_autofree char *url =
        g_strdup_printf("/v1/datasets/d/points?from=%d", FIRST_HOUR + 3600 * (TRAINED + 5));
    http_expect(daemon, 200, "DELETE", url, NULL);
    assert_true(settled_factor(daemon) == 1);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        DAEMON_TEST(a_new_regime_is_flagged_retrained_and_covered_again),
        DAEMON_TEST(a_held_version_is_recalibrated_and_its_past_stays),
        UNSTARTED_DAEMON_TEST(routine_retraining_carries_recalibration_on_until_a_rollback),
        DAEMON_TEST(a_training_that_cures_drift_starts_afresh_even_on_request),
        DAEMON_TEST(another_spec_starts_afresh),
        DAEMON_TEST(deleted_actuals_do_not_recalibrate_the_origins_before_them),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
