#include <inttypes.h>
#include <pthread.h>
#include <stdatomic.h>

#include "tests/support/orders.h"

#define FORECAST "/v1/models/m/forecast"
#define ACTIVE "/v1/models/m/active"
#define VERSIONS "/v1/models/m/versions"

static void train_versions(const Daemon *daemon, int count)
{
    post_hours(daemon, 0, 480);
    json_decref(put_trained(daemon, "m", MANUAL_SPEC));
    for (int i = 1; i < count; i++)
        json_decref(retrain(daemon, "m"));
}

static void a_pin_holds_until_it_is_lifted(void **state)
{
    Daemon *daemon = *state;
    train_versions(daemon, 2);
    assert_int_equal(get_integer(daemon, FORECAST, "version"), 2);
    json_auto_t *pinned = http_json(daemon, 200, "PUT", ACTIVE, "{\"version\": 1}");
    assert_true(json_is_true(json_at(pinned, "pinned")));
    assert_int_equal(get_integer(daemon, FORECAST, "version"), 1);

    daemon_restart(daemon);
    json_auto_t *changed = put_trained(daemon, "m", QUICK_SPEC(", \"lookback\": 48, \"retrain\": false"));
    assert_true(json_is_false(json_at(changed, "job.promoted")));
    assert_contains(text_at(changed, "job.reason"), "version 1 is pinned");
    assert_int_equal(integer_at(changed, "spec.lookback"), 48);
    assert_int_equal(get_integer(daemon, FORECAST, "version"), 1);
    assert_int_equal(get_integer(daemon, FORECAST "?version=3", "version"), 3);

    http_expect(daemon, 200, "PUT", ACTIVE, "{\"version\": null}");
    assert_int_equal(get_integer(daemon, FORECAST, "version"), 1);
    json_auto_t *next = retrain(daemon, "m");
    assert_contains(text_at(next, "job.reason"), "another spec");
    assert_int_equal(get_integer(daemon, FORECAST, "version"), 4);
}

static void as_of_is_read_on_the_timeline_of_the_version_that_is_asked(void **state)
{
    Daemon *daemon = *state;
    train_versions(daemon, 1);
    g_autoptr(GString) steps = g_string_new("t,y\n");
    for (int step = 0; step < 100; step++)
        g_string_append_printf(steps, "%d,%d\n", step, step % 7);
    http_expect(daemon, 200, "POST", "/v1/datasets/steps/points?time_unit=step", steps->str);
    json_decref(
        put_trained(daemon, "m", "{\"dataset\": \"steps\", \"kind\": \"seasonal_naive\", \"horizon\": 4}"));
    json_auto_t *old = http_json(daemon, 200, "GET", FORECAST "?version=1&as_of=2024-01-10", NULL);
    assert_string_equal(text_at(old, "forecasts.0.time.0"), "2024-01-10T01:00:00Z");
}

static void a_bad_pin_is_refused(void **state)
{
    Daemon *daemon = *state;
    train_versions(daemon, 1);
    http_problem(daemon, 404, "PUT", ACTIVE, "{\"version\": 7}", "7");
    http_problem(daemon, 400, "PUT", ACTIVE, "{\"version\": 1, \"pin\": false}", "pin");
    for (const char *const *body = WORDS("{}", "{\"version\": 0}", "{\"version\": \"1\"}"); *body; body++)
        http_problem(daemon, 400, "PUT", ACTIVE, *body, "`version` must be");
    json_auto_t *model = http_json(daemon, 200, "GET", "/v1/models/m", NULL);
    assert_true(json_is_false(json_at(model, "pinned")));
}

#define JUDGED_SPEC(retrain) QUICK_SPEC(", \"lookback\": 48, \"validation\": 96, \"retrain\": " retrain)

/* The history is overwritten with noise, and the new, held-out steps are as the old ones were. */
static void a_clearly_worse_version_is_not_promoted(void **state)
{
    Daemon *daemon = *state;
    post_hours(daemon, 0, 960);
    json_decref(put_trained(daemon, "m", JUDGED_SPEC("false")));
    post_wave(daemon, 0, 960, 0);
    post_hours(daemon, 960, 1056);
    json_auto_t *worse = retrain(daemon, "m");
    assert_int_equal(integer_at(worse, "job.version"), 2);
    assert_true(json_is_false(json_at(worse, "job.promoted")));
    assert_contains(text_at(worse, "job.reason"), "worse");
    assert_int_equal(get_integer(daemon, FORECAST, "version"), 1);

    json_auto_t *rescheduled = put_trained(daemon, "m", JUDGED_SPEC("{\"every\": \"6h\"}"));
    assert_int_equal(integer_at(rescheduled, "active_version"), 1);
    assert_string_equal(text_at(rescheduled, "spec.retrain.every"), "6h");
    json_auto_t *changed = put_trained(daemon, "m", JUDGED_SPEC("false, \"seed\": 1"));
    assert_int_equal(integer_at(changed, "active_version"), 4);
}

static void old_versions_and_jobs_are_pruned_but_not_the_active_one(void **state)
{
    Daemon *daemon = *state;
    daemon_set_flags(daemon, WORDS("--versions-kept", "2", "--jobs-kept", "3"));
    daemon_start(daemon);
    train_versions(daemon, 2);
    http_expect(daemon, 200, "PUT", ACTIVE, "{\"version\": 1}");
    http_expect(daemon, 200, "GET", FORECAST "?version=2", NULL);
    for (int i = 0; i < 3; i++)
        json_decref(retrain(daemon, "m"));
    json_auto_t *versions = http_json(daemon, 200, "GET", VERSIONS, NULL);
    assert_int_equal(json_array_size(versions), 3);
    assert_int_equal(integer_at(versions, "0.version"), 5);
    assert_int_equal(integer_at(versions, "2.version"), 1);
    assert_true(json_is_true(json_at(versions, "2.active")));
    assert_true(json_object_size(json_at(versions, "0.report")) > 0);
    assert_string_equal(text_at(versions, "0.spec.frequency"), "1h");
    http_problem(daemon, 404, "GET", FORECAST "?version=2", NULL, "2");
    await_true(get_count(daemon, "/v1/jobs") == 3);
}

#define DAMAGE "UPDATE versions SET bytes = substr(bytes, 1, length(bytes) - 9)"

static void a_damaged_version_gives_way_to_the_previous_one(void **state)
{
    Daemon *daemon = *state;
    train_versions(daemon, 3);
    restart_after_sql(daemon, DAMAGE " WHERE number = 3");
    assert_int_equal(get_integer(daemon, FORECAST, "version"), 2);
    daemon_await_log(daemon, "version 3 of model m does not load");
    await_true(get_integer(daemon, FORECAST, "version") == 4);
    json_auto_t *model = http_json(daemon, 200, "GET", "/v1/models/m", NULL);
    assert_string_equal(text_at(model, "job.trigger"), "damaged");
    assert_contains(text_at(model, "job.reason"), "does not load");
    http_problem(daemon, 500, "PUT", ACTIVE, "{\"version\": 3}", "does not load");
    assert_int_equal(get_count(daemon, "/v1/jobs"), 4);
}

static void a_damaged_pinned_version_is_retrained_once(void **state)
{
    Daemon *daemon = *state;
    train_versions(daemon, 1);
    http_expect(daemon, 200, "PUT", ACTIVE, "{\"version\": 1}");
    restart_after_sql(daemon, DAMAGE);
    g_autoptr(Reply) first = http_send(daemon, "GET", FORECAST, NULL);
    if (first->status != 200)
        assert_problem(first, first->status == 500 ? 500 : 503,
                       "does not load"); /* the training may just have ended */
    await_true(get_count(daemon, VERSIONS) == 2);
    assert_int_equal(get_integer(daemon, FORECAST, "version"), 2);
    assert_int_equal(get_count(daemon, "/v1/jobs"), 2);
}

static void a_forecast_is_put_off_while_the_only_version_is_replaced(void **state)
{
    Daemon *daemon = *state;
    train_versions(daemon, 1);
    post_large_dataset(daemon);
    put_running(daemon, "m", SLOW_SPEC(""));
    restart_after_sql(daemon, DAMAGE);
    g_autoptr(Reply) reply = http_send(daemon, "GET", FORECAST, NULL);
    assert_problem(reply, 503, "a new one is being trained");
    assert_contains(reply->headers->str, "Retry-After: ");
    http_problem(daemon, 500, "GET", FORECAST "?version=1", NULL, "does not load");
}

static void a_model_whose_every_version_is_damaged_is_retrained_until_that_succeeds(void **state)
{
    Daemon *daemon = *state;
    train_versions(daemon, 2);
    daemon_set_flags(daemon, WORDS("--job-memory", "1"));
    restart_after_sql(
        daemon, "UPDATE versions SET bytes = CAST(substr(bytes, 1, length(bytes) / 2) || zeroblob(64) ||"
                " substr(bytes, length(bytes) / 2 + 65) AS BLOB)");
    assert_int_not_equal(http_get_status(daemon, FORECAST), 200);
    await_true(get_count(daemon, "/v1/jobs?state=failed") >= 1);
    await_true(http_get_status(daemon, FORECAST) == 500);
    json_auto_t *model = http_json(daemon, 200, "GET", "/v1/models/m", NULL);
    assert_true(json_is_string(json_at(model, "next_training")) || integer_at(model, "job.id") > 3);

    daemon_set_flags(daemon, NULL);
    restart_after_sql(daemon, "UPDATE models SET failed = 1");
    await_true(http_get_status(daemon, FORECAST) == 200);
    assert_int_equal(get_integer(daemon, FORECAST, "version"), 3);
}

static void damage_is_found_when_an_evicted_version_is_loaded_again(void **state)
{
    Daemon *daemon = *state;
    daemon_set_flags(daemon, WORDS("--registry-size", "1", "--cache-size", "0"));
    daemon_start(daemon);
    train_versions(daemon, 2);
    run_sql(daemon, DAMAGE " WHERE number = 2");
    assert_int_equal(get_integer(daemon, FORECAST "?version=1", "version"), 1);
    await_true(get_integer(daemon, FORECAST, "version") == 3);
    daemon_await_log(daemon, "another version stands in");
}

static void assert_forecast_between(const Daemon *daemon, double low, double high)
{
    json_auto_t *forecast = http_json(daemon, 200, "GET", FORECAST, NULL);
    const json_t *means = json_at(forecast, "forecasts.0.mean");
    for (size_t step = 0; step < json_array_size(means); step++) {
        assert_true(json_is_number(json_array_get(means, step)));
        assert_between(json_number_value(json_array_get(means, step)), low, high);
    }
}

/* Overwrites the dataset with a wave between 40 and 60 times `unit`, whose last but two points is `odd` if
 * given. */
static void post_scaled(const Daemon *daemon, double unit, double odd)
{
    g_autoptr(GString) table = g_string_new("timestamp,load\n");
    for (int hour = 0; hour < 120; hour++)
        g_string_append_printf(
            table, "%d,%.6g\n", FIRST_HOUR + 3600 * hour,
            hour == 117 && odd ? odd : unit * (50 + 9 * sin(hour * G_PI / 6) + sin(hour * hour)));
    http_expect(daemon, 200, "POST", "/v1/datasets/d/points", table->str);
}

static void assert_training_fails(const Daemon *daemon, const char *words)
{
    int64_t active = get_integer(daemon, "/v1/models/m", "active_version");
    json_auto_t *model = http_json(daemon, 200, "POST", "/v1/models/m/train?wait=true", NULL);
    assert_contains(text_at(model, "job.error"), words);
    assert_int_equal(integer_at(model, "active_version"), active);
}

static void a_network_trains_on_a_real_spike(void **state)
{
    Daemon *daemon = *state;
    post_scaled(daemon, 10, 4e12); /* the bytes of a backup among those of heartbeats */
    json_decref(put_trained(daemon, "m",
                            "{\"dataset\": \"d\", \"kind\": \"tsmixer\", \"params\": {\"steps\": 12}, "
                            "\"horizon\": 2, \"lookback\": 12}"));
    assert_forecast_between(daemon, 200, 800);
}

#define RASH "\"learning_rate\": 1"
#define BRIEF RASH ", \"steps\": 12"

static void no_kind_serves_a_training_that_diverged(void **state)
{
    Daemon *daemon = *state;
    const struct {
        const char *kind, *params;
        bool is_network;
    } cases[] = {{"tsmixer", BRIEF, true},
                 {"air", BRIEF, true},
                 {"seq2seq", BRIEF, true},
                 {"waveform", BRIEF, true},
                 {"tactis", RASH ", \"steps\": 4, \"flow_layers\": 1, \"flow_units\": 2", true},
                 {"boosted", RASH, false},
                 {"auto", "", false}};
    for (size_t c = 0; c < G_N_ELEMENTS(cases); c++) {
        g_autofree char *spec =
            g_strdup_printf("{\"dataset\": \"d\", \"kind\": \"%s\", \"params\": {%s}, \"horizon\": 2, "
                            "\"lookback\": 12, \"retrain\": false}",
                            cases[c].kind, cases[c].params);
        post_scaled(daemon, 5e36, 0);
        json_decref(put_trained(daemon, "m", spec));
        assert_forecast_between(daemon, 1e38, 4e38);
        post_scaled(daemon, 1e-320, 0);
        json_decref(retrain(daemon, "m"));
        assert_forecast_between(daemon, -1e-6, 1e-6);
        post_scaled(daemon, 1, 0);
        json_decref(retrain(daemon, "m"));

        post_scaled(daemon, 1, 3.4e38);
        if (cases[c].is_network)
            assert_training_fails(daemon, "reaches 3.4e+38");
        else
            json_decref(retrain(daemon, "m"));
        assert_forecast_between(daemon, 20, 80);
        post_scaled(daemon, 1, 1e308);
        assert_training_fails(daemon, "holds 1e+308");
        http_problem(daemon, 422, "GET", FORECAST, NULL, "holds 1e+308");
    }
}

/* Hourly data up to now, where each hour's news tells whether the next is high or low. */
static void post_series_with_news(const Daemon *daemon, int64_t now)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    g_autoptr(GString) points = g_string_new("timestamp,load\n");
    g_autoptr(GString) news = g_string_new("");
    for (int64_t time = now - 300 * 3600; time < now; time += 3600) {
        int high = g_rand_boolean(random);
        g_string_append_printf(news, "{\"time\": %" PRId64 ", \"embedding\": [%d, %d]}\n", time, high, !high);
        g_string_append_printf(points, "%" PRId64 ",%d\n", time + 3600, 10 * high);
    }
    http_expect(daemon, 200, "POST", "/v1/datasets/d/points", points->str);
    http_expect(daemon, 200, "POST", "/v1/datasets/d/documents", news->str);
}

static bool forecast_is(const Daemon *daemon, const char *expected)
{
    g_autofree char *forecast = http_text(daemon, 200, "GET", FORECAST, NULL);
    return g_str_equal(forecast, expected);
}

static void a_cached_forecast_expires_when_a_future_document_comes_due(void **state)
{
    Daemon *daemon = *state;
    int64_t hour = g_get_real_time() / G_TIME_SPAN_HOUR * 3600;
    post_series_with_news(daemon, hour);
    json_decref(put_trained(daemon, "m",
                            "{\"dataset\": \"d\", \"kind\": \"linear\", \"horizon\": 1, \"lookback\": 4}"));
    g_autofree char *before = http_text(daemon, 200, "GET", FORECAST, NULL);
    int64_t due = g_get_real_time() / 1000 + 700;
    /* Past the half hour it would otherwise be about the next step, which tells nothing of this one. */
    g_autofree char *document = g_strdup_printf(
        "{\"time\": %" PRId64 ", \"about\": %" PRId64 ", \"embedding\": [1, 0]}", due, 1000 * hour);
    http_expect(daemon, 200, "POST", "/v1/datasets/d/documents?time_unit=ms", document);
    await_true(!forecast_is(daemon, before));
    assert_true(g_get_real_time() / 1000 >= due);
}

typedef struct {
    const Daemon *daemon;
    const char *url, *words;
    atomic_bool stop;
    size_t answered, failed;
    pthread_t thread;
} Reader;

static void *keep_reading(void *data)
{
    Reader *reader = data;
    while (!reader->stop) {
        g_autoptr(Reply) reply = http_send(reader->daemon, "GET", reader->url, NULL);
        bool good = reply->status == 200 && strstr(reply->body->str, reader->words);
        reader->answered += good;
        reader->failed += !good;
        g_usleep(200);
    }
    return NULL;
}

/* Two models take turns in a registry that holds one version, while each swap prunes the previous one. */
static void swaps_and_evictions_fail_no_request(void **state)
{
    Daemon *daemon = *state;
    daemon_set_flags(daemon, WORDS("--registry-size", "1", "--versions-kept", "1", "--cache-size", "0"));
    daemon_start(daemon);
    train_versions(daemon, 1);
    json_decref(put_trained(daemon, "other", MANUAL_SPEC));
    Reader readers[] = {{daemon, .url = FORECAST, .words = "mean"},
                        {daemon, .url = "/v1/models/other/forecast", .words = "mean"},
                        {daemon, .url = VERSIONS, .words = "\"active\":true"}};
    for (size_t i = 0; i < G_N_ELEMENTS(readers); i++)
        assert_int_equal(pthread_create(&readers[i].thread, NULL, keep_reading, &readers[i]), 0);
    size_t swaps = 0;
    for (int i = 0; i < 12; i++) {
        g_autoptr(Reply) reply = http_send(daemon, "POST", "/v1/models/m/train?wait=true", NULL);
        swaps += reply->status == 200;
    }
    for (size_t i = 0; i < G_N_ELEMENTS(readers); i++) {
        readers[i].stop = true;
        pthread_join(readers[i].thread, NULL);
    }
    assert_int_equal(swaps, 12);
    for (size_t i = 0; i < G_N_ELEMENTS(readers); i++) {
        assert_int_equal(readers[i].failed, 0);
        assert_true(readers[i].answered > 0);
    }
    assert_int_equal(get_integer(daemon, FORECAST, "version"), 13);
    assert_int_equal(http_metric(daemon, "forecastd_registry_versions"), 1);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        DAEMON_TEST(a_pin_holds_until_it_is_lifted),
        DAEMON_TEST(as_of_is_read_on_the_timeline_of_the_version_that_is_asked),
        DAEMON_TEST(a_bad_pin_is_refused),
        DAEMON_TEST(a_clearly_worse_version_is_not_promoted),
        UNSTARTED_DAEMON_TEST(old_versions_and_jobs_are_pruned_but_not_the_active_one),
        DAEMON_TEST(a_damaged_version_gives_way_to_the_previous_one),
        DAEMON_TEST(a_damaged_pinned_version_is_retrained_once),
        DAEMON_TEST(a_model_whose_every_version_is_damaged_is_retrained_until_that_succeeds),
        UNSTARTED_DAEMON_TEST(damage_is_found_when_an_evicted_version_is_loaded_again),
        DAEMON_TEST(a_forecast_is_put_off_while_the_only_version_is_replaced),
        DAEMON_TEST(no_kind_serves_a_training_that_diverged),
        DAEMON_TEST(a_network_trains_on_a_real_spike),
        DAEMON_TEST(a_cached_forecast_expires_when_a_future_document_comes_due),
        UNSTARTED_DAEMON_TEST(swaps_and_evictions_fail_no_request),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
