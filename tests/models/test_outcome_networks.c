/* The learners that are made of networks. */
#include "core/models/outcome/networks.h"

#include "core/models/outcome/committee.h"
#include "tests/support/outcomes.h"

enum { LENGTH = 8, ITEMS = 160 };

/* Every item has one spike in each of two fields, at times that are each uniform whatever the class, as they
 * wrap around. Only which field follows the other tells the class. */
static Snapshot *make_relay(uint64_t seed)
{
    Snapshot *snapshot = make_ward(0, 2, seed);
    Random random = {seed};
    for (size_t k = 0; k < ITEMS; k++) {
        g_autofree char *item = g_strdup_printf("p%05zu", k);
        size_t first = random_below(&random, LENGTH);
        for (size_t f = 0; f < 2; f++) {
            double values[LENGTH];
            for (size_t t = 0; t < LENGTH; t++)
                values[t] = 1e9 + 0.1 * random_normal(&random) + (t == (first + (f == k % 2)) % LENGTH);
            add_series(snapshot, item, f ? "b" : "a", 0, 1, values, LENGTH);
        }
        set_attribute(snapshot, item, "outcome", NULL, (double)(k % 2));
    }
    return snapshot;
}

static MadeTask *quick_task(const Snapshot *snapshot, size_t classes, double seconds)
{
    MadeTask *made = made_task_new(snapshot, classes);
    made->task.shape.folds = 2;
    made->task.shape.seconds = seconds;
    for (size_t k = 0; k < made->cases->count; k++)
        made->folds[k] = k / 2 % 2;
    return made;
}

static void discard(const Learner *learner, void *model)
{
    learner->clear(model);
    g_free(model);
}

static double held_out_auroc(const Learner *learner, const MadeTask *made)
{
    discard(learner, made_task_fit(learner, made));
    return made_task_auroc(made, made->held_out);
}

static void every_encoder_learns_an_order_of_events(void **state G_GNUC_UNUSED)
{
    g_autoptr(Snapshot) snapshot = make_relay(1);
    g_autoptr(MadeTask) made = quick_task(snapshot, 2, 0.25);
    assert_true(held_out_auroc(&stepwise_learner, made) > 0.9);
    assert_true(held_out_auroc(&cnn_lstm_learner, made) > 0.9);
    for (SequenceCell cell = SEQUENCE_LSTM; cell <= SEQUENCE_CNN_LSTM; cell++) {
        made->params[OUTCOME_ENCODER] = cell;
        made->params[OUTCOME_POOLING] = cell < SEQUENCE_CNN ? POOL_LAST : POOL_ATTENTION;
        assert_near(held_out_auroc(&encoder_learner, made), 1, 0.1);
    }
}

static void a_member_never_reads_the_labels_of_its_fold(void **state G_GNUC_UNUSED)
{
    g_autoptr(Snapshot) snapshot = make_ward(ITEMS, 2, 2);
    g_autoptr(MadeTask) made = quick_task(snapshot, 2, 0);
    assert_true(held_out_auroc(&encoder_learner, made) > 0.7);
    g_autofree float *before = g_memdup2(made->held_out, ITEMS * sizeof(float));
    for (size_t k = 0; k < ITEMS; k++)
        made->labels[k] = made->folds[k] == 0 ? 1 - made->labels[k] : made->labels[k];
    held_out_auroc(&encoder_learner, made);
    for (size_t k = 0; k < ITEMS; k++)
        assert_true((made->held_out[k] == before[k]) == (made->folds[k] == 0));
}

static double mean_squared_error(const MadeTask *made)
{
    double sum = 0;
    for (size_t k = 0; k < made->cases->count; k++)
        sum += pow(made->held_out[k] - made->labels[k], 2);
    return sum / (double)made->cases->count;
}

/* Without the attribute `age` no error could be below 0.23. */
static void numbers_are_told_from_series_and_attributes(void **state G_GNUC_UNUSED)
{
    g_autoptr(Snapshot) snapshot = make_ward(400, 0, 3);
    g_autoptr(MadeTask) made = quick_task(snapshot, 0, 0.4);
    const Learner *learners[] = {&encoder_learner, &stepwise_learner, &embedding_learner};
    const double most[] = {0.2, 0.2, 0.4};
    for (size_t i = 0; i < G_N_ELEMENTS(learners); i++) {
        discard(learners[i], made_task_fit(learners[i], made));
        assert_near(mean_squared_error(made), 0, most[i]);
    }
}

static void check_reloading(const Learner *learner, const MadeTask *made, size_t width)
{
    void *model = made_task_fit(learner, made), *loaded = g_malloc0(learner->model_size);
    Archive saving = archive_for_saving();
    learner->transfer(&saving, model, made->cases->field_count, width);
    g_autoptr(GBytes) bytes = archive_finish(&saving);
    Archive loading = archive_for_loading(g_bytes_get_data(bytes, NULL), g_bytes_get_size(bytes));
    learner->transfer(&loading, loaded, made->cases->field_count, width);
    assert_true(archive_ok(&loading));
    assert_succeeds(learner->predict(model, made->cases, NULL, made->held_out, &error));
    Cases one = *made->cases;
    one.count = 1;
    for (size_t k = 0; k < made->cases->count; k++, one.cases++) {
        float alone[3];
        assert_succeeds(learner->predict(loaded, &one, NULL, alone, &error));
        for (size_t i = 0; i < width; i++)
            assert_near(alone[i], made->held_out[k * width + i], 1e-4);
    }
    discard(learner, loaded);
    loaded = g_malloc0(learner->model_size);
    loading = archive_for_loading(g_bytes_get_data(bytes, NULL), g_bytes_get_size(bytes) / 2);
    learner->transfer(&loading, loaded, made->cases->field_count, width);
    assert_false(archive_ok(&loading));
    discard(learner, loaded);
    discard(learner, model);
}

static void a_loaded_model_scores_one_item_as_it_did_among_all(void **state G_GNUC_UNUSED)
{
    g_autoptr(Snapshot) snapshot = make_ward(11, 3, 4);
    g_autoptr(MadeTask) made = quick_task(snapshot, 3, 0);
    const Learner *learners[] = {&encoder_learner, &stepwise_learner, &embedding_learner, &cnn_lstm_learner};
    for (size_t i = 0; i < G_N_ELEMENTS(learners); i++)
        check_reloading(learners[i], made, 3);
}

static void without_time_only_the_first_fold_is_reached(void **state G_GNUC_UNUSED)
{
    g_autoptr(Snapshot) snapshot = make_ward(40, 2, 5);
    g_autoptr(MadeTask) made = quick_task(snapshot, 2, 60);
    atomic_int signal = WORK_OUT_OF_TIME;
    made->task.work.signal = &signal;
    discard(&encoder_learner, made_task_fit(&encoder_learner, made));
    for (size_t k = 0; k < made->cases->count; k++)
        assert_true((isfinite(made->held_out[k]) != 0) == (made->folds[k] == 0));
}

static void steps_hold_the_last_value_and_say_how_fresh_it_is(void **state G_GNUC_UNUSED)
{
    enum { STEPS = 4, INPUTS = STEP_BLOCKS + 1 };
    Chart chart = {4, (int64_t[]){-90, -50, 15, 20}, (double[]){99, 8, 12, 16}};
    CaseSteps plan = {{1, (uint32_t[]){0}}, STEPS, .length = 10, .slack = 0.5};
    StepValue values[STEPS];
    case_steps_lay(&plan, &(FieldScale){10, 2, 4}, &(Case){.charts = &chart, .end = 30}, values);
    float inputs[STEPS][INPUTS];
    case_steps_expand(&plan, values, (Hiding){0}, inputs[0], INPUTS);
    for (size_t t = 0; t < STEPS; t++) {
        double deviation = 1.5 * asinh(1 / 1.5);
        assert_near(inputs[t][STEP_VALUE], t < 2 ? -deviation : deviation, 1e-3);
        assert_near(inputs[t][STEP_DISTANCE], deviation, 1e-3);
        assert_near(inputs[t][STEP_SEEN], t % 2 == 0, 1e-6);
        assert_near(inputs[t][STEP_FRESH], t % 2 ? exp(-1.5) : 1, 1e-6);
    }
}

static Tensor *embed(Tape *tape, const TraitLayer *layer, const Traits *traits, const float encoded[2][3])
{
    tape_start(tape, tape->weights->block.data);
    Tensor *input = tape_input(tape, (Shape){1, 2, 3});
    if (input->value)
        memcpy(input->value, encoded, sizeof(float[2][3]));
    return trait_layer_apply(tape, layer, traits, input);
}

static void each_category_has_a_vector_and_each_number_a_flag(void **state G_GNUC_UNUSED)
{
    Traits traits = {3, (Trait[]){{.category_count = 2}, {0}, {.category_count = 1}}};
    Weights weights = {0};
    TraitLayer layer = trait_layer_declare(&weights, &traits);
    assert_succeeds(weights_draw(&weights, 1, &error));
    const float encoded[2][3] = {{2, 1e6F, 0}, {0, NAN, 1}};
    g_auto(Tape) tape;
    tape_init(&tape, &weights);
    embed(&tape, &layer, &traits, encoded);
    assert_succeeds(tape_reserve(&tape, &error));
    const float *out = embed(&tape, &layer, &traits, encoded)->value, numbers[2][2] = {{5, 0}, {0, 1}};
    const size_t rows[2][2] = {{2, 3}, {0, 4}}, width = (layer.width - 2) / 2;
    for (size_t s = 0; s < 2; s++, out += layer.width) {
        assert_memory_equal(out, numbers[s], sizeof numbers[s]);
        for (size_t c = 0; c < 2; c++)
            assert_memory_equal(out + 2 + c * width,
                                weights_values(&weights, layer.table) + rows[s][c] * width,
                                width * sizeof(float));
    }
    weights_clear(&weights);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_encoder_learns_an_order_of_events),
        cmocka_unit_test(a_member_never_reads_the_labels_of_its_fold),
        cmocka_unit_test(numbers_are_told_from_series_and_attributes),
        cmocka_unit_test(a_loaded_model_scores_one_item_as_it_did_among_all),
        cmocka_unit_test(without_time_only_the_first_fold_is_reached),
        cmocka_unit_test(steps_hold_the_last_value_and_say_how_fresh_it_is),
        cmocka_unit_test(each_category_has_a_vector_and_each_number_a_flag),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
