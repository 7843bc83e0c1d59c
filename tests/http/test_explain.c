/* GET /explain. The models are small and shared by the tests, none of which changes them. */
#include "tests/support/explanations.h"
#include "tests/support/http.h"

#define STEPS 240
#define SEASON 12
#define HORIZON 12
#define SLOPE 0.5

static double season_at(int t)
{
    return 10 * sin(2 * M_PI * t / SEASON);
}

static void train(const Daemon *daemon, const char *dataset, const char *kind, int horizon)
{
    g_autofree char *spec = g_strdup_printf(
        "{\"dataset\":\"%s\",\"kind\":\"%s\",\"horizon\":%d,\"budget_seconds\":1,\"retrain\":false}", dataset,
        kind, horizon);
    json_decref(put_trained(daemon, kind, spec));
}

static const char *const kinds[] = {"auto", "linear", "additive", "mstl", "ets", "theta", "seasonal_naive"};

/* a is a line and a season, b a noisy walk that stops early, and c a constant. d comes after training. */
static int with_models(void **state)
{
    daemon_setup(state);
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    g_autoptr(GString) table = g_string_new("item,time,y\n");
    double walk = 50;
    for (int t = 0; t < STEPS; t++) {
        double noise = g_rand_double_range(random, -0.1, 0.1);
        walk += g_rand_double_range(random, -1, 1);
        g_string_append_printf(table, "a,%d,%.3f\nc,%d,7\n", t, 100 + SLOPE * t + season_at(t) + noise, t);
        if (t < STEPS - 5)
            g_string_append_printf(table, "b,%d,%.3f\n", t, walk + season_at(t));
    }
    http_expect(*state, 200, "POST", "/v1/datasets/d/points?time_unit=step", table->str);
    for (size_t k = 0; k < G_N_ELEMENTS(kinds); k++)
        train(*state, "d", kinds[k], HORIZON);
    http_expect(*state, 200, "POST", "/v1/datasets/d/points", "item,time,y\nd,230,1\nd,231,2\n");
    return 0;
}

static json_t *get(const Daemon *daemon, const char *model, const char *call, const char *query)
{
    g_autofree char *path = g_strdup_printf("/v1/models/%s/%s?%s", model, call, query);
    return http_json(daemon, 200, "GET", path, NULL);
}

static void assert_explains_the_forecast(const Daemon *daemon, const char *model, const char *query)
{
    json_auto_t *forecast = get(daemon, model, "forecast", query),
                *reply = get(daemon, model, "explain", query);
    assert_string_equal(text_of(reply, "kind"), text_of(forecast, "kind"));
    assert_contains(text_of(reply, "summary"), "It reads up to the last");
    const json_t *entries = json_object_get(reply, "explanations"), *entry;
    assert_int_equal(json_array_size(entries), json_array_size(json_object_get(forecast, "forecasts")));
    size_t e;
    json_array_foreach (entries, e, entry) {
        const json_t *served = nth(forecast, "forecasts", e);
        for (const char *const *key = WORDS("item", "field", "time", "fallback", "ended"); *key; key++) {
            const json_t *ours = json_object_get(entry, *key), *theirs = json_object_get(served, *key);
            assert_true(ours == theirs || json_equal(ours, theirs));
        }
        for (size_t step = 0; step < json_array_size(json_object_get(served, "mean")); step++)
            assert_near(number_at(entry, "mean", step), number_at(served, "mean", step), 1e-3);
        assert_parts_add_up(entry);
    }
}

static void test_the_parts_add_up_to_the_forecast_that_is_served(void **state)
{
    for (size_t k = 0; k < G_N_ELEMENTS(kinds); k++)
        for (const char *const *query =
                 WORDS("", "as_of=237", "as_of=200&horizon=3&item=b&version=1", "offset=9");
             *query; query++)
            assert_explains_the_forecast(*state, kinds[k], *query);
}

static void test_a_line_and_a_season_are_told_apart(void **state)
{
    for (const char *const *kind = WORDS("additive", "mstl"); *kind; kind++) {
        json_auto_t *reply = get(*state, *kind, "explain", "item=a");
        const json_t *entry = nth(reply, "explanations", 0);
        const json_t *trend = nth(entry, "parts", 1), *seasons = nth(entry, "parts", 2);
        assert_string_equal(text_of(trend, "name"), "trend");
        assert_string_equal(text_of(seasons, "name"), "seasons");
        assert_near(number_at(nth(entry, "parts", 0), "values", 0), 100 + SLOPE * STEPS, 0.5);
        for (int step = 0; step < HORIZON; step++) {
            assert_near(number_at(trend, "values", step), SLOPE * step, 0.5);
            assert_near(number_at(seasons, "values", step), season_at(STEPS + step), 0.5);
        }
        assert_near(number_of(seasons, "share"), 74.6 / (74.6 + 33), 0.05);
        assert_non_null(text_of(entry, "form"));
    }
}

static void test_a_blend_gives_its_members(void **state)
{
    json_auto_t *reply = get(*state, "auto", "explain", "item=b");
    assert_contains(text_of(reply, "summary"), text_of(nth(reply, "members", 0), "kind"));
    assert_contains(text_of(nth(reply, "members", 0), "summary"), "It reads");
    const json_t *entry = nth(reply, "explanations", 0), *member;
    double weights = 0, last = number_at(nth(entry, "parts", 0), "values", 0);
    size_t m;
    json_array_foreach (json_object_get(entry, "members"), m, member) {
        const json_t *part = nth(entry, "parts", m + 1);
        assert_string_equal(text_of(part, "name"), text_of(member, "kind"));
        assert_near(number_at(part, "values", 2),
                    number_of(member, "weight") * (number_at(member, "point", 2) - last), 1e-9);
        weights += number_of(member, "weight");
    }
    assert_near(weights, 1, 1e-9);
}

static void test_a_forecast_that_is_not_the_models_says_so(void **state)
{
    json_auto_t *reply = get(*state, "linear", "explain", "");
    assert_null(text_of(nth(reply, "explanations", 0), "note"));
    assert_contains(text_of(nth(reply, "explanations", 2), "note"), "are the same");
    assert_contains(text_of(nth(reply, "explanations", 3), "note"), "too short");
    assert_contains(text_of(nth(reply, "explanations", 3), "fallback"), "seasonal_naive");
    assert_non_null(json_object_get(json_object_get(reply, "params"), "penalty"));
}

static void test_waveform_gives_its_bands_and_names_the_series_that_leads(void **state)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(2);
    g_autoptr(GString) table = g_string_new("time,apart,echo,source\n");
    double source[600];
    for (int t = 0; t < (int)G_N_ELEMENTS(source); t++) {
        source[t] = g_rand_double(random);
        if (t >= 4)
            g_string_append_printf(table, "%d,%.3f,%.3f,%.3f\n", t, g_rand_double(random), source[t - 4],
                                   source[t]);
    }
    http_expect(*state, 200, "POST", "/v1/datasets/echo/points?time_unit=step", table->str);
    http_expect(
        *state, 200, "PUT", "/v1/models/waves?wait=true",
        "{\"dataset\":\"echo\",\"kind\":\"waveform\",\"horizon\":8,\"params\":{\"steps\":40,\"levels\":2}}");
    assert_explains_the_forecast(*state, "waves", "as_of=500&horizon=5");
    json_auto_t *reply = get(*state, "waves", "explain", "field=echo");
    assert_string_equal(text_of(json_object_get(nth(reply, "graph", 0), "from"), "field"), "source");
    assert_string_equal(text_of(json_object_get(nth(reply, "graph", 0), "to"), "field"), "echo");
    const json_t *entry = nth(reply, "explanations", 0);
    assert_string_equal(text_of(nth(entry, "informed_by", 0), "field"), "source");
    assert_contains(text_of(nth(entry, "parts", 3), "name"), "2 to 4 steps");
}

static void test_a_long_horizon_shortens_the_page(void **state)
{
    g_autoptr(GString) table = g_string_new("time,a,b,c\n");
    for (int t = 0; t < 20; t++)
        g_string_append_printf(table, "%d,%d,%d,%d\n", t, t % 3, t % 4, t % 5);
    http_expect(*state, 200, "POST", "/v1/datasets/short/points?time_unit=step", table->str);
    http_expect(*state, 200, "PUT", "/v1/models/far?wait=true",
                "{\"dataset\":\"short\",\"kind\":\"seasonal_naive\",\"horizon\":7000}");
    g_autoptr(Reply) first = http_send(*state, "GET", "/v1/models/far/explain?horizon=1", NULL);
    assert_contains(first->headers->str, "offset=2>; rel=\"next\"");
    g_autoptr(Reply) last = http_send(*state, "GET", "/v1/models/far/explain?horizon=1&offset=2", NULL);
    assert_contains(last->body->str, "\"field\":\"c\"");
    assert_null(strstr(last->headers->str, "rel=\"next\""));
}

static void test_wrong_questions_are_named(void **state)
{
    http_problem(*state, 404, "GET", "/v1/models/none/explain", NULL, "none");
    http_problem(*state, 404, "GET", "/v1/models/ets/explain?item=z", NULL, "\"z\"");
    http_problem(*state, 404, "GET", "/v1/models/ets/explain?version=9", NULL, "9");
    http_problem(*state, 400, "GET", "/v1/models/ets/explain?sum=items", NULL, "sum");
    http_problem(*state, 422, "GET", "/v1/models/ets/explain?horizon=13", NULL, "horizon");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_the_parts_add_up_to_the_forecast_that_is_served),
        cmocka_unit_test(test_a_line_and_a_season_are_told_apart),
        cmocka_unit_test(test_a_blend_gives_its_members),
        cmocka_unit_test(test_a_forecast_that_is_not_the_models_says_so),
        cmocka_unit_test(test_waveform_gives_its_bands_and_names_the_series_that_leads),
        cmocka_unit_test(test_a_long_horizon_shortens_the_page),
        cmocka_unit_test(test_wrong_questions_are_named),
    };
    return cmocka_run_group_tests(tests, with_models, daemon_teardown);
}
