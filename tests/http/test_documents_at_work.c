/* What documents do to forecasts, explanations and backtests, for every kind that reads them. */
#include "core/base/random.h"
#include "core/compose/kinds.h"
#include "tests/support/explanations.h"
#include "tests/support/http.h"

#define DOCUMENTS "/v1/datasets/d/documents"
#define FORECAST "/v1/models/m/forecast"
#define EXPLAIN "/v1/models/m/explain"
#define STEPS 320
#define TRAINED_UNTIL 300
#define AS_OF "?as_of=310"

/* A step is raised or lowered by the document about it, which comes one to three steps before. */
static void post_world(const Daemon *daemon)
{
    Random random = {5};
    g_autoptr(GString) points = g_string_new("time,y\n"), documents = g_string_new(NULL);
    for (int t = 1; t <= STEPS; t++) {
        int sign = random_below(&random, 2) ? 1 : -1;
        g_string_append_printf(points, "%d,%.3f\n", t, 50 + 10 * sign + random_normal(&random));
        g_string_append_printf(
            documents, "{\"id\":\"n%d\",\"time\":%d,\"about\":%d,\"text\":\"%s\",\"embedding\":[%d,1]}\n", t,
            t - 1 - t % 3, t, sign > 0 ? "fair" : "strike", sign);
    }
    http_expect(daemon, 200, "POST", "/v1/datasets/d/points?time_unit=step", points->str);
    http_expect(daemon, 200, "POST", DOCUMENTS, documents->str);
}

static void train_model(const Daemon *daemon, const char *kind, const char *more)
{
    g_autofree char *spec =
        g_strdup_printf("{\"dataset\":\"d\",\"kind\":\"%s\",\"horizon\":1,\"lookback\":16,"
                        "\"budget_seconds\":600,\"train_until\":%d%s}",
                        kind, TRAINED_UNTIL, more);
    http_expect(daemon, 200, "PUT", "/v1/models/m?wait=true", spec);
}

static double first_of(const json_t *object, const char *key)
{
    return number_at(object, key, 0);
}

static json_t *first_entry(const Daemon *daemon, const char *method, const char *path, const char *body)
{
    json_auto_t *reply = http_json(daemon, 200, method, path, body);
    json_t *entries = json_object_get(reply, strstr(path, "explain") ? "explanations" : "forecasts");
    return json_incref(json_array_get(entries, 0));
}

static double mean_at(const Daemon *daemon, const char *path)
{
    json_auto_t *entry = first_entry(daemon, "GET", path, NULL);
    return first_of(entry, "mean");
}

static json_t *backtest_arms(const Daemon *daemon)
{
    json_auto_t *job = http_json(daemon, 200, "POST", "/v1/models/m/backtest?wait=true&folds=1", NULL);
    json_t *arms = json_object_get(json_object_get(job, "report"), "documents");
    assert_non_null(json_object_get(arms, "shuffled"));
    return json_incref(arms);
}

static void check_later_documents_change_nothing(const Daemon *daemon)
{
    json_auto_t *before = first_entry(daemon, "GET", FORECAST AS_OF, NULL), *arms = backtest_arms(daemon);
    http_expect(daemon, 200, "POST", DOCUMENTS,
                "[{\"id\":\"a\",\"time\":311,\"about\":311,\"embedding\":[9,1]},"
                "{\"id\":\"b\",\"time\":311,\"about\":310,\"embedding\":[9,1]},"
                "{\"id\":\"c\",\"time\":311,\"about\":300,\"embedding\":[9,1]},"
                "{\"id\":\"d\",\"time\":315,\"about\":100,\"embedding\":[-9,1]}]");
    json_auto_t *after = first_entry(daemon, "GET", FORECAST AS_OF, NULL),
                *arms_after = backtest_arms(daemon);
    assert_true(json_equal(after, before));
    assert_true(json_equal(arms_after, arms));
    http_expect(daemon, 200, "POST", "/v1/models/m/train?wait=true", NULL);
    json_auto_t *retrained = first_entry(daemon, "GET", FORECAST AS_OF, NULL);
    assert_true(json_equal(retrained, before));
    http_expect(daemon, 200, "DELETE", DOCUMENTS "?id=a&id=b&id=c&id=d", NULL);
}

static void check_new_documents_act_at_once(const Daemon *daemon)
{
    const char *scheduled = "{\"id\":\"s\",\"time\":200,\"about\":321,\"embedding\":[1,1]}";
    const char *fresh = "{\"id\":\"s\",\"time\":320,\"about\":321,\"embedding\":[-1,1]}";
    double before = mean_at(daemon, FORECAST);
    g_autofree char *body = g_strdup_printf("{\"documents\":%s}", fresh);
    json_auto_t *what_if = first_entry(daemon, "POST", FORECAST, body);
    const json_t *change = json_object_get(what_if, "documents");
    assert_near(first_of(change, "mean_without"), before, 1e-3);
    assert_near(first_of(change, "effect"), first_of(what_if, "mean") - before, 1e-3);
    http_expect(daemon, 200, "POST", DOCUMENTS, fresh);
    assert_near(mean_at(daemon, FORECAST), first_of(what_if, "mean"), 1e-3);
    assert_near(mean_at(daemon, FORECAST), 40, 4);
    http_expect(daemon, 200, "POST", DOCUMENTS, scheduled);
    assert_near(mean_at(daemon, FORECAST), 60, 4);
}

static void check_explanation_equals_deleting(const Daemon *daemon)
{
    json_auto_t *entry = first_entry(daemon, "GET", EXPLAIN AS_OF, NULL);
    const json_t *documents = json_object_get(entry, "documents");
    const json_t *largest = json_array_get(json_object_get(documents, "moved_by"), 0);
    assert_string_equal(json_string_value(json_object_get(largest, "id")), "n311");
    assert_true(json_is_string(json_object_get(largest, "text")));
    assert_near(first_of(largest, "effect") + first_of(largest, "mean_without"),
                mean_at(daemon, FORECAST AS_OF), 1e-3);
    http_expect(daemon, 200, "DELETE", DOCUMENTS "?id=n311", NULL);
    assert_near(mean_at(daemon, FORECAST AS_OF), first_of(largest, "mean_without"), 1e-3);
    http_expect(daemon, 200, "DELETE", DOCUMENTS "?from=-9", NULL);
    assert_near(mean_at(daemon, FORECAST AS_OF), first_of(documents, "mean_without"), 1e-3);
}

static void test_every_kind_that_reads_documents(void **state)
{
    for (size_t k = 0; k < model_kind_count; k++) {
        if (!(model_kinds[k]->uses & USES_DOCUMENTS))
            continue;
        post_world(*state);
        bool is_air = model_kinds[k] == kind_find("air");
        train_model(*state, model_kinds[k]->name,
                    is_air ? ",\"params\":{\"steps\":40,\"members\":1,\"hidden\":8}" : "");
        g_autofree char *explanation = http_text(*state, 200, "GET", EXPLAIN, NULL);
        assert_contains(explanation, "Documents are used");
        check_later_documents_change_nothing(*state);
        check_new_documents_act_at_once(*state);
        check_explanation_equals_deleting(*state);
    }
}

static void assert_what_if_warns(const Daemon *daemon, const char *keys, const char *words)
{
    g_autofree char *body = g_strdup_printf("{\"documents\":{%s,\"embedding\":[1,1]}}", keys);
    g_autofree char *reply = http_text(daemon, 200, "POST", FORECAST AS_OF, body);
    assert_contains(reply, words);
    assert_contains(reply, "\"effect\":[0]");
}

static void test_a_what_if_says_what_is_out_of_reach(void **state)
{
    post_world(*state);
    train_model(*state, "linear", "");
    assert_what_if_warns(*state, "\"time\":311", "published after this forecast");
    assert_what_if_warns(*state, "\"time\":3", "older than the steps");
    assert_what_if_warns(*state, "\"time\":310,\"about\":311,\"item\":\"z\"", "an item that this forecast");
    assert_what_if_warns(*state, "\"time\":310,\"about\":400", "the documents change nothing");
    train_model(*state, "linear", ",\"documents\":false");
    assert_what_if_warns(*state, "\"time\":310,\"about\":311", "the spec has documents: false");
}

static void test_a_live_forecast_reads_only_the_documents_in_its_reach(void **state)
{
    post_world(*state);
    train_model(*state, "linear", "");
    json_auto_t *before = first_entry(*state, "GET", EXPLAIN, NULL);
    http_expect(*state, 200, "POST", DOCUMENTS,
                "[{\"time\":9000,\"embedding\":[1,1]},{\"time\":9000,\"about\":321,\"embedding\":[1,1]}]");
    json_auto_t *after = first_entry(*state, "GET", EXPLAIN, NULL);
    double seen = number_of(json_object_get(before, "documents"), "seen");
    assert_between(seen, 1, STEPS / 4.0);
    assert_near(number_of(json_object_get(after, "documents"), "seen"), seen + 1, 0);
    assert_near(first_of(after, "mean"), 60, 4);
    g_autofree char *reply =
        http_text(*state, 200, "POST", FORECAST, "{\"documents\":{\"time\":9001,\"embedding\":[1,1]}}");
    assert_contains(reply, "long after the steps that are forecast");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        DAEMON_TEST(test_every_kind_that_reads_documents),
        DAEMON_TEST(test_a_what_if_says_what_is_out_of_reach),
        DAEMON_TEST(test_a_live_forecast_reads_only_the_documents_in_its_reach),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
