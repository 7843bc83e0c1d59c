#include "core/compose/plan.h"
#include "tests/support/made_up.h"

static void test_the_canonical_form_parses_back(void **state)
{
    (void)state;
    g_autoptr(Spec) spec =
        try_spec("'kind': 'linear', 'horizon': '7d', 'lookback': 96, 'targets': 'y', "
                 "'past': ['x'], 'min': null, 'max': 1.5,"
                 "'frequency': '60m', 'aggregate': 'sum', 'absent': 'zero', 'issue_lag': "
                 "0, 'train_until': 17, 'refit': false,"
                 "'retrain': {'every': '24h', 'at': '2:30', 'after_points': 9, 'on_drift': true}, 'seed': 5,"
                 "'params': {'anchor': 'last', 'log': true, 'penalty': 0.5}",
                 NULL);
    json_auto_t *json = spec_to_json(spec);
    assert_string_equal(json_string_value(json_object_get(json, "frequency")), "1h");
    assert_true(json_is_null(json_object_get(json, "min")));
    assert_int_equal(spec->retrain.at_minute, 150);
    assert_int_equal(json_object_size(json_object_get(json, "params")), 3);
    g_autoptr(Spec) again = NULL;
    assert_succeeds(again = spec_parse(json, &error));
    json_auto_t *json_again = spec_to_json(again);
    assert_true(json_equal(json, json_again));
}

static void test_a_bad_spec_names_its_fault(void **state)
{
    (void)state;
    static const char *const cases[][2] = {
        {"'kind': 'linear'", "needs a horizon"},
        {"'horizon': 0", "horizon must be"},
        {"'horizon': 1.5", "horizon must be"},
        {"'horizon': 'soon'", "horizon: "},
        {"'horizon': 1, 'horison': 2", "no key \"horison\""},
        {"'horizon': 1, 'kind': 'magic'", "seasonal_naive"},
        {"'horizon': 1, 'min': 2, 'max': 1", "min is above max"},
        {"'horizon': 1, 'targets': []", "targets is empty"},
        {"'horizon': 1, 'targets': ['y', 'y']", "twice"},
        {"'horizon': 1, 'targets': ['y'], 'past': ['y']", "both"},
        {"'horizon': 1, 'past': 3", "array of field names"},
        {"'horizon': 1, 'retrain': {'at': '25:00'}", "retrain.at"},
        {"'horizon': 1, 'retrain': {'every': '5'}", "retrain.every"},
        {"'horizon': 1, 'retrain': {'on_drift': 1}", "retrain.on_drift"},
        {"'task': 'classify', 'label': 'y', 'retrain': {'on_drift': true}", "is for forecasts"},
        {"'horizon': 1, 'retrain': 'daily'", "retrain must be"},
        {"'horizon': 1, 'kind': 'linear', 'params': {'depth': 1}", "no parameter \"depth\""},
        {"'horizon': 1, 'kind': 'linear', 'params': {'anchor': 'top'}", "params.anchor"},
        {"'horizon': 1, 'budget_seconds': -1", "budget_seconds"},
    };
    for (size_t c = 0; c < G_N_ELEMENTS(cases); c++)
        assert_fails(try_spec(cases[c][0], &error), ERROR_INVALID, cases[c][1]);
}

static Plan *plan_for(const char *keys, size_t points, GError **error)
{
    static CatalogEntry entries[] = {{"a", "x", 0, 0, 0}, {"a", "y", 0, 0, 0}};
    for (size_t e = 0; e < G_N_ELEMENTS(entries); e++)
        entries[e].last = (int64_t)(entries[e].count = points);
    g_autoptr(Spec) spec = try_spec(keys, NULL);
    return plan_new(spec, &(Catalog){COUNTS_STEPS, entries, .count = G_N_ELEMENTS(entries)}, error);
}

static void test_a_plan_checks_the_spec_against_the_data(void **state)
{
    (void)state;
    assert_fails(plan_for("'horizon': 1, 'targets': ['z']", 9, &error), ERROR_UNPROCESSABLE,
                 "it has \"x\", \"y\"");
    assert_fails(plan_for("'horizon': '1d'", 9, &error), ERROR_UNPROCESSABLE, "counts steps");
    assert_fails(plan_for("'horizon': 99999", 9, &error), ERROR_UNPROCESSABLE, "at most 10000");
    assert_fails(plan_for("'horizon': 1, 'train_until': -5", 9, &error), ERROR_UNPROCESSABLE,
                 "before the first point");
    assert_fails(plan_for("'horizon': 1, 'past': ['x', 'y']", 9, &error), ERROR_UNPROCESSABLE,
                 "name the targets");
}

static void test_a_plan_reads_and_counts_only_what_is_used(void **state)
{
    (void)state;
    g_autoptr(Plan) small =
        plan_for("'horizon': 1, 'kind': 'linear', 'targets': 'y', 'train_until': 7", 100, NULL);
    g_autoptr(Plan) large = plan_for("'horizon': 1, 'kind': 'linear', 'targets': 'y'", 100000000, NULL);
    assert_int_equal(small->selection->count, 1);
    assert_int_equal(small->selection->ranges[0].to, 7);
    assert_between(small->bytes, 0, 1e8);
    assert_between(large->bytes, 24e8, 1e10);
}

static void test_train_until_cuts_past_covariates_but_not_known_ones(void **state)
{
    (void)state;
    g_autoptr(Plan) past = plan_for("'horizon': 1, 'past': 'x', 'train_until': 7", 100, NULL);
    g_autoptr(Plan) known = plan_for("'horizon': 1, 'known': 'x', 'train_until': 7", 100, NULL);
    assert_int_equal(past->selection->ranges[0].to, 7);
    assert_int_equal(known->selection->ranges[0].to, TIME_LATEST);
    assert_int_equal(known->selection->ranges[1].to, 7);
    assert_fails(plan_for("'horizon': 1, 'known': 'x', 'train_until': -5", 9, &error), ERROR_UNPROCESSABLE,
                 "before the first point");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_the_canonical_form_parses_back),
        cmocka_unit_test(test_a_bad_spec_names_its_fault),
        cmocka_unit_test(test_a_plan_checks_the_spec_against_the_data),
        cmocka_unit_test(test_a_plan_reads_and_counts_only_what_is_used),
        cmocka_unit_test(test_train_until_cuts_past_covariates_but_not_known_ones),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
