/* Classifying and regressing, from a spec to predictions. */
#include "core/compose/outcome/predictions.h"
#include "core/compose/outcome/training.h"
#include "core/evaluate/outcome_scores.h"
#include "core/features/summaries.h"
#include "core/models/outcome/case_steps.h"
#include "tests/support/outcomes.h"

#define QUICKLY "'label': 'outcome', 'params': {'features': 'windows', 'folds': 3}"
#define CLASSIFY "'task': 'classify', " QUICKLY
#define REGRESS "'task': 'regress', " QUICKLY

static const double deciles[] = {0.1, 0.9};

static Predictions *predict_all(const Version *version, const Snapshot *snapshot)
{
    g_autofree const char **items = cases_items(snapshot, NULL);
    Predictions *predictions;
    assert_succeeds(
        predictions = predictions_compute(version, snapshot, &(PredictionQuery){items, deciles, 2}, &error));
    return predictions;
}

static double reported(const Version *version, const char *whose, const char *score)
{
    json_auto_t *report = version_report(version);
    const json_t *number = json_object_get(json_object_get(report, whose), score);
    assert_true(json_is_number(number));
    return json_number_value(number);
}

static char *warnings_of(const Version *version)
{
    json_auto_t *report = version_report(version);
    return json_dumps(json_object_get(report, "warnings"), 0);
}

static double auroc_on(const Version *version, const Snapshot *snapshot)
{
    g_autoptr(Predictions) predictions = predict_all(version, snapshot);
    g_autofree double *labels = g_new(double, predictions->count);
    for (size_t c = 0; c < predictions->count; c++)
        labels[c] = predictions->rows[c].actual->number;
    return outcome_auroc(predictions->numbers + 1, 2, labels, 1, predictions->count);
}

/* Each item of a ward has the attributes age, outcome and wing. */
static Attribute *label_of(Snapshot *ward, size_t item)
{
    return &ward->attributes[3 * item + 1];
}

static void shuffle_labels(Snapshot *ward, size_t from, size_t end)
{
    Random random = random_stream(5, 0);
    for (size_t i = from + 1; i < end; i++) {
        Attribute *other = label_of(ward, from + random_below(&random, i - from + 1));
        double number = other->number;
        other->number = label_of(ward, i)->number;
        label_of(ward, i)->number = number;
    }
}

static void set_for_all(Snapshot *ward, const char *name, double number)
{
    for (size_t s = 0; s < ward->series_count; s++)
        set_attribute(ward, ward->series[s].item, name, NULL, number);
}

static void test_a_rule_is_learnt_with_calibrated_probabilities(void **state G_GNUC_UNUSED)
{
    g_autoptr(Snapshot) ward = make_ward(400, 2, 1), unseen = make_ward(2000, 2, 2);
    g_autoptr(Version) version = train_on(CLASSIFY, ward);
    double auroc = auroc_on(version, unseen);
    assert_between(auroc, 0.95, 1);
    assert_near(reported(version, "model", "auroc"), auroc, 0.02);
    assert_near(reported(version, "constant", "log_loss"), log(2), 0.01);
    g_autofree char *warnings = warnings_of(version);
    assert_string_equal(warnings, "[]");

    g_autoptr(Predictions) predictions = predict_all(version, unseen);
    double counts[4] = {0}, gaps[4] = {0};
    for (const Prediction *row = predictions->rows; row < predictions->rows + predictions->count; row++) {
        size_t bin = (size_t)(row->value * 3.999);
        counts[bin]++;
        gaps[bin] += row->actual->number - row->value;
    }
    for (size_t bin = 0; bin < 4; bin++)
        assert_near(gaps[bin] / counts[bin], 0, 0.03 + 1 / sqrt(counts[bin]));
}

static void test_shuffled_labels_give_an_auroc_near_a_half(void **state G_GNUC_UNUSED)
{
    g_autoptr(Snapshot) ward = make_ward(600, 2, 3), unseen = make_ward(1000, 2, 4);
    shuffle_labels(ward, 0, 600);
    shuffle_labels(unseen, 0, 1000);
    g_autoptr(Version) version = train_on(CLASSIFY, ward);
    assert_near(reported(version, "model", "auroc"), 0.5, 0.07);
    assert_near(reported(version, "model", "log_loss"), log(2), 0.01);
    assert_near(auroc_on(version, unseen), 0.5, 0.05);
    g_autofree char *warnings = warnings_of(version);
    assert_contains(warnings, "no better than a constant");
}

static void assert_same_bytes(const Version *a, const Version *b)
{
    g_autoptr(GBytes) first = version_save(a, NULL), second = version_save(b, NULL);
    assert_true(g_bytes_equal(first, second));
}

static void test_neither_later_data_nor_a_field_named_as_the_label_is_read(void **state G_GNUC_UNUSED)
{
    g_autoptr(Snapshot) plain = make_ward(60, 2, 5), leaky = make_ward(60, 2, 5);
    for (size_t s = 0; s < plain->series_count; s++) {
        Series *told = &leaky->series[s];
        plain->series[s].count = times_count_until(told->times, told->count, 15);
        for (size_t k = plain->series[s].count; k < told->count; k++)
            told->values[k] = 1000 * label_of(leaky, s / 2)->number;
    }
    for (size_t i = 0; i < 60; i++) {
        add_series(leaky, label_of(leaky, i)->item, "outcome", 3, 1, &label_of(leaky, i)->number, 1);
        add_series(leaky, label_of(leaky, i)->item, "autopsy", 16, 1, &label_of(leaky, i)->number, 1);
    }
    set_for_all(plain, "cutoff", 15);
    set_for_all(leaky, "cutoff", 15);
    g_autofree double *weather = make_walk(&(Random){1}, 40);
    add_series(plain, "", "weather", 0, 1, weather, 16);
    add_series(leaky, "", "weather", 0, 1, weather, 40);

    g_autoptr(Version) first = train_on(CLASSIFY, plain), second = train_on(CLASSIFY, leaky);
    assert_same_bytes(first, second);
    g_autoptr(Predictions) before = predict_all(first, plain), after = predict_all(first, leaky);
    assert_memory_equal(before->numbers, after->numbers, sizeof(double[60][2]));
    set_for_all(leaky, "cutoff", 16);
    g_autoptr(Predictions) later = predict_all(first, leaky);
    assert_memory_not_equal(before->numbers, later->numbers, sizeof(double[60][2]));
}

static void test_a_long_shared_field_does_not_coarsen_the_windows(void **state G_GNUC_UNUSED)
{
    enum { PAST = 5000 };
    g_autoptr(Snapshot) ward = make_ward(20, 2, 5);
    MadeTask *alone = made_task_new(ward, 2);
    Summaries wanted = summaries_choose(alone->cases);
    made_task_free(alone);
    g_autofree double *weather = make_walk(&(Random){1}, PAST + WARD_STEPS);
    add_series(ward, "", "weather", -PAST, 1, weather, PAST + WARD_STEPS);
    g_autoptr(MadeTask) made = made_task_new(ward, 2);
    assert_int_equal(summaries_choose(made->cases).lengths[0], wanted.lengths[0]);
    CaseSteps steps = {0};
    assert_succeeds(case_steps_choose(&steps, made->cases, CASE_MOST_STEPS, &error));
    g_free(steps.choice.fields);
    assert_near(steps.length, 1, 0);
    const Case *first = made->cases->cases;
    assert_int_equal(first->charts[2].count, 1000);
    assert_near(first->charts[2].values[999], weather[PAST + first->end], 0);
}

static void test_an_item_with_nothing_to_read_is_not_taken_for_an_extreme(void **state G_GNUC_UNUSED)
{
    g_autoptr(Snapshot) ward = make_ward(200, 0, 6), bare = make_ward(0, 0, 6);
    g_autoptr(Version) version = train_on(REGRESS, ward);
    set_attribute(bare, "new", "unseen", NULL, 1);
    g_autoptr(Predictions) predictions = predict_all(version, bare);
    assert_near(predictions->rows[0].value, 0, 0.6);
}

static void test_the_plan_counts_the_flags_of_categories(void **state G_GNUC_UNUSED)
{
    enum { POINTS = 10000000, CATEGORIES = 10 };
    g_autoptr(Spec) spec = try_spec(CLASSIFY, NULL);
    g_autoptr(GHashTable) categories = g_hash_table_new(g_str_hash, g_str_equal);
    g_hash_table_insert(categories, "state", GSIZE_TO_POINTER(CATEGORIES));
    Catalog catalog = {COUNTS_STEPS, &(CatalogEntry){"a", "state", 1, POINTS, POINTS}, 1, .attributes = 1,
                       .categories = categories};
    g_autoptr(Plan) plan = outcome_plan(spec, &catalog, NULL);
    assert_true(plan->bytes > (double)sizeof(double) * POINTS * CATEGORIES);
}

static void test_wild_attributes_are_borne_and_a_wild_label_is_named(void **state G_GNUC_UNUSED)
{
    const char *keys = REGRESS ", 'ignore': ['pulse', 'noise']";
    g_autoptr(Snapshot) ward = make_ward(60, 0, 7);
    for (size_t i = 0; i < 60; i++)
        set_attribute(ward, label_of(ward, i)->item, "age", NULL,
                      i < 3 ? 1e15 : label_of(ward, i)->number + (double)(i % 3));
    g_autoptr(Version) borne = train_on(keys, ward);
    g_autofree char *none = warnings_of(borne);
    assert_string_equal(none, "[]");
    label_of(ward, 7)->number = 99999;
    g_autoptr(Version) ruined = train_on(keys, ward);
    g_autofree char *warnings = warnings_of(ruined);
    assert_contains(warnings, "p00007\\\", 99999, is so far out");
}

static void test_three_named_classes(void **state G_GNUC_UNUSED)
{
    static char *const names[] = {"low", "mid", "high"};
    g_autoptr(Snapshot) ward = make_ward(200, 3, 6), unseen = make_ward(400, 3, 7);
    for (size_t i = 0; i < 200; i++)
        label_of(ward, i)->category = i ? names[(size_t)label_of(ward, i)->number] : "odd";
    g_autoptr(Version) version = train_on(CLASSIFY, ward);
    g_autofree char *warnings = warnings_of(version);
    assert_contains(warnings, "only one item is of the class \\\"odd\\\"");
    g_autoptr(Predictions) predictions = predict_all(version, unseen);
    assert_int_equal(predictions->class_count, 3);
    double right = 0;
    for (const Prediction *row = predictions->rows; row < predictions->rows + 400; row++) {
        assert_near(row->numbers[0] + row->numbers[1] + row->numbers[2], 1, 1e-12);
        right += g_str_equal(predictions->classes[row->likeliest], names[(size_t)row->actual->number]);
    }
    assert_between(right / 400, 0.72, 1);
}

static void test_a_regression_covers_its_share(void **state G_GNUC_UNUSED)
{
    g_autoptr(Snapshot) ward = make_ward(400, 0, 8), unseen = make_ward(1500, 0, 9);
    for (size_t i = 0; i < 400; i++)
        label_of(ward, i)->number = 100 * label_of(ward, i)->number - 5000;
    g_autoptr(Version) version = train_on(REGRESS, ward);
    g_autoptr(Predictions) predictions = predict_all(version, unseen);
    double covered = 0, squares = 0;
    for (const Prediction *row = predictions->rows; row < predictions->rows + 1500; row++) {
        double actual = 100 * row->actual->number - 5000;
        covered += actual >= row->numbers[0] && actual <= row->numbers[1];
        squares += pow(actual - row->value, 2);
    }
    assert_between(covered / 1500, 0.75, 0.89);
    assert_between(sqrt(squares / 1500), 24, 37);
    /* Out of fold a single member answers, which is less accurate than their mean. */
    assert_between(reported(version, "model", "rmse") / sqrt(squares / 1500), 0.9, 1.25);
    assert_near(reported(version, "model", "coverage"), 0.8, 0.03);
}

static void test_a_leak_is_named_and_can_be_ignored(void **state G_GNUC_UNUSED)
{
    g_autoptr(Snapshot) ward = make_ward(80, 2, 10), leaky = make_ward(80, 2, 10);
    for (size_t i = 0; i < 80; i++)
        if (label_of(ward, i)->number == 1)
            set_attribute(leaky, label_of(ward, i)->item, "buried", NULL, (double)i);
    g_autoptr(Version) warned = train_on(CLASSIFY, leaky);
    g_autofree char *warnings = warnings_of(warned);
    assert_contains(warnings, "\\\"buried\\\" alone nearly gives the label away");
    g_autoptr(Version) blind = train_on(CLASSIFY ", 'ignore': ['buried', 'pulse']", leaky);
    assert_between(reported(blind, "model", "auroc"), 0.4, 0.85);
}

static void test_a_clearly_worse_version_is_not_promoted(void **state G_GNUC_UNUSED)
{
    g_autoptr(Snapshot) first = make_ward(100, 2, 11), more = make_ward(150, 2, 11);
    g_autoptr(Version) active = train_on(CLASSIFY, first);
    g_auto(Trained) sound = {0}, spoilt = {0};
    assert_succeeds(try_training(CLASSIFY, more, active, &sound, &error));
    assert_true(sound.promote);
    assert_contains(sound.reason, "the 50 items labelled since");
    shuffle_labels(more, 0, 100);
    assert_succeeds(try_training(CLASSIFY, more, active, &spoilt, &error));
    assert_false(spoilt.promote);
}

static void test_a_job_without_time_leaves_a_model_unless_it_is_cancelled(void **state G_GNUC_UNUSED)
{
    g_autoptr(Snapshot) ward = make_ward(100, 2, 12);
    g_autoptr(Spec) spec = try_spec("'task': 'classify', 'label': 'outcome'", NULL);
    atomic_int signal = WORK_OUT_OF_TIME;
    g_auto(Trained) late = {0}, cancelled = {0};
    assert_succeeds(train(spec, ward, NULL, &(Work){.signal = &signal}, &late, &error));
    assert_between(reported(late.version, "model", "auroc"), 0.8, 1);
    signal = WORK_CANCELLED;
    assert_fails(train(spec, ward, NULL, &(Work){.signal = &signal}, &cancelled, &error), ERROR_CANCELLED,
                 "cancelled");
}

static void assert_refused(const char *keys, const Snapshot *snapshot, const char *words)
{
    g_auto(Trained) trained = {0};
    assert_fails(try_training(keys, snapshot, NULL, &trained, &error), ERROR_UNPROCESSABLE, words);
}

static void test_labels_that_do_not_suit_are_refused(void **state G_GNUC_UNUSED)
{
    g_autoptr(Snapshot) few = make_ward(9, 2, 1), ward = make_ward(40, 0, 1);
    assert_refused(CLASSIFY, few, "only 9 items have the label");
    assert_refused(CLASSIFY, ward, "looks like a quantity");
    assert_refused("'task': 'classify', 'label': 'died'", ward, "there: age, outcome, wing");
    assert_refused("'task': 'regress', 'label': 'wing'", ward, "regress needs numbers");
    assert_refused(REGRESS ", 'ignore': ['age', 'wing', 'noise', 'pulse']", ward, "no other attribute");
    for (size_t i = 0; i < 40; i++)
        label_of(ward, i)->category = label_of(ward, i)->item;
    assert_refused(CLASSIFY, ward, "looks like a name or an id");
    set_for_all(ward, "outcome", 1);
    assert_refused(CLASSIFY, ward, "has one class");
    assert_refused(REGRESS, ward, "nothing to learn");
    set_attribute(ward, "p00003", "cutoff", "2024-05-01", 0);
    assert_refused("'task': 'regress', 'label': 'age'", ward, "cutoff of the item \"p00003\"");
}

static void test_keys_keep_to_their_task(void **state G_GNUC_UNUSED)
{
    assert_fails(try_spec("'task': 'classify'", &error), ERROR_INVALID, "needs a label");
    assert_fails(try_spec(CLASSIFY ", 'horizon': 3", &error), ERROR_INVALID, "horizon is for forecasts");
    assert_fails(try_spec(REGRESS ", 'kind': 'boosted'", &error), ERROR_INVALID, "params.features");
    assert_fails(try_spec(REGRESS ", 'ignore': 'cutoff'", &error), ERROR_INVALID, "nor ignored");
    assert_fails(try_spec("'label': 'died'", &error), ERROR_INVALID, "label goes with");
    g_autoptr(Spec) stated = try_spec("'task': 'forecast', 'horizon': 3", NULL),
                    plain = try_spec("'horizon': 3", NULL);
    json_auto_t *first = spec_to_json(stated), *second = spec_to_json(plain);
    assert_true(json_equal(first, second));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_a_rule_is_learnt_with_calibrated_probabilities),
        cmocka_unit_test(test_shuffled_labels_give_an_auroc_near_a_half),
        cmocka_unit_test(test_neither_later_data_nor_a_field_named_as_the_label_is_read),
        cmocka_unit_test(test_a_long_shared_field_does_not_coarsen_the_windows),
        cmocka_unit_test(test_an_item_with_nothing_to_read_is_not_taken_for_an_extreme),
        cmocka_unit_test(test_the_plan_counts_the_flags_of_categories),
        cmocka_unit_test(test_wild_attributes_are_borne_and_a_wild_label_is_named),
        cmocka_unit_test(test_three_named_classes),
        cmocka_unit_test(test_a_regression_covers_its_share),
        cmocka_unit_test(test_a_leak_is_named_and_can_be_ignored),
        cmocka_unit_test(test_a_clearly_worse_version_is_not_promoted),
        cmocka_unit_test(test_a_job_without_time_leaves_a_model_unless_it_is_cancelled),
        cmocka_unit_test(test_labels_that_do_not_suit_are_refused),
        cmocka_unit_test(test_keys_keep_to_their_task),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
