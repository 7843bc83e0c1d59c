/* Outcomes and their features over HTTP. */
#include "core/base/random.h"
#include "tests/support/http.h"

#define MODEL "/v1/models/m"
#define SPEC(task, label, more) \
    "{\"dataset\": \"d\", \"task\": \"" task "\", \"label\": \"" label "\", " more \
    "\"params\": {\"features\": \"windows\", \"folds\": 2}}"

/* 60 loans of five days, cut off after the fourth. One in ten has no labels, which follow its balance. */
static void post_loans(const Daemon *daemon)
{
    g_autoptr(GString) points = g_string_new("item,time,balance\n");
    g_autoptr(GString) table = g_string_new("item,cutoff,region,late,grade,loss\n");
    Random random = random_stream(1, 0);
    for (int i = 0; i < 60; i++) {
        int level = 7 * i % 60;
        for (int day = 1; day <= 5; day++)
            g_string_append_printf(points, "l%02d,2024-05-0%d,%g\n", i, day, level + random_normal(&random));
        g_string_append_printf(table, "l%02d,2024-05-04,%s,", i, i < 30 ? "north" : "south");
        if (i % 10 == 0)
            g_string_append(table, ",,\n");
        else
            g_string_append_printf(table, "%d,%s,%g\n", level >= 30,
                                   WORDS("a", "\"b,\"\"2\"", "=c")[level / 20],
                                   20 + 2 * level + 3 * random_normal(&random));
    }
    http_expect(daemon, 200, "POST", "/v1/datasets/d/points", points->str);
    http_expect(daemon, 200, "POST", "/v1/datasets/d/attributes", table->str);
}

static json_t *predictions_at(const Daemon *daemon, const char *path)
{
    json_auto_t *reply = http_json(daemon, 200, "GET", path, NULL);
    return json_incref(json_object_get(reply, "predictions"));
}

static double number_of(const json_t *object, const char *key)
{
    assert_true(json_is_number(json_object_get(object, key)));
    return json_number_value(json_object_get(object, key));
}

static void assert_header(const Daemon *daemon, const char *path, const char *name, const char *part)
{
    g_autoptr(Reply) reply = http_send(daemon, "GET", path, NULL);
    g_autofree char *value = reply_header_value(reply, name);
    assert_contains(value, part);
}

static void test_items_are_scored_from_their_data_up_to_their_cutoffs(void **state)
{
    Daemon *daemon = *state;
    post_loans(daemon);
    json_decref(put_trained(daemon, "m", SPEC("classify", "late", "\"ignore\": [\"grade\", \"loss\"],")));
    json_auto_t *listed = predictions_at(daemon, MODEL "/predictions");
    assert_int_equal(json_array_size(listed), 6);
    assert_between(number_of(json_array_get(listed, 1), "value"), 0, 0.2);
    assert_between(number_of(json_array_get(listed, 5), "value"), 0.8, 1);
    http_contains(daemon, "GET", MODEL "/predictions?item=l01", NULL, "\"actual\":0,\"trained_on\":true}]");
    assert_header(daemon, MODEL "/predictions?limit=2", "Link", "after=l10");
    http_contains(daemon, "GET", MODEL "/predictions?after=l10&format=csv", NULL,
                  "probability_1,actual,trained_on\nl20,");
    http_contains(daemon, "GET", MODEL "/predictions?after=l10&format=csv&all=true", NULL,
                  "trained_on\nl11,");

    http_expect(daemon, 200, "POST", "/v1/datasets/d/points", "item,time,balance\nl10,2024-05-06,900\n");
    daemon_restart(daemon);
    json_auto_t *again = predictions_at(daemon, MODEL "/predictions");
    assert_true(json_equal(listed, again));

    http_problem(daemon, 404, "GET", MODEL "/predictions?item=new", NULL, "no item \"new\"");
    http_expect(daemon, 200, "POST", "/v1/datasets/d/points",
                "item,time,balance\nnew,2025-01-01,55\nnew,2025-01-02,56\nnew,2025-01-03,55\n");
    json_auto_t *fresh = predictions_at(daemon, MODEL "/predictions?item=new");
    assert_between(number_of(json_array_get(fresh, 0), "value"), 0.8, 1);
    http_expect(daemon, 200, "POST", "/v1/datasets/d/attributes", "item,region\nbare,north\n");
    http_contains(daemon, "GET", MODEL "/predictions?limit=1", NULL, "\"item\":\"bare\"");
    http_problem(daemon, 400, "GET", MODEL "/predictions?quantiles=0.5", NULL, "for regress");
}

static void test_versions_of_different_tasks_stand_side_by_side(void **state)
{
    Daemon *daemon = *state;
    post_loans(daemon);
    json_decref(put_trained(daemon, "m", SPEC("classify", "grade", "")));
    http_contains(daemon, "GET", MODEL "/predictions?item=l50", NULL, "\"value\":\"=c\"");
    http_contains(daemon, "GET", MODEL "/predictions?item=l50&format=csv", NULL,
                  ",\"probability_b,\"\"2\",actual,trained_on\nl50,'=c,");
    json_auto_t *rows = http_json(daemon, 200, "GET", MODEL "/predictions?item=l50&format=rows", NULL);
    assert_between(number_of(json_array_get(rows, 0), "probability_b,\"2"), 0, 0.5);
    http_problem(daemon, 422, "GET", MODEL "/forecast", NULL, "use GET " MODEL "/predictions");
    http_problem(daemon, 422, "GET", MODEL "/impute", NULL, "/predictions");
    http_problem(daemon, 422, "GET", MODEL "/accuracy", NULL, "predicts an attribute");
    http_problem(daemon, 422, "GET", MODEL "/anomalies", NULL, "predicts an attribute");
    http_problem(daemon, 422, "POST", MODEL "/forecast", "item,time,balance\nl10,2024-05-06,9\n",
                 "/predictions");
    http_problem(daemon, 400, "GET", MODEL "/explain?horizon=1", NULL, "horizon is for forecasts");

    json_decref(
        put_trained(daemon, "m", "{\"dataset\": \"d\", \"horizon\": 1, \"kind\": \"seasonal_naive\"}"));
    http_problem(daemon, 422, "GET", MODEL "/predictions", NULL, "use GET " MODEL "/forecast");
    http_contains(daemon, "GET", MODEL "/predictions?version=1", NULL, "\"label\":\"grade\"");
    http_expect(daemon, 200, "PUT", MODEL "/active", "{\"version\": 1}");
    http_contains(daemon, "GET", MODEL "/predictions", NULL, "\"version\":1,\"task\":\"classify\"");
    http_contains(daemon, "GET", "/v1/kinds?task=regress", NULL, "\"name\":\"features\"");
}

static void test_a_regression_has_quantiles_an_explanation_and_a_backtest(void **state)
{
    Daemon *daemon = *state;
    post_loans(daemon);
    json_decref(put_trained(daemon, "m", SPEC("regress", "loss", "\"ignore\": [\"grade\", \"late\"],")));
    json_auto_t *listed = predictions_at(daemon, MODEL "/predictions?item=l20&quantiles=0.05,0.95");
    const json_t *row = json_array_get(listed, 0), *quantiles = json_object_get(row, "quantiles");
    assert_between(number_of(quantiles, "0.05"), 45, 58);
    assert_between(number_of(quantiles, "0.95"), 62, 75);

    json_auto_t *explained = predictions_at(daemon, MODEL "/explain?item=l20&top=2");
    const json_t *parts = json_array_get(explained, 0), *features = json_object_get(parts, "features");
    assert_int_equal(json_array_size(features), 2);
    assert_contains(json_string_value(json_object_get(json_array_get(features, 0), "name")), " of balance");
    assert_near(number_of(parts, "base") + number_of(json_array_get(features, 0), "contribution") +
                    number_of(json_array_get(features, 1), "contribution") + number_of(parts, "others"),
                number_of(row, "value"), 1e-3);
    http_contains(daemon, "GET", MODEL "/explain", NULL, "\"importances\":[{\"name\":");

    json_auto_t *job = http_json(daemon, 200, "POST", MODEL "/backtest?wait=true&folds=2", NULL);
    const json_t *report = json_object_get(job, "report");
    assert_near(number_of(report, "items"), 54, 0);
    assert_between(number_of(json_object_get(report, "model"), "rmse"), 2.5, 8);
}

static void test_new_labels_are_new_data(void **state)
{
    Daemon *daemon = *state;
    post_loans(daemon);
    json_decref(put_trained(daemon, "m", SPEC("classify", "late", "")));
    http_contains(daemon, "GET", MODEL, NULL, "\"next_training\":null");
    http_expect(daemon, 200, "POST", "/v1/datasets/d/attributes", "item,late\nl10,0\n");
    http_contains(daemon, "GET", MODEL, NULL, "\"next_training\":\"");
    http_contains(daemon, "GET", MODEL "/predictions?item=l10", NULL, "\"actual\":0,\"trained_on\":false");
}

static void test_where_chooses_the_items(void **state)
{
    Daemon *daemon = *state;
    post_loans(daemon);
    json_decref(put_trained(daemon, "m", SPEC("classify", "late", "\"where\": {\"region\": \"south\"},")));
    http_contains(daemon, "GET", MODEL "/versions", NULL, "\"items\":27,");
    http_contains(daemon, "GET", MODEL "/predictions?format=csv", NULL, "trained_on\nl30,");
    http_contains(daemon, "GET", MODEL "/predictions?format=csv&all=true&where=grade:a", NULL,
                  "trained_on\nl35,");
    http_problem(daemon, 404, "GET", MODEL "/predictions?item=l00", NULL, "the model's where");
}

static void test_features_are_a_paged_table_that_honours_cutoffs(void **state)
{
    Daemon *daemon = *state;
    http_expect(daemon, 200, "POST", "/v1/datasets/d/points?time_unit=step",
                "item,time,x,y\na,1,1,\na,2,2,\na,3,6,\na,4,1000,\nb,1,5,7\n");
    http_expect(daemon, 200, "POST", "/v1/datasets/d/attributes", "item,cutoff\na,3\n");
    json_auto_t *page = http_json(daemon, 200, "GET", "/v1/datasets/d/features?windows=4,2&limit=1", NULL);
    assert_int_equal(json_array_size(page), 1);
    assert_near(number_of(json_array_get(page, 0), "x_last"), 6, 0);
    assert_near(number_of(json_array_get(page, 0), "x_mean_2steps"), 4, 0);
    assert_true(json_is_null(json_object_get(json_array_get(page, 0), "y_last")));
    assert_header(daemon, "/v1/datasets/d/features?limit=1", "Link", "after=a");
    assert_header(daemon, "/v1/datasets/d/features?windows=4,2", "Forecastd-Windows", "4,2");
    http_contains(daemon, "GET", "/v1/datasets/d/features?after=a&format=csv", NULL, "\nb,5");
    http_problem(daemon, 400, "GET", "/v1/datasets/d/features?windows=2,4", NULL, "longest first");
    http_expect(daemon, 200, "POST", "/v1/datasets/d/attributes", "item,cutoff\nb,1.5\n");
    http_problem(daemon, 422, "GET", "/v1/datasets/d/features", NULL, "cutoff of the item \"b\"");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        DAEMON_TEST(test_items_are_scored_from_their_data_up_to_their_cutoffs),
        DAEMON_TEST(test_versions_of_different_tasks_stand_side_by_side),
        DAEMON_TEST(test_a_regression_has_quantiles_an_explanation_and_a_backtest),
        DAEMON_TEST(test_new_labels_are_new_data),
        DAEMON_TEST(test_where_chooses_the_items),
        DAEMON_TEST(test_features_are_a_paged_table_that_honours_cutoffs),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
