/* Choosing and totalling items by their attributes, and forecasts of items that have nothing else. */
#include "tests/support/explanations.h"
#include "tests/support/http.h"

#define FORECAST "/v1/models/m/forecast?"
#define ATTRIBUTES "/v1/datasets/d/attributes"

static json_t *put_model(const Daemon *daemon, long status, const char *keys)
{
    g_autofree char *spec = g_strdup_printf("{'dataset':'d','horizon':2,'retrain':false,%s}", keys);
    return http_json(daemon, status, "PUT", "/v1/models/m?wait=true", g_strdelimit(spec, "'", '"'));
}

/* a to d sell 1, 10, 100 and 1000 at every step. d has no attributes, and goes on for longer. */
static int with_shops(void **state)
{
    daemon_setup(state);
    g_autoptr(GString) table = g_string_new("item,time,y\n");
    for (int t = 0; t < 30; t++)
        g_string_append_printf(table, "a,%d,1\nb,%d,10\nc,%d,100\nd,%d,1000\n", t, t, t, t + 1);
    http_expect(*state, 200, "POST", "/v1/datasets/d/points?time_unit=step", table->str);
    http_expect(
        *state, 200, "POST", ATTRIBUTES,
        "item,region,floors,opens,opens:at\na,north,1,9:00,x\nb,north,2,at:y,\"y,z\"\nc,south,2,9:00,x\n"
        "planned,north,2,,\n");
    json_decref(put_model(*state, 200, "'kind':'seasonal_naive'"));
    return 0;
}
#define SHOPS_TEST(test) cmocka_unit_test_setup_teardown(test, with_shops, daemon_teardown)

/* The sum of the first means, whose digits tell which shops a reply covers. */
static double covered(const Daemon *daemon, const char *method, const char *call, const char *body)
{
    g_autofree char *path = g_strconcat("/v1/models/m/", call, NULL);
    json_auto_t *reply = http_json(daemon, 200, method, path, body);
    const char *key = json_object_get(reply, "forecasts") ? "forecasts" : "explanations";
    double sum = 0;
    for (size_t e = 0; e < json_array_size(json_object_get(reply, key)); e++)
        sum += number_at(nth(reply, key, e), "mean", 0);
    return sum;
}
#define assert_covers(call, sum) assert_near(covered(*state, "GET", call, NULL), sum, 1e-6)

static void test_where_chooses_items_as_they_are_now(void **state)
{
    assert_covers("forecast?where=region:north", 11);
    assert_covers("forecast?where=region:north&where=floors:2.0&where=region:south", 110);
    assert_covers("forecast?where=floors:2&item=a&item=b", 10);
    assert_covers("forecast?where=opens:9:00&sum=items", 101);
    assert_covers("forecast?where=opens:at:y", 10);
    assert_covers("forecast?where=opens:at:x", 101);
    assert_covers("explain?where=region:south", 100);
    assert_near(covered(*state, "POST", "forecast?where=region:south", "item,time,y\nd,31,5\n"), 100, 1e-6);
    http_expect(*state, 200, "POST", ATTRIBUTES, "item,region\nc,north\n");
    assert_covers("forecast?where=region:north", 111);
    http_expect(*state, 200, "DELETE", ATTRIBUTES "?item=a", NULL);
    assert_covers("forecast?where=region:north", 110);
}

static void test_a_choice_that_cannot_be_made_says_why(void **state)
{
    http_problem(*state, 400, "GET", FORECAST "where=north", NULL, "a colon");
    http_problem(*state, 404, "GET", FORECAST "where=area:north", NULL,
                 "attribute \"area\"; there are \"floors\"");
    http_problem(*state, 404, "GET", FORECAST "where=region:north&where=region:sooth", NULL,
                 "\"sooth\" of \"region\"; there are \"north\", \"south\"");
    http_problem(*state, 404, "GET", FORECAST "where=region:south&where=floors:1", NULL,
                 "all of these attributes");
    http_problem(*state, 400, "GET", FORECAST "by=region&sum=time", NULL, "needs sum=items");
    http_problem(*state, 404, "GET", FORECAST "by=area&sum=items", NULL, "by: no item has the attribute");
    http_problem(*state, 404, "GET", FORECAST "item=nobody", NULL, "or its attributes");
}

static void test_by_names_each_total_in_every_format(void **state)
{
    g_autofree char *csv =
        http_text(*state, 200, "GET", FORECAST "sum=items&by=opens:at&horizon=1&quantiles=&format=csv", NULL);
    g_auto(GStrv) lines = g_strsplit(csv, "\n", -1);
    assert_contains(lines[0], "item,field,group,time,actual,mean");
    assert_contains(lines[1], ",y,x,31,,101");
    assert_contains(lines[2], ",y,\"y,z\",31,,10");
    assert_contains(lines[3], ",y,,31,,1000");
    json_auto_t *nested =
        http_json(*state, 200, "GET", FORECAST "sum=items&sum=fields&by=floors&offset=1", NULL);
    assert_string_equal(text_of(nested, "by"), "floors");
    assert_near(number_of(nth(nested, "forecasts", 0), "group"), 2, 0);
    assert_near(number_at(nth(nested, "forecasts", 0), "mean", 0), 110, 1e-6);
    assert_true(json_is_null(json_object_get(nth(nested, "forecasts", 1), "group")));
    json_auto_t *rows = http_json(*state, 200, "GET", FORECAST "sum=items&by=region&format=rows", NULL);
    assert_string_equal(text_of(json_array_get(rows, 2), "group"), "south");
}

static void test_a_model_covers_only_the_items_of_its_where(void **state)
{
    json_auto_t *refusal = put_model(*state, 422, "'where':{'region':['north','sooth']}");
    assert_contains(text_of(refusal, "detail"), "\"sooth\"");
    json_decref(put_model(*state, 422, "'where':{'region':'south','floors':1}"));
    json_decref(put_model(*state, 400, "'where':{'region':[]}"));
    json_decref(put_model(*state, 400, "'where':'region:north'"));
    http_expect(*state, 200, "POST", "/v1/datasets/d/points", "time,sun\n0,1\n15,2\n29,3\n");
    json_auto_t *model =
        put_model(*state, 200, "'kind':'seasonal_naive','absent':'zero','where':{'floors':2}");
    json_auto_t *again =
        put_model(*state, 200, "'kind':'seasonal_naive','absent':'zero','where':{'floors':['2',2.0]}");
    assert_near(number_of(again, "active_version"), number_of(model, "active_version"), 0);
    assert_string_equal(json_string_value(nth(json_object_get(model, "spec"), "past", 0)), "sun");
    g_autofree char *versions = http_text(*state, 200, "GET", "/v1/models/m/versions", NULL);
    assert_contains(versions, "\"series\":2");
    daemon_restart(*state);
    /* Were d's later point the model's newest, the others would end on a zero. */
    assert_covers("forecast", 110);
    assert_covers("forecast?item=b", 10);
    http_problem(*state, 404, "GET", FORECAST "item=a", NULL, "the where of its spec");
    http_expect(*state, 200, "POST", ATTRIBUTES, "item,floors\na,2\nb,3\n");
    assert_covers("forecast?sum=items", 101);
}

static void test_a_new_item_is_forecast_and_explained_when_named(void **state)
{
    json_auto_t *forecast = http_json(*state, 200, "GET", FORECAST "item=planned&history=3", NULL);
    json_auto_t *reply = http_json(*state, 200, "GET", "/v1/models/m/explain?item=planned&item=a", NULL);
    const json_t *served = nth(forecast, "forecasts", 0), *entry = nth(reply, "explanations", 1);
    assert_string_equal(text_of(served, "fallback"), "similar_items");
    assert_parts_add_up(entry);
    double mean = 0;
    for (size_t p = 0; p < json_array_size(json_object_get(entry, "similar_items")); p++) {
        const json_t *peer = nth(entry, "similar_items", p);
        mean += number_of(peer, "weight") * pow(10, *text_of(peer, "item") - 'a');
    }
    assert_near(number_at(served, "mean", 0), mean, 0.01);
    assert_covers("forecast?sum=items", 1111);
    http_expect(*state, 200, "POST", "/v1/datasets/d/points", "item,time,y\nplanned,30,7\n");
    assert_near(covered(*state, "GET", "forecast?item=planned", NULL), 7, 1);
}

static void test_a_joint_kind_imputes_by_attribute_and_forecasts_a_new_item(void **state)
{
    json_decref(put_model(*state, 200, "'kind':'tactis','budget_seconds':0.2"));
    json_auto_t *imputed =
        http_json(*state, 200, "GET", "/v1/models/m/impute?at=31&where=region:south", NULL);
    assert_int_equal(json_array_size(json_object_get(imputed, "forecasts")), 1);
    assert_string_equal(text_of(nth(imputed, "forecasts", 0), "item"), "c");
    json_auto_t *drawn = http_json(*state, 200, "GET", FORECAST "item=planned&item=a&samples=3", NULL);
    assert_between(json_number_value(json_array_get(nth(nth(drawn, "forecasts", 1), "samples", 2), 1)), 0.5,
                   1500);
    http_problem(*state, 404, "GET", "/v1/models/m/impute?item=planned", NULL, "no target series");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        SHOPS_TEST(test_where_chooses_items_as_they_are_now),
        SHOPS_TEST(test_a_choice_that_cannot_be_made_says_why),
        SHOPS_TEST(test_by_names_each_total_in_every_format),
        SHOPS_TEST(test_a_model_covers_only_the_items_of_its_where),
        SHOPS_TEST(test_a_new_item_is_forecast_and_explained_when_named),
        SHOPS_TEST(test_a_joint_kind_imputes_by_attribute_and_forecasts_a_new_item),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
