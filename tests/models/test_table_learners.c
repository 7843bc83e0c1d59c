#include "core/models/outcome/attribute_columns.h"
#include "core/models/outcome/heuristics.h"
#include "core/models/outcome/screen.h"
#include "core/models/outcome/windows.h"
#include "tests/support/outcomes.h"

static const Learner *const learners[] = {&windows_learner, &windows_linear_learner, &heuristics_learner};

static void release(const Learner *learner, void *model)
{
    learner->clear(model);
    g_free(model);
}

static float *predict(const Learner *learner, const void *model, const MadeTask *made)
{
    float *outputs = g_new(float, made->cases->count *outcome_width(made->task.shape.classes));
    assert_succeeds(learner->predict(model, made->cases, NULL, outputs, &error));
    return outputs;
}

/* The share of right classes, or of the variance that is explained. */
static double skill(const MadeTask *made, const float *outputs)
{
    size_t classes = made->task.shape.classes, width = outcome_width(classes);
    double sum = 0;
    for (size_t k = 0; k < made->cases->count; k++, outputs += width) {
        size_t best = classes == 2 && *outputs > 0;
        for (size_t o = 1; o < width; o++)
            best = outputs[o] > outputs[best] ? o : best;
        sum += classes ? (double)best == made->labels[k] : 1 - pow((*outputs - made->labels[k]) / 1.15, 2);
    }
    return sum / (double)made->cases->count;
}

static void check_contributions(const Learner *learner, const void *model, const MadeTask *made,
                                const float *outputs)
{
    size_t width = outcome_width(made->task.shape.classes), position = 3;
    json_auto_t *features = json_array();
    double sum;
    assert_succeeds(learner->contribute(model, made->cases, position, width - 1, features, &sum, &error));
    for (size_t f = 0; f < json_array_size(features); f++)
        sum += json_real_value(json_object_get(json_array_get(features, f), "contribution"));
    assert_near(sum, outputs[position * width + width - 1], 1e-4);
}

static void check_stored(const Learner *learner, void *model, const MadeTask *made, const float *outputs)
{
    size_t width = outcome_width(made->task.shape.classes), fields = made->cases->field_count;
    Archive archive = archive_for_saving();
    learner->transfer(&archive, model, fields, width);
    g_autoptr(GBytes) bytes = archive_finish(&archive);
    for (size_t sevenths = 0; sevenths <= 7; sevenths++) {
        void *loaded = g_malloc0(learner->model_size);
        archive = archive_for_loading(g_bytes_get_data(bytes, NULL), g_bytes_get_size(bytes) * sevenths / 7);
        learner->transfer(&archive, loaded, fields, width);
        assert_int_equal(archive_ok(&archive), sevenths == 7);
        g_autofree float *again = archive_ok(&archive) ? predict(learner, loaded, made) : NULL;
        if (again)
            assert_memory_equal(again, outputs, made->cases->count * width * sizeof *again);
        release(learner, loaded);
    }
}

static void test_sixty_items_teach_classes_and_numbers_that_are_explained_and_stored(void **state)
{
    (void)state;
    const struct {
        size_t classes;
        double least;
    } tasks[] = {{0, 0.6}, {2, 0.75}, {3, 0.6}};
    for (size_t t = 0; t < G_N_ELEMENTS(tasks); t++) {
        g_autoptr(Snapshot) known = make_ward(60, tasks[t].classes, 1),
                            others = make_ward(100, tasks[t].classes, 2);
        g_autoptr(MadeTask) made = made_task_new(known, tasks[t].classes),
                            fresh = made_task_new(others, tasks[t].classes);
        made->task.shape.seconds = 0.2;
        for (size_t l = 0; l < G_N_ELEMENTS(learners); l++) {
            void *model = made_task_fit(learners[l], made);
            g_autofree float *outputs = predict(learners[l], model, fresh);
            assert_between(skill(made, made->held_out), tasks[t].least, 1);
            assert_between(skill(fresh, outputs), tasks[t].least, 1);
            check_contributions(learners[l], model, fresh, outputs);
            check_stored(learners[l], model, fresh, outputs);
            release(learners[l], model);
        }
    }
}

static void test_labels_that_belong_to_other_items_teach_nothing(void **state)
{
    (void)state;
    g_autoptr(Snapshot) ward = make_ward(400, 2, 1), other = make_ward(400, 2, 2);
    g_autoptr(MadeTask) made = made_task_new(other, 2), charts = made_task_new(ward, 2);
    made->task.cases = charts->cases;
    for (size_t l = 0; l < 2; l++) {
        release(learners[l], made_task_fit(learners[l], made));
        assert_near(made_task_auroc(made, made->held_out), 0.5, 0.08);
    }
}

static void test_items_beyond_the_budget_are_still_scored_whatever_the_threads(void **state)
{
    (void)state;
    g_autoptr(Snapshot) ward = make_ward(1300, 0, 1);
    g_autoptr(MadeTask) made = made_task_new(ward, 0);
    made->task.shape.seconds = 0;
    void *model = made_task_fit(&windows_linear_learner, made);
    json_auto_t *report = windows_linear_learner.report(model);
    assert_int_equal(json_integer_value(json_object_get(report, "items_fitted")), 1000);
    assert_between(skill(made, made->held_out), 0.85, 0.97);
    release(&windows_linear_learner, model);
    g_autofree float *alone = g_memdup2(made->held_out, made->cases->count * sizeof(float));
    made->task.work.crew = crew_new(2, NULL);
    release(&windows_linear_learner, made_task_fit(&windows_linear_learner, made));
    crew_free(made->task.work.crew);
    assert_memory_equal(alone, made->held_out, made->cases->count * sizeof(float));
}

static void test_with_no_columns_or_no_time_the_outputs_are_finite(void **state)
{
    (void)state;
    g_autoptr(Snapshot) ward = snapshot_new(COUNTS_STEPS);
    for (int k = 0; k < 10; k++)
        set_attribute(ward, (const char[]){(char)('a' + k), 0}, "outcome", NULL, k < 2);
    g_autoptr(MadeTask) made = made_task_new(ward, 2);
    atomic_int signal = WORK_GO_ON;
    made->task.work.signal = &signal;
    for (size_t run = 0; run < 4; run++) {
        const Learner *learner = learners[run % 2];
        bool late = run >= 2;
        signal = late ? WORK_OUT_OF_TIME : WORK_GO_ON;
        void *model = made_task_fit(learner, made);
        g_autofree float *outputs = predict(learner, model, made);
        assert_int_equal(isnan(made->held_out[0]) != 0, late);
        assert_near(outputs[0], late ? 0 : log(0.25), 0.4);
        check_stored(learner, model, made, outputs);
        release(learner, model);
    }
}

static void test_a_categorys_effect_is_learnt_without_the_rows_own_label(void **state)
{
    (void)state;
    enum { ROWS = 600, CITIES = 25 };
    char names[CITIES][4];
    Attribute cities[ROWS];
    AttributeRow rows[ROWS];
    float labels[ROWS], effect;
    for (size_t r = 0; r < ROWS; r++) {
        g_snprintf(names[r % CITIES], sizeof *names, "c%zu", r % CITIES);
        cities[r] = (Attribute){.name = "city", .category = names[r % CITIES]};
        rows[r] = (AttributeRow){&cities[r], 1};
        labels[r] = (float)(r % CITIES == 0);
    }
    AttributeColumns columns = {0};
    g_autofree float *table = attribute_columns_learn(&columns, rows, labels, ROWS, 1, NULL);
    attribute_columns_fill(&columns, rows[0], &effect);
    assert_near(effect, (1 - 1.0 / CITIES) * 24 / (24 + 10), 1e-6);
    attribute_columns_clear(&columns);
    labels[0] = -100;
    g_autofree float *changed = attribute_columns_learn(&columns, rows, labels, ROWS, 1, NULL);
    attribute_columns_clear(&columns);
    assert_near(changed[0], table[0], 0);
    assert_true(changed[CITIES] < table[CITIES]);
}

static void test_screening_keeps_what_tells_and_drops_copies_and_constants(void **state)
{
    (void)state;
    enum { ROWS = 500, NOISE = 0, CONSTANT, BENT, STRAIGHT, COPY, WIDTH };
    float values[ROWS][WIDTH], labels[ROWS];
    const float *rows[ROWS];
    Random random = {1};
    for (size_t r = 0; r < ROWS; r++) {
        float bent = (float)random_normal(&random), straight = (float)random_normal(&random);
        const float row[WIDTH] = {(float)random_normal(&random), 7, bent, straight, 2 * straight};
        rows[r] = memcpy(values[r], row, sizeof row);
        labels[r] = fabsf(bent) + straight;
    }
    uint32_t picks[WIDTH];
    size_t count;
    assert_succeeds(
        screen_columns(&(ScreenTable){rows, labels, ROWS, WIDTH, 1, 0.9}, WIDTH, picks, &count, &error));
    assert_int_equal(count, 3);
    assert_memory_equal(picks, ((const uint32_t[]){STRAIGHT, BENT, NOISE}), count * sizeof *picks);
}

static void test_the_small_models_continue_a_line_with_gaps(void **state)
{
    (void)state;
    enum { STEPS = 40, STATES = 4, MODELS = 3 };
    double line[STEPS];
    Random random = {1};
    for (int t = 0; t < STEPS; t++)
        line[t] = t % 7 == 3 ? NAN : 100 + 2 * t + 0.05 * random_normal(&random);
    g_autoptr(Snapshot) snapshot = snapshot_new(COUNTS_STEPS);
    for (int k = 0; k < 5; k++) {
        const char item[] = {(char)('a' + k), 0};
        add_series(snapshot, item, "level", 0, 10, line, STEPS);
        set_attribute(snapshot, item, "outcome", NULL, k);
    }
    g_autoptr(MadeTask) made = made_task_new(snapshot, 0);
    void *source = g_malloc0(heuristic_source.state_size);
    float out[5][MODELS][STATES];
    assert_succeeds(heuristic_source.learn(&made->task, source, &error));
    assert_int_equal(heuristic_source.width(source), MODELS * STATES);
    assert_succeeds(
        heuristic_source.fill(source, &(ColumnRequest){.cases = made->cases}, (float *)out, &error));
    for (size_t m = 0; m < MODELS; m++) {
        const double expected[STATES] = {180, 183, 2, 0}, tolerances[STATES] = {0.5, 1, 0.3, 0.5};
        for (size_t s = 0; s < STATES; s++)
            assert_near(out[0][m][s], expected[s], tolerances[s]);
    }
    g_autofree char *name = heuristic_source.describe(source, made->cases, 2);
    assert_string_equal(name, "ETS trend of level");
    heuristic_source.clear(source);
    g_free(source);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_sixty_items_teach_classes_and_numbers_that_are_explained_and_stored),
        cmocka_unit_test(test_labels_that_belong_to_other_items_teach_nothing),
        cmocka_unit_test(test_items_beyond_the_budget_are_still_scored_whatever_the_threads),
        cmocka_unit_test(test_with_no_columns_or_no_time_the_outputs_are_finite),
        cmocka_unit_test(test_a_categorys_effect_is_learnt_without_the_rows_own_label),
        cmocka_unit_test(test_screening_keeps_what_tells_and_drops_copies_and_constants),
        cmocka_unit_test(test_the_small_models_continue_a_line_with_gaps),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
