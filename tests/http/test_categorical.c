/* Covariates of categories, from a post to a what-if forecast. */
#include "core/base/random.h"
#include "tests/support/explanations.h"
#include "tests/support/http.h"

#define POINTS "/v1/datasets/d/points"
#define FORECAST "/v1/models/m/forecast"
#define STEPS 300

/* A flyer adds 10 to the sales, and bogo 30. The two steps after the sales are planned without either. */
static char *make_table(void)
{
    static const char *const promotions[] = {"none", "flyer", "bogo"};
    static const double lifts[] = {0, 10, 30};
    Random random = {5};
    GString *table = g_string_new("t,sales,promotion\n");
    for (int t = 0; t < STEPS; t++) {
        size_t k = random_below(&random, 3);
        g_string_append_printf(table, "%d,%.2f,%s\n", t, 50 + lifts[k] + random_normal(&random),
                               promotions[k]);
    }
    g_string_append_printf(table, "%d,,none\n%d,,none\n", STEPS, STEPS + 1);
    return g_string_free(table, false);
}

static int with_table(void **state)
{
    daemon_setup(state);
    g_autofree char *table = make_table();
    http_expect(*state, 200, "POST", POINTS "?categories=promotion", table);
    return 0;
}

static void assert_means(const Daemon *daemon, const char *path, const char *body, double first,
                         double second)
{
    json_auto_t *reply = http_json(daemon, 200, body ? "POST" : "GET", path, body);
    json_t *mean = json_object_get(json_array_get(json_object_get(reply, "forecasts"), 0), "mean");
    assert_near(json_number_value(json_array_get(mean, 0)), first, 2);
    assert_near(json_number_value(json_array_get(mean, 1)), second, 2);
}

static void test_categories_come_back_as_posted(void **state)
{
    http_expect(*state, 200, "POST", POINTS,
                "[{\"t\":400,\"promotion\":\"=1+\\\"é\\\", \\n\"},{\"t\":401,\"promotion\":7}]");
    daemon_restart(*state);
    g_autofree char *json = http_text(*state, 200, "GET", POINTS "?from=400", NULL);
    g_autofree char *csv = http_text(*state, 200, "GET", POINTS "?from=400&format=csv", NULL);
    assert_contains(json, "\"value\":\"=1+\\\"é\\\", \\n\"}");
    assert_contains(json, "\"value\":\"7\"}");
    assert_contains(csv, ",promotion,400,\"'=1+\"\"é\"\", \n\"\n");
    http_expect(*state, 200, "POST", "/v1/datasets/copy/points?categories=promotion", csv);
    g_autofree char *copy = http_text(*state, 200, "GET", "/v1/datasets/copy/points", NULL);
    assert_string_equal(copy, json);
    http_contains(*state, "GET", "/v1/datasets/d", NULL, "\"gaps\":0");
    http_contains(*state, "GET", "/v1/datasets/d", NULL, "\"categories\":{\"promotion\":5}");
}

static void test_a_field_has_one_type(void **state)
{
    http_problem(*state, 409, "POST", POINTS "?categories=sales", "t,sales\n1,high\n",
                 "\"sales\" holds numbers");
    http_problem(*state, 422, "PUT", "/v1/models/m",
                 "{\"dataset\":\"d\",\"horizon\":2,\"targets\":\"promotion\"}",
                 "\"promotion\", which holds categories");
    http_problem(*state, 422, "PUT", "/v1/models/m",
                 "{\"dataset\":\"d\",\"horizon\":2,\"known\":\"holiday\"}", "categories=holiday");
    http_expect(*state, 200, "DELETE", POINTS "?field=promotion", NULL);
    http_expect(*state, 200, "POST", POINTS "?categories=", "t,promotion\n1,07\n");
    http_contains(*state, "GET", POINTS "?field=promotion", NULL, "\"value\":7}");
}

static void test_a_model_learns_each_category_and_speaks_of_the_field(void **state)
{
    http_contains(*state, "PUT", "/v1/models/m?wait=true",
                  "{\"dataset\":\"d\",\"horizon\":2,\"kind\":\"linear\"}",
                  "\"targets\":[\"sales\"],\"past\":[],\"known\":[\"promotion\"]");
    daemon_restart(*state);
    http_contains(*state, "GET", "/v1/models/m/versions", NULL, "\"learned\":[\"bogo\",\"flyer\",\"none\"]");
    assert_means(*state, FORECAST, NULL, 50, 50);
    assert_means(*state, FORECAST, "{\"points\":{\"t\":[300,301],\"promotion\":[\"bogo\",\"flyer\"]}}", 80,
                 60);
    http_contains(*state, "POST", FORECAST, "{\"points\":[{\"t\":300,\"promotion\":\"radio\"}]}",
                  "no effect of the category \\\"radio\\\"");
    g_autofree char *explanation = http_text(*state, 200, "GET", "/v1/models/m/explain", NULL);
    g_auto(GStrv) around_parts = g_strsplit(explanation, "\"name\":\"promotion\"", -1);
    assert_int_equal(g_strv_length(around_parts), 2);
    http_contains(*state, "POST", "/v1/models/m/backtest?wait=true", NULL, "\"succeeded\"");
    http_expect(*state, 200, "DELETE", POINTS "?from=301", NULL);
    http_problem(*state, 422, "GET", FORECAST, NULL,
                 "\"promotion\" of the item \"\" lacks values from 301 to 301");
}

static void test_a_lone_table_may_have_categories(void **state)
{
    g_autofree char *table = make_table();
    g_autofree char *planned = g_strconcat(table, "300,,bogo\n", NULL);
    assert_means(*state, "/v1/forecast?horizon=2&kind=linear&categories=promotion&duplicates=last", planned,
                 80, 50);
}

/* Four shops sell 50, less 5 for each unit of price above 10, and 10 more with bogo, which the last never
 * has. The others plan one for the second step. */
static int with_shops(void **state)
{
    daemon_setup(state);
    Random random = {3};
    g_autoptr(GString) table = g_string_new("item,t,sales,price,promotion\n");
    for (int item = 'a'; item <= 'd'; item++) {
        for (int t = 0; t < STEPS; t++) {
            bool bogo = item != 'd' && random_uniform(&random) < 0.1;
            double rise = (double)random_below(&random, 5) - 2;
            g_string_append_printf(table, "%c,%d,%.2f,%g,%s\n", item, t,
                                   50 - 5 * rise + 10 * bogo + random_normal(&random), 10 + rise,
                                   bogo ? "bogo" : "");
        }
        g_string_append_printf(table, "%c,%d,,10,\n%c,%d,,10,%s\n", item, STEPS, item, STEPS + 1,
                               item != 'd' ? "bogo" : "");
    }
    http_expect(*state, 200, "POST", POINTS "?categories=promotion", table->str);
    http_expect(*state, 200, "POST", "/v1/datasets/d/attributes",
                "item,size\na,1\nb,2\nc,1\nd,2\nnew,1\nother,2\n");
    http_expect(*state, 200, "PUT", "/v1/models/m?wait=true",
                "{\"dataset\":\"d\",\"horizon\":2,\"kind\":\"linear\",\"known\":[\"price\",\"promotion\"]}");
    return 0;
}

static void test_a_new_item_follows_its_own_known_covariates(void **state)
{
    assert_means(*state, FORECAST "?item=a", NULL, 50, 60);
    assert_means(*state, FORECAST "?item=new", NULL, 50, 50);
    assert_means(*state, FORECAST "?item=new", "item,t,promotion\nnew,300,bogo\n", 60, 50);
    /* No similar item has cost more than 12. */
    http_expect(*state, 200, "POST", POINTS, "item,t,price\nnew,300,9\nnew,301,1000\n");
    assert_means(*state, FORECAST "?item=new", NULL, 55, 40);
    assert_means(*state, FORECAST "?item=new&item=other&item=a&sum=items", NULL, 155, 150);
}

static void test_an_item_may_have_no_events(void **state)
{
    http_contains(*state, "POST", "/v1/models/m/backtest?wait=true", NULL, "\"succeeded\"");
    assert_means(*state, FORECAST "?item=d", "item,t,promotion\nd,300,bogo\n", 60, 50);
    http_contains(*state, "POST", FORECAST, "item,t,promotion\nd,300,bogo\n", "\"warnings\":[]");
    http_expect(*state, 200, "POST", "/v1/datasets/d/attributes", "item,size\nd,3\n");
    http_problem(*state, 422, "PUT", "/v1/models/m",
                 "{\"dataset\":\"d\",\"horizon\":2,\"known\":\"promotion\",\"where\":{\"size\":3}}",
                 "no points among the items of where");
}

static void test_a_field_that_trees_and_effects_both_read_is_one_part(void **state)
{
    http_expect(*state, 200, "PUT", "/v1/models/m?wait=true",
                "{\"dataset\":\"d\",\"horizon\":2,\"kind\":\"boosted\",\"known\":[\"price\",\"promotion\"],"
                "\"budget_seconds\":2}");
    json_auto_t *reply = http_json(*state, 200, "GET", "/v1/models/m/explain?item=a", NULL);
    assert_parts_add_up(nth(reply, "explanations", 0));
}

/* Hourly load in New York is 100, and 60 throughout each holiday. The next is on the 31st, two hours ahead.
 */
static void assert_a_holiday_lasts_all_day(const Daemon *daemon, const char *ordinary)
{
    Random random = {2};
    g_autoptr(GString) table = g_string_new("time,load,day\n");
    for (int t = 0; t <= 30 * 24; t++) {
        int day = t / 24 + 1;
        bool is_holiday = day == 4 || day == 9 || day == 10 || day == 19 || day == 25 || day == 31;
        g_string_append_printf(table, "2024-05-%02d %02d:00,", day, t % 24);
        if (t < 30 * 24 - 1)
            g_string_append_printf(table, "%.2f", 100 - 40 * is_holiday + random_normal(&random));
        g_string_append_printf(table, ",%s\n", t % 24 ? "" : is_holiday ? "holiday" : ordinary);
    }
    http_expect(daemon, 200, "POST", POINTS "?categories=day&timezone=America/New_York", table->str);
    http_expect(daemon, 200, "PUT", "/v1/models/m?wait=true",
                "{\"dataset\":\"d\",\"horizon\":25,\"kind\":\"linear\"}");
    assert_means(daemon, FORECAST, NULL, 100, 60);
    assert_means(daemon, FORECAST "?at=2024-05-31T12:00&at=2024-05-31T23:00", NULL, 60, 60);
}

static void test_a_calendar_of_holidays_covers_their_hours(void **state)
{
    assert_a_holiday_lasts_all_day(*state, "");
}

static void test_a_category_for_each_day_covers_its_hours(void **state)
{
    assert_a_holiday_lasts_all_day(*state, "none");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_setup_teardown(test_categories_come_back_as_posted, with_table, daemon_teardown),
        cmocka_unit_test_setup_teardown(test_a_field_has_one_type, with_table, daemon_teardown),
        cmocka_unit_test_setup_teardown(test_a_model_learns_each_category_and_speaks_of_the_field, with_table,
                                        daemon_teardown),
        cmocka_unit_test_setup_teardown(test_a_new_item_follows_its_own_known_covariates, with_shops,
                                        daemon_teardown),
        cmocka_unit_test_setup_teardown(test_an_item_may_have_no_events, with_shops, daemon_teardown),
        cmocka_unit_test_setup_teardown(test_a_field_that_trees_and_effects_both_read_is_one_part, with_shops,
                                        daemon_teardown),
        DAEMON_TEST(test_a_calendar_of_holidays_covers_their_hours),
        DAEMON_TEST(test_a_category_for_each_day_covers_its_hours),
        DAEMON_TEST(test_a_lone_table_may_have_categories),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
