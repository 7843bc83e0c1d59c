/* What only a joint kind serves: imputation, conditioning, known covariates and irregular times. The models
 * are tiny and shared by the tests, none of which changes them. */
#include "tests/support/http.h"

#define WALKS "/v1/models/walks"
#define STEPS 400
#define GAP_FROM 380
#define GAP_TO 384
#define START INT64_C(1704067200)

#define BRIEF "\"params\":{\"steps\":40},"
#define TINY "\"horizon\":6,\"lookback\":12,\"budget_seconds\":2,\"retrain\":false,\"min\":null"

static void train(const Daemon *daemon, const char *name, const char *keys)
{
    g_autofree char *spec = g_strdup_printf("{" TINY ",%s}", keys);
    json_decref(put_trained(daemon, name, spec));
}

/* Two random walks from 0, of which b has a gap, a flag that is known six steps ahead, and c, which is 10
 * higher where the flag is set. */
static void post_walks(const Daemon *daemon)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    g_autoptr(GString) table = g_string_new("time,a,b,c,flag\n");
    double a = 0, b = 0;
    for (int t = 0; t < STEPS + 6; t++) {
        a += g_rand_double_range(random, -1, 1);
        b += g_rand_double_range(random, -1, 1);
        int flag = g_rand_int_range(random, 0, 4) == 0;
        double c = 10 * flag + g_rand_double(random);
        g_string_append_printf(table, "%d,%.3f,%.3f,%.3f,%d\n", t, t < STEPS ? a : NAN,
                               t < GAP_FROM || (t > GAP_TO && t < STEPS) ? b : NAN, t < STEPS ? c : NAN,
                               flag);
    }
    http_expect(daemon, 200, "POST", "/v1/datasets/walks/points?time_unit=step", table->str);
}

/* Two sines, each seen at its own random times about five minutes apart. */
static char *uneven_table(void)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(2);
    GString *table = g_string_new("item,time,y\n");
    for (int item = 0; item < 2; item++) {
        int64_t time = START;
        for (int k = 0; k < 200; k++) {
            time += g_rand_int_range(random, 1, 600);
            g_string_append_printf(table, "s%d,%" G_GINT64_FORMAT ",%.3f\n", item, time,
                                   sin((double)time / 2000));
        }
    }
    return g_string_free(table, false);
}

static int with_models(void **state)
{
    daemon_setup(state);
    post_walks(*state);
    g_autofree char *uneven = uneven_table();
    http_expect(*state, 200, "POST", "/v1/datasets/uneven/points", uneven);
    train(*state, "walks", BRIEF "\"dataset\":\"walks\",\"kind\":\"tactis\",\"known\":\"flag\"");
    train(*state, "plain", "\"dataset\":\"walks\",\"kind\":\"seasonal_naive\",\"known\":\"flag\"");
    train(*state, "uneven", BRIEF "\"dataset\":\"uneven\",\"frequency\":\"irregular\"");
    return 0;
}

/* Of the first entry's first time. */
static double first_mean(const Daemon *daemon, const char *path, const char *body)
{
    json_auto_t *reply = http_json(daemon, 200, body ? "POST" : "GET", path, body);
    const json_t *mean = json_at(reply, "forecasts.0.mean.0");
    assert_true(json_is_number(mean));
    return json_number_value(mean);
}

static void test_only_unobserved_times_are_imputed(void **state)
{
    http_contains(*state, "GET", WALKS "/impute?field=b&from=370&to=390", NULL,
                  "\"time\":[380,381,382,383,384]");
    http_contains(*state, "GET", WALKS "/impute?field=b", NULL, "\"time\":[380,381,382,383,384]");
    http_contains(*state, "GET", WALKS "/impute?field=b&at=383,381&at=383", NULL, "\"time\":[381,383]");
    http_contains(*state, "GET", WALKS "/impute?field=a&from=-2&to=3&samples=2", NULL, "\"time\":[-2,-1]");
    http_contains(*state, "GET", WALKS "/impute?field=b&to=381&format=csv", NULL, "\n,b,381,,");
}

static void test_an_imputation_is_cached(void **state)
{
    const char *path = WALKS "/impute?from=375&samples=3";
    g_autofree char *first = http_text(*state, 200, "GET", path, NULL);
    double misses = http_metric(*state, "forecastd_cache_misses_total");
    g_autofree char *second = http_text(*state, 200, "GET", path, NULL);
    assert_string_equal(first, second);
    assert_near(http_metric(*state, "forecastd_cache_misses_total"), misses, 0);
}

static void test_a_mask_hides_points_from_its_own_request_alone(void **state)
{
    const char *path = WALKS "/impute?field=b&from=370&to=390", *points = "/v1/datasets/walks/points";
    g_autofree char *stored = http_text(*state, 200, "GET", points, NULL);
    double before = first_mean(*state, path, NULL);
    http_contains(
        *state, "POST", path,
        "{\"mask\":[{\"field\":\"b\",\"from\":378,\"to\":379},{\"time\":[372,388]},"
        "{\"field\":\"a\",\"time\":375}],\"points\":[{\"time\":382,\"b\":0},{\"time\":388,\"b\":0}]}",
        "\"time\":[372,378,379,380,381,383,384]");
    g_autofree char *after = http_text(*state, 200, "GET", points, NULL);
    assert_string_equal(after, stored);
    assert_near(first_mean(*state, path, NULL), before, 0);
    assert_near(first_mean(*state, path, "{}"), before, 0);
}

static void test_a_future_point_draws_the_path_toward_it(void **state)
{
    double free = first_mean(*state, WALKS "/forecast?field=a&at=403", NULL), means[2];
    for (int up = 0; up < 2; up++) {
        g_autofree char *body = g_strdup_printf("time,a\n404,%.3f\n", free + (up ? 3 : -3));
        means[up] = first_mean(*state, WALKS "/impute?field=a&at=403", body);
    }
    assert_between(means[0], free - 4, free - 0.5);
    assert_between(means[1], free + 0.5, free + 4);
}

static void test_a_missing_known_covariate_is_named_and_can_be_given(void **state)
{
    const char *later = "time,a,b\n400,1,1\n401,1,1\n";
    for (const char *const *words = WORDS("\"flag\"", "406", "407"); *words; words++)
        http_problem(*state, 422, "POST", WALKS "/forecast", later, *words);
    http_contains(*state, "POST", WALKS "/forecast", "time,a,b,flag\n400,1,1,\n401,1,1,\n406,,,0\n407,,,1\n",
                  "\"time\":[402,403,404,405,406,407]");
    http_contains(*state, "POST", "/v1/models/plain/forecast", later, "\"time\":[402,403,404,405,406,407]");
}

static void test_a_known_covariate_acts_on_its_own_step(void **state)
{
    const char *path = WALKS "/forecast?field=c&at=402";
    double off = first_mean(*state, path, "time,flag\n402,0\n"),
           on = first_mean(*state, path, "time,flag\n402,1\n");
    assert_near(on - off, 10, 2.5);
    assert_near(first_mean(*state, path, "time,flag\n402,0\n403,1\n"), off, 2);
}

static void test_a_kind_that_cannot_names_those_that_can(void **state)
{
    http_problem(*state, 422, "GET", "/v1/models/plain/impute?from=380&to=384", NULL, "tactis");
    http_problem(*state, 400, "PUT", "/v1/models/n",
                 "{\"dataset\":\"uneven\",\"horizon\":3,\"kind\":\"ets\",\"frequency\":\"irregular\"}",
                 "tactis");
    http_problem(*state, 400, "PUT", "/v1/models/n",
                 "{\"dataset\":\"uneven\",\"horizon\":3,\"absent\":\"zero\",\"frequency\":\"irregular\"}",
                 "absent");
    http_problem(*state, 400, "POST", "/v1/forecast?horizon=3&frequency=irregular&aggregate=sum",
                 "time,y\n2024-01-01,1\n", "aggregate");
    json_auto_t *kinds = http_json(*state, 200, "GET", "/v1/kinds", NULL);
    for (size_t k = 0; k < json_array_size(kinds); k++) {
        const json_t *kind = json_array_get(kinds, k);
        bool is_joint = g_str_equal(json_string_value(json_object_get(kind, "name")), "tactis");
        assert_int_equal(json_is_true(json_object_get(kind, "imputes")), is_joint);
        assert_int_equal(json_is_true(json_object_get(kind, "irregular")), is_joint);
    }
}

static void test_an_irregular_model_answers_at_any_time(void **state)
{
    json_auto_t *model = http_json(*state, 200, "GET", "/v1/models/uneven", NULL);
    const json_t *spec = json_object_get(model, "spec");
    assert_string_equal(json_string_value(json_object_get(spec, "kind")), "tactis");
    assert_string_equal(json_string_value(json_object_get(spec, "frequency")), "irregular");
    http_contains(*state, "GET", "/v1/models/uneven/forecast", NULL, "\"frequency\":\"irregular\"");
    http_contains(*state, "GET",
                  "/v1/models/uneven/forecast?as_of=2024-01-01T12:00:00Z"
                  "&at=2024-01-01T13:17:03+01:00,2024-01-01T12:00:41Z",
                  NULL, "\"time\":[\"2024-01-01T12:00:41Z\",\"2024-01-01T12:17:03Z\"]");
    http_contains(*state, "GET", "/v1/models/uneven/impute?at=2024-01-01T06:00:00.5Z", NULL, "T06:00:00.5");
}

static void test_an_uneven_table_is_forecast_once_it_is_called_irregular(void **state)
{
    g_autofree char *table = uneven_table();
    http_problem(*state, 422, "POST", "/v1/forecast?horizon=3", table, "\"irregular\"");
    http_contains(*state, "POST", "/v1/forecast?horizon=15m&frequency=irregular", table,
                  "{\"kind\":\"tactis\",\"frequency\":\"irregular\"");
}

/* The picture has the actuals before, between and after the gaps: a dot begins each stretch of them. */
static void test_a_chart_shows_each_gap_among_the_actuals(void **state)
{
    g_autofree char *svg = http_text(*state, 200, "POST", WALKS "/impute?field=b&format=svg",
                                     "{\"mask\":[{\"field\":\"b\",\"from\":370,\"to\":372}]}");
    g_auto(GStrv) fans = g_strsplit(strstr(svg, "<g>"), "<path class=\"line\"", -1);
    assert_int_equal(g_strv_length(fans), 1 + 2);
    g_auto(GStrv) stretches = g_strsplit(strstr(svg, "<path class=\"actual\" d="), "h0", -1);
    assert_int_equal(g_strv_length(stretches), 1 + 3);
    http_problem(*state, 400, "GET", WALKS "/impute?format=prometheus", NULL, "not for imputed values");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_only_unobserved_times_are_imputed),
        cmocka_unit_test(test_an_imputation_is_cached),
        cmocka_unit_test(test_a_chart_shows_each_gap_among_the_actuals),
        cmocka_unit_test(test_a_mask_hides_points_from_its_own_request_alone),
        cmocka_unit_test(test_a_future_point_draws_the_path_toward_it),
        cmocka_unit_test(test_a_missing_known_covariate_is_named_and_can_be_given),
        cmocka_unit_test(test_a_known_covariate_acts_on_its_own_step),
        cmocka_unit_test(test_a_kind_that_cannot_names_those_that_can),
        cmocka_unit_test(test_an_irregular_model_answers_at_any_time),
        cmocka_unit_test(test_an_uneven_table_is_forecast_once_it_is_called_irregular),
    };
    return cmocka_run_group_tests(tests, with_models, daemon_teardown);
}
