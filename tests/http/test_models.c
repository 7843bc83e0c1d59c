#include "tests/support/orders.h"

static void a_put_trains_and_shows_the_resolved_spec(void **state)
{
    Daemon *daemon = *state;
    post_hours(daemon, 0, 480);
    json_auto_t *model = put_trained(daemon, "m", QUICK_SPEC(""));
    assert_string_equal(text_at(model, "name"), "m");
    assert_int_equal(integer_at(model, "active_version"), 1);
    assert_string_equal(text_at(model, "spec.frequency"), "1h");
    assert_string_equal(text_at(model, "spec.targets.0"), "load");
    assert_string_equal(text_at(model, "job.trigger"), "spec");
    assert_true(json_is_true(json_at(model, "job.promoted")));
    assert_true(json_is_null(json_at(model, "job.error")));

    daemon_restart(daemon);
    json_auto_t *again = http_json(daemon, 200, "GET", "/v1/models/m", NULL);
    json_auto_t *list = http_json(daemon, 200, "GET", "/v1/models", NULL);
    assert_true(json_equal(again, model));
    assert_true(json_equal(json_at(list, "0"), model));
}

static void the_same_spec_again_queues_nothing(void **state)
{
    Daemon *daemon = *state;
    post_hours(daemon, 0, 480);
    int64_t job = put_queued(daemon, "m", QUICK_SPEC(""));
    json_auto_t *model =
        put_trained(daemon, "m", "{\"horizon\": 24, \"seed\": 0, \"kind\": \"linear\", \"dataset\": \"d\"}");
    assert_int_equal(integer_at(model, "job.id"), job);
    assert_int_equal(put_queued(daemon, "m", QUICK_SPEC("")), job);
    assert_int_equal(get_count(daemon, "/v1/jobs"), 1);
}

static void a_bad_spec_is_refused_and_changes_nothing(void **state)
{
    Daemon *daemon = *state;
    post_hours(daemon, 0, 480);
    json_auto_t *before = put_trained(daemon, "m", MANUAL_SPEC);
    const char *const cases[][2] = {
        {"{\"dataset\": \"d\"}", "horizon"},
        {QUICK_SPEC(", \"horzion\": 3"), "horzion"},
        {QUICK_SPEC(", \"targets\": [\"heat\"]"), "heat"},
        {QUICK_SPEC(", \"retrain\": {\"at\": \"25:00\"}"), "at"},
        {"{\"dataset\": \"nowhere\", \"horizon\": 3}", "nowhere"},
        {"[]", "object"},
    };
    for (size_t i = 0; i < 2 * G_N_ELEMENTS(cases); i++) {
        g_autoptr(Reply) reply =
            http_send(daemon, "PUT", i % 2 ? "/v1/models/m" : "/v1/models/new", cases[i / 2][0]);
        assert_in_range(reply->status, 400, 422);
        assert_problem(reply, reply->status, cases[i / 2][1]);
    }
    http_problem(daemon, 400, "PUT", "/v1/models/new?wait=perhaps", MANUAL_SPEC, "wait");
    http_problem(daemon, 400, "POST", "/v1/models/m/train", "{\"horizon\": 3}", "horizon");
    json_auto_t *after = http_json(daemon, 200, "GET", "/v1/models", NULL);
    assert_int_equal(json_array_size(after), 1);
    assert_true(json_equal(json_at(after, "0"), before));
}

static void an_unknown_model_is_named(void **state)
{
    const char *const calls[][3] = {
        {"GET", "/v1/models/ghost"},          {"DELETE", "/v1/models/ghost"},
        {"POST", "/v1/models/ghost/train"},   {"POST", "/v1/models/ghost/backtest"},
        {"GET", "/v1/models/ghost/versions"}, {"GET", "/v1/models/ghost/forecast"},
        {"GET", "/v1/jobs?model=ghost"},      {"PUT", "/v1/models/ghost/active", "{\"version\": 1}"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(calls); i++)
        http_problem(*state, 404, calls[i][0], calls[i][1], calls[i][2], "ghost");
}

static void a_deleted_model_leaves_nothing_to_its_namesake(void **state)
{
    Daemon *daemon = *state;
    post_hours(daemon, 0, 480);
    json_decref(put_trained(daemon, "m", MANUAL_SPEC));
    http_expect(daemon, 200, "GET", "/v1/models/m/forecast", NULL);
    http_expect(daemon, 204, "DELETE", "/v1/models/m", NULL);
    http_expect(daemon, 404, "GET", "/v1/models/m/forecast", NULL);
    assert_int_equal(get_count(daemon, "/v1/jobs"), 0);

    json_decref(put_trained(daemon, "m", "{\"dataset\": \"d\", \"kind\": \"linear\", \"horizon\": 3}"));
    json_auto_t *forecast = http_json(daemon, 200, "GET", "/v1/models/m/forecast", NULL);
    assert_int_equal(integer_at(forecast, "version"), 1);
    assert_int_equal(json_array_size(json_at(forecast, "forecasts.0.mean")), 3);
}

static void models_are_listed_in_pages(void **state)
{
    Daemon *daemon = *state;
    post_hours(daemon, 0, 200);
    for (const char *const *name = WORDS("c", "a", "b"); *name; name++)
        put_queued(daemon, *name, MANUAL_SPEC);
    g_autoptr(Reply) first = http_send(daemon, "GET", "/v1/models?limit=2", NULL);
    g_autofree char *link = reply_header_value(first, "Link");
    assert_contains(link, "after=b");
    json_auto_t *rest = http_json(daemon, 200, "GET", "/v1/models?limit=2&after=b", NULL);
    assert_int_equal(json_array_size(rest), 1);
    assert_string_equal(text_at(rest, "0.name"), "c");
}

static void kinds_are_listed(void **state)
{
    g_autofree char *kinds = http_text(*state, 200, "GET", "/v1/kinds", NULL);
    assert_contains(kinds, "\"auto\"");
    assert_contains(kinds, "\"linear\"");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        DAEMON_TEST(a_put_trains_and_shows_the_resolved_spec),
        DAEMON_TEST(the_same_spec_again_queues_nothing),
        DAEMON_TEST(a_bad_spec_is_refused_and_changes_nothing),
        DAEMON_TEST(an_unknown_model_is_named),
        DAEMON_TEST(a_deleted_model_leaves_nothing_to_its_namesake),
        DAEMON_TEST(models_are_listed_in_pages),
        DAEMON_TEST(kinds_are_listed),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
