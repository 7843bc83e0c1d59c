/* Work that travels as bytes gives what it gives at home, to the bit. */
#include "core/compose/auto.h"
#include "core/compose/auto/heats.h"
#include "core/compose/commission.h"
#include "core/compose/kinds.h"
#include "tests/support/outcomes.h"

#define MOST_DEPTH 4

/* Does every offered part from its bytes, the last first, and shares what those are cut into in turn. */
typedef struct {
    Farm farm;
    struct {
        GBytes *input;
        size_t first, end;
    } batches[MOST_DEPTH + 1];
    size_t depth, deepest, parts_done;
    size_t gives_up_after; /* so many parts; 0 for never */
    bool cuts_results;     /* they lose their last byte; and inputs that are cut short are tried too */
} Elsewhere;

static bool always(Farm *farm G_GNUC_UNUSED, double seconds G_GNUC_UNUSED)
{
    return true;
}

static int64_t open_batch(Farm *farm, GBytes *input, size_t first)
{
    Elsewhere *elsewhere = (Elsewhere *)farm;
    PartCosts costs;
    assert_true(parts_read_costs(input, &costs));
    for (size_t size = g_bytes_get_size(input) - 1; elsewhere->cuts_results && size > 0;
         size = size * 3 / 4) {
        g_autoptr(GBytes) start = g_bytes_new_from_bytes(input, 0, size);
        assert_null(commission_perform(start, first, &(Work){0}));
    }
    size_t depth = ++elsewhere->depth;
    assert_true(depth <= MOST_DEPTH);
    elsewhere->deepest = MAX(elsewhere->deepest, depth);
    elsewhere->batches[depth].input = g_bytes_ref(input);
    elsewhere->batches[depth].first = first;
    elsewhere->batches[depth].end = costs.count;
    return (int64_t)depth;
}

static PartTurn next_turn(Farm *farm, int64_t batch)
{
    Elsewhere *elsewhere = (Elsewhere *)farm;
    if (elsewhere->gives_up_after && elsewhere->parts_done >= elsewhere->gives_up_after)
        return (PartTurn){.kind = PART_ALONE};
    assert_true(elsewhere->batches[batch].end > elsewhere->batches[batch].first);
    size_t index = --elsewhere->batches[batch].end;
    g_autoptr(GBytes) result =
        commission_perform(elsewhere->batches[batch].input, index, &(Work){.farm = farm});
    assert_non_null(result);
    elsewhere->parts_done++;
    return (PartTurn){
        PART_TAKE, index,
        .result = g_bytes_new_from_bytes(result, 0, g_bytes_get_size(result) - elsewhere->cuts_results)};
}

static void close_batch(Farm *farm, int64_t batch)
{
    Elsewhere *elsewhere = (Elsewhere *)farm;
    assert_int_equal(batch, elsewhere->depth--);
    g_bytes_unref(elsewhere->batches[batch].input);
}

#define ELSEWHERE(...) ((Elsewhere){{always, open_batch, next_turn, close_batch}, .depth = 0, __VA_ARGS__})

static bool run_elsewhere(Commission *commission, Elsewhere *elsewhere, GError **error)
{
    PartSet parts = commission_parts(commission);
    g_autoptr(GBytes) input = parts_save_input(&parts);
    g_autoptr(GBytes) result = commission_perform(input, 0, &(Work){.farm = &elsewhere->farm});
    assert_non_null(result);
    return parts_take_result(&parts, 0, result, error);
}

static void assert_same_anywhere(const char *keys, const Snapshot *snapshot, size_t folds,
                                 const Version *active, Elsewhere *elsewhere)
{
    g_autoptr(Spec) spec = try_spec(keys, NULL);
    assert_non_null(spec);
    g_auto(Commission) here = {{spec, .snapshot = snapshot}, active, .folds = folds}, there = here;
    PartSet parts = commission_parts(&here);
    assert_succeeds(parts_run(&parts, &(Work){0}, &error));
    assert_succeeds(run_elsewhere(&there, elsewhere, &error));
    if (folds) {
        assert_int_equal(json_array_size(json_object_get(here.report, "folds")), folds);
        assert_true(json_equal(here.report, there.report));
        return;
    }
    g_autoptr(GBytes) ours = version_save(here.trained.version, NULL),
                      theirs = version_save(there.trained.version, NULL);
    assert_true(g_bytes_equal(ours, theirs));
    assert_string_equal(here.trained.reason, there.trained.reason);
    assert_int_equal(here.trained.promote, there.trained.promote);
}

/* Hourly sales in a zone with summer time, which follow a price, a category and the news. */
static Snapshot *make_shops(size_t items, size_t length)
{
    Random random = {7};
    Timeline timeline = {0};
    assert_succeeds(timeline_set_zone(&timeline, "Europe/Berlin", &error));
    Snapshot *snapshot = snapshot_new(timeline);
    Dictionary *weathers = snapshot_add_dictionary(snapshot, "weather");
    dictionary_add(weathers, "sun");
    dictionary_add(weathers, "rain");
    int64_t first = 1711584000 * G_TIME_SPAN_SECOND; /* three days before the clocks change */
    size_t known = length + 12;
    g_autofree double *news = g_new0(double, known);
    for (size_t k = 5; k < length; k += 3) {
        news[k + 1] = random_normal(&random);
        add_document(snapshot, NULL, first + (int64_t)k * HOUR, first + (int64_t)k * HOUR,
                     (float)news[k + 1]);
    }
    for (size_t i = 0; i < items; i++) {
        g_autofree char *item = g_strdup_printf("shop %02zu", i);
        g_autofree double *y = make_wave(&random, known, 100 + 10 * (double)i, 24, 20, 1),
                          *price = make_wave(&random, known, 5, 1, 0, 1), *weather = g_new(double, known);
        for (size_t k = 0; k < known; k++) {
            weather[k] = random_normal(&random) > 0;
            y[k] += 8 * news[k] - 6 * price[k] - 5 * weather[k];
        }
        y[40] = NAN;
        add_series(snapshot, item, "y", first, HOUR, y, length);
        add_series(snapshot, item, "price", first, HOUR, price, known);
        add_series(snapshot, item, "weather", first, HOUR, weather, known);
        set_attribute(snapshot, item, "town", i % 2 ? "Köln" : "Ulm", 0);
        set_attribute(snapshot, item, "area", NULL, (double)i);
    }
    return snapshot;
}

#define SHOPS "'horizon': 4, 'targets': 'y', 'known': ['price', 'weather'], "

static void test_a_blend_is_the_same_when_others_fit_its_candidates(void **state G_GNUC_UNUSED)
{
    g_autoptr(Snapshot) snapshot = make_shops(2, 200);
    g_autoptr(Version) active = train_on(SHOPS "'kind': 'linear'", snapshot);
    Elsewhere elsewhere = ELSEWHERE();
    assert_same_anywhere(SHOPS "'budget_seconds': 0.5", snapshot, 0, active, &elsewhere);
    assert_true(elsewhere.parts_done >= 8);
}

static void test_the_rest_is_done_at_home_when_the_others_go(void **state G_GNUC_UNUSED)
{
    g_autoptr(Snapshot) snapshot = make_shops(1, 200);
    Elsewhere elsewhere = ELSEWHERE(.gives_up_after = 2);
    assert_same_anywhere(SHOPS "'budget_seconds': 0.2, 'documents': false", snapshot, 0, NULL, &elsewhere);
    assert_int_equal(elsewhere.parts_done, 2);
}

static void test_blocks_of_series_give_the_same_model(void **state G_GNUC_UNUSED)
{
    g_autoptr(Snapshot) snapshot = make_shops(210, 400);
    Elsewhere elsewhere = ELSEWHERE();
    const char *keys = "'kind': 'arima', 'horizon': 4, 'targets': 'y', 'known': [], 'documents': false";
    assert_same_anywhere(keys, snapshot, 0, NULL, &elsewhere);
    assert_true(elsewhere.parts_done >= 2);
}

static void test_folds_and_their_candidates_give_the_same_report(void **state G_GNUC_UNUSED)
{
    g_autoptr(Snapshot) snapshot = make_shops(1, 150);
    Elsewhere elsewhere = ELSEWHERE();
    assert_same_anywhere(SHOPS "'budget_seconds': 0.3", snapshot, 3, NULL, &elsewhere);
    assert_true(elsewhere.deepest >= 2);
}

#define WARD "'task': 'regress', 'label': 'outcome', 'params': {'features': 'windows'}, 'budget_seconds': 0.3"

static void test_outcomes_are_the_same(void **state G_GNUC_UNUSED)
{
    g_autoptr(Snapshot) snapshot = make_ward(80, 0, 3);
    Elsewhere elsewhere = ELSEWHERE();
    assert_same_anywhere(WARD, snapshot, 0, NULL, &elsewhere);
    assert_int_equal(elsewhere.parts_done, 1);
    assert_same_anywhere(WARD, snapshot, 2, NULL, &elsewhere);
    assert_int_equal(elsewhere.deepest, 2);
}

static void test_a_part_whose_result_cannot_be_read_is_done_at_home(void **state G_GNUC_UNUSED)
{
    g_autoptr(Snapshot) shops = make_shops(1, 100), ward = make_ward(40, 0, 3);
    Elsewhere elsewhere = ELSEWHERE(.cuts_results = true);
    assert_same_anywhere(SHOPS "'budget_seconds': 0.2, 'documents': false", shops, 2, NULL, &elsewhere);
    assert_same_anywhere(WARD, ward, 2, NULL, &elsewhere);
    assert_true(elsewhere.parts_done >= 6);
}

static GBytes *bytes_of(Fitted *model)
{
    Archive archive = archive_for_saving();
    kind_transfer_model(&archive, model, NULL);
    return archive_finish(&archive);
}

static void run_only_heat(Heats *heats, bool elsewhere)
{
    PartSet parts = {&heat_parts, heats, {.count = 1}};
    if (!elsewhere) {
        assert_succeeds(parts_run(&parts, &(Work){0}, &error));
        return;
    }
    g_autoptr(GBytes) input = parts_save_input(&parts), result = commission_perform(input, 0, &(Work){0});
    assert_non_null(result);
    assert_succeeds(parts_take_result(&parts, 0, result, &error));
}

static GBytes *fit_and_refit(const ModelKind *kind, const Spec *spec, const Snapshot *snapshot,
                             bool elsewhere)
{
    g_auto(Draft) draft = {spec, .snapshot = *snapshot};
    assert_succeeds(draft_start(&draft, &error));
    g_auto(Heats) first = {&draft.task, .count = 1, .each = {{kind, .seconds_planned = 0.1}}};
    assert_succeeds(backtest_start(&first.backtest, &draft.task, &error));
    run_only_heat(&first, elsewhere);
    draft_hold_out_nothing(&draft);
    g_auto(Heats)
        second = {&draft.task, true, .count = 1, .each = {{kind, 0.1, .previous = first.each->model}}};
    run_only_heat(&second, elsewhere);
    return bytes_of(&second.each->model);
}

/* A refit starts from the first fit, so a member must save all that its refit reads. */
static void test_every_candidate_is_refitted_alike_from_its_bytes(void **state G_GNUC_UNUSED)
{
    g_autoptr(Snapshot) snapshot = make_shops(2, 150);
    g_autoptr(Spec) spec = try_spec(SHOPS "'seed': 5", NULL);
    for (size_t k = 0; k < model_kind_count; k++) {
        const ModelKind *kind = model_kinds[k];
        if (kind == &auto_kind || !kind->predict)
            continue;
        g_autoptr(GBytes) here = fit_and_refit(kind, spec, snapshot, false),
                          there = fit_and_refit(kind, spec, snapshot, true);
        if (!g_bytes_equal(here, there))
            fail_msg("%s differs", kind->name);
    }
}

static void test_a_failure_comes_back_as_it_was(void **state G_GNUC_UNUSED)
{
    g_autoptr(Snapshot) snapshot = make_shops(1, 50);
    g_autoptr(Spec) spec = try_spec("'kind': 'linear', 'horizon': 30, 'targets': 'y'", NULL);
    g_auto(Commission) commission = {{spec, .snapshot = snapshot}, .folds = 3};
    assert_fails(run_elsewhere(&commission, &ELSEWHERE(), &error), ERROR_UNPROCESSABLE,
                 "without the last 30 steps, the series are too short");
}

static void test_of_several_folds_that_fail_the_first_gives_the_error(void **state G_GNUC_UNUSED)
{
    g_autoptr(Snapshot) snapshot = make_shops(1, 100);
    g_autoptr(Spec) spec = try_spec("'kind': 'seasonal_naive', 'horizon': 30, 'targets': 'y'", NULL);
    g_auto(Commission) commission = {{spec, .snapshot = snapshot}, .folds = 6};
    assert_fails(run_elsewhere(&commission, &ELSEWHERE(), &error), ERROR_UNPROCESSABLE, " 120 steps");
}

static void test_a_cancelled_part_gives_no_result(void **state G_GNUC_UNUSED)
{
    g_autoptr(Snapshot) snapshot = make_shops(1, 50);
    g_autoptr(Spec) spec = try_spec(SHOPS "'kind': 'seasonal_naive'", NULL);
    PartSet parts = commission_parts(&(Commission){.materials = {spec, .snapshot = snapshot}});
    g_autoptr(GBytes) input = parts_save_input(&parts);
    atomic_int signal = WORK_CANCELLED;
    assert_null(commission_perform(input, 0, &(Work){.signal = &signal}));
}

static void test_estimates_that_cannot_be_added_up_are_refused(void **state G_GNUC_UNUSED)
{
    const double estimates[] = {1, NAN, -1, 1e308};
    for (size_t k = 0; k < G_N_ELEMENTS(estimates); k++) {
        PartCosts costs = {1, {estimates[k]}};
        g_autoptr(GBytes) input = g_bytes_new(&costs, sizeof costs);
        assert_int_equal(parts_read_costs(input, &costs), k == 0);
    }
}

static void test_bytes_that_are_cut_short_are_refused(void **state G_GNUC_UNUSED)
{
    g_autoptr(Snapshot) snapshot = make_shops(1, 50);
    g_autoptr(Spec) spec = try_spec(SHOPS "'kind': 'seasonal_naive'", NULL);
    Commission asked = {.materials = {spec, .snapshot = snapshot}};
    PartSet parts = commission_parts(&asked);
    g_autoptr(GBytes) input = parts_save_input(&parts), result = commission_perform(input, 0, &(Work){0});
    assert_null(commission_perform(input, 1, &(Work){0}));
    for (size_t size = 0; size < g_bytes_get_size(input); size += 7) {
        g_autoptr(GBytes) start = g_bytes_new_from_bytes(input, 0, size);
        assert_null(commission_perform(start, 0, &(Work){0}));
    }
    for (size_t size = 0; size < g_bytes_get_size(result); size += 97) {
        g_autoptr(GBytes) start = g_bytes_new_from_bytes(result, 0, size);
        g_auto(Commission) commission = asked;
        parts = commission_parts(&commission);
        assert_fails(parts_take_result(&parts, 0, start, &error), ERROR_INTERNAL, "cannot be read");
    }
}

static void test_a_result_with_a_wrong_byte_is_refused_or_harmless(void **state G_GNUC_UNUSED)
{
    g_autoptr(Snapshot) snapshot = make_shops(1, 50);
    g_autoptr(Spec) spec = try_spec(SHOPS "'kind': 'seasonal_naive'", NULL);
    for (size_t folds = 0; folds < 2; folds++) {
        Commission asked = {{spec, .snapshot = snapshot}, .folds = folds};
        PartSet parts = commission_parts(&asked);
        g_autoptr(GBytes) input = parts_save_input(&parts), result = commission_perform(input, 0, &(Work){0});
        size_t size = g_bytes_get_size(result);
        for (size_t at = 0; at < size; at += at < 64 ? 1 : 53) {
            uint8_t *bytes = g_memdup2(g_bytes_get_data(result, NULL), size);
            bytes[at] ^= 1U << at % 8;
            g_autoptr(GBytes) damaged = g_bytes_new_take(bytes, size);
            g_auto(Commission) commission = asked;
            g_autoptr(GError) error = NULL;
            parts = commission_parts(&commission);
            if (parts_take_result(&parts, 0, damaged, &error))
                assert_true(folds ? json_is_object(commission.report) : commission.trained.version != NULL);
            else
                assert_non_null(error);
        }
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_a_blend_is_the_same_when_others_fit_its_candidates),
        cmocka_unit_test(test_the_rest_is_done_at_home_when_the_others_go),
        cmocka_unit_test(test_blocks_of_series_give_the_same_model),
        cmocka_unit_test(test_folds_and_their_candidates_give_the_same_report),
        cmocka_unit_test(test_outcomes_are_the_same),
        cmocka_unit_test(test_every_candidate_is_refitted_alike_from_its_bytes),
        cmocka_unit_test(test_a_failure_comes_back_as_it_was),
        cmocka_unit_test(test_bytes_that_are_cut_short_are_refused),
        cmocka_unit_test(test_a_result_with_a_wrong_byte_is_refused_or_harmless),
        cmocka_unit_test(test_a_part_whose_result_cannot_be_read_is_done_at_home),
        cmocka_unit_test(test_of_several_folds_that_fail_the_first_gives_the_error),
        cmocka_unit_test(test_a_cancelled_part_gives_no_result),
        cmocka_unit_test(test_estimates_that_cannot_be_added_up_are_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
