#include "core/compose/explanation.h"
#include "core/compose/in_memory.h"
#include "core/compose/kinds.h"
#include "core/series/document_dates.h"
#include "tests/support/explanations.h"
#include "tests/support/made_up.h"

#define LINEAR "'kind': 'linear', 'horizon': 1"
#define STEPS 400

/* Every `apart` steps up to `until` an event, announced 3 steps ahead, moves y by `effect` one way or the
 * other.
 */
static Snapshot *make_events(uint64_t seed, int64_t apart, int64_t until, double effect)
{
    Random random = {seed};
    Snapshot *snapshot = snapshot_new(COUNTS_STEPS);
    g_autofree double *values = make_wave(&random, STEPS, 100, 7, 3, 1);
    for (int64_t step = 5; step < until; step += apart) {
        int64_t about = step + (int64_t)random_below(&random, (size_t)apart / 2 + 1);
        float sign = random_below(&random, 2) ? 1 : -0.5F;
        add_document(snapshot, NULL, about - 3, about, sign);
        values[MIN(about, STEPS - 1)] += effect * sign;
    }
    add_series(snapshot, "", "y", 0, 1, values, STEPS);
    return snapshot;
}

static json_t *verdict_of(const Version *version)
{
    json_auto_t *report = version_report(version);
    json_t *verdict = json_object_get(report, "documents");
    assert_non_null(verdict);
    assert_int_equal(json_is_true(json_object_get(verdict, "used")), forecast_reads_documents(version));
    return json_incref(verdict);
}

static void test_noise_leaves_the_model_that_no_documents_give(void **state G_GNUC_UNUSED)
{
    g_autoptr(Snapshot) snapshot = make_events(1, 2, STEPS, 0);
    for (size_t k = 0; k < model_kind_count; k++) {
        if (!(model_kinds[k]->uses & USES_DOCUMENTS))
            continue;
        g_autofree char *keys =
            g_strdup_printf("'kind': '%s', 'horizon': 2, 'budget_seconds': 0.5", model_kinds[k]->name);
        g_autofree char *none = g_strconcat(keys, ", 'documents': false", NULL);
        g_autoptr(Version) offered = train_on(keys, snapshot), plain = train_on(none, snapshot);
        json_auto_t *verdict = verdict_of(offered), *report = version_report(plain);
        assert_true(json_is_false(json_object_get(verdict, "used")));
        assert_null(json_object_get(report, "documents"));
        g_autoptr(Forecast) ours = forecast_all(offered, snapshot), theirs = forecast_all(plain, snapshot);
        assert_memory_equal(ours->entries->quantiles, theirs->entries->quantiles, 6 * sizeof(double));
    }
}

static void test_a_planted_effect_beats_both_other_arms(void **state G_GNUC_UNUSED)
{
    g_autoptr(Snapshot) snapshot = make_events(2, 2, STEPS, 20);
    g_autoptr(Version) version = train_on(LINEAR, snapshot);
    json_auto_t *verdict = verdict_of(version);
    assert_true(forecast_reads_documents(version));
    assert_between(number_of(json_object_get(verdict, "with"), "mae"), 0.5, 2);
    assert_between(number_of(json_object_get(verdict, "without"), "mae"), 5, 15);
    assert_between(number_of(json_object_get(verdict, "shuffled"), "mae"), 5, 15);
    assert_near(number_of(verdict, "validation"), STEPS / 5.0, 0);
}

/* The usual held-out steps have three events, then none, then too few of a faint effect to tell. */
static void test_rare_or_faint_events_are_not_thrown_away(void **state G_GNUC_UNUSED)
{
    const struct {
        int64_t apart, until;
        double effect, validation;
    } cases[] = {{20, STEPS, 8, 0}, {8, STEPS * 3 / 4, 30, 0}, {2, STEPS, 1.3, STEPS / 2.0}};
    for (size_t c = 0; c < G_N_ELEMENTS(cases); c++) {
        g_autoptr(Snapshot) snapshot = make_events(3, cases[c].apart, cases[c].until, cases[c].effect);
        g_autoptr(Version) version = train_on(LINEAR, snapshot);
        json_auto_t *verdict = verdict_of(version);
        assert_contains(text_of(verdict, "reason"), "more than chance would");
        assert_between(number_of(verdict, "validation"), cases[c].validation, STEPS / 2.0);
    }
}

static void test_shuffling_keeps_notice_and_item_but_not_the_days(void **state G_GNUC_UNUSED)
{
    g_autoptr(Snapshot) snapshot = make_events(4, 10, STEPS - 10, 0);
    bool has_event[STEPS] = {0};
    for (size_t d = 0; d < snapshot->document_count; d++) {
        has_event[snapshot->documents[d].about] = true;
        snapshot->documents[d].item = g_strdup("");
    }
    Layout layout = {.grid = {COUNTS_STEPS, .period = {PERIOD_STEPS, 1}}, .target_count = 1};
    Panel panel = {&layout, .tracks = &(Track){.length = STEPS}, .track_count = 1};
    g_autofree Document *moved = documents_shuffled(snapshot, &panel, 0, NULL),
                        *again = documents_shuffled(snapshot, &panel, 0, NULL);
    assert_memory_equal(moved, again, snapshot->document_count * sizeof *moved);
    double on_event_days = 0;
    for (size_t d = 0; d < snapshot->document_count; d++) {
        assert_int_equal(moved[d].about - moved[d].time, 3);
        assert_string_equal(moved[d].item, "");
        assert_between((double)moved[d].about, d ? (double)moved[d - 1].about : 0, STEPS - 1);
        on_event_days += has_event[moved[d].about];
    }
    assert_between(on_event_days / (double)snapshot->document_count, 0, 0.25);
}

static json_t *explanation_of(const Version *version, const Snapshot *snapshot)
{
    ForecastQuery query = usual_query();
    g_autoptr(Catalog) catalog = in_memory_catalog(snapshot, NULL);
    g_autoptr(ForecastRequest) request = forecast_select(version, catalog, STEPS - 1, &query, NULL);
    bool more;
    json_t *explanation = NULL;
    assert_succeeds(explanation = explanation_compute(request, snapshot, &more, &error));
    return explanation;
}

static void test_the_largest_mover_is_found_among_thousands(void **state G_GNUC_UNUSED)
{
    g_autoptr(Snapshot) snapshot = make_events(2, 2, STEPS - 2, 20);
    g_autoptr(Version) version = train_on(LINEAR, snapshot);
    for (size_t d = 0; d < 2000; d++)
        add_document(snapshot, NULL, STEPS - 1, d < 300 ? STEPS : STEPS + 1, d == 20 ? 1 : 0);
    snapshot->documents[snapshot->document_count - 2000 + 20].id = g_strdup("loud");
    json_auto_t *explanation = explanation_of(version, snapshot);
    const json_t *documents = json_object_get(nth(explanation, "explanations", 0), "documents");
    assert_string_equal(text_of(nth(documents, "moved_by", 0), "id"), "loud");
    assert_between(number_of(documents, "seen"), 2000, 2000 + STEPS);
}

static void test_an_explanation_says_why_documents_are_not_used(void **state G_GNUC_UNUSED)
{
    g_autoptr(Snapshot) noise = make_events(1, 2, STEPS, 0), bare = make_events(1, 2, 0, 0);
    const struct {
        const char *keys, *words;
        const Snapshot *snapshot;
    } cases[] = {{LINEAR, "no use for them", noise},
                 {LINEAR, "none to learn from", bare},
                 {LINEAR ", 'documents': false", "documents: false", noise},
                 {"'kind': 'seasonal_naive', 'horizon': 1", "reads none", noise}};
    for (size_t c = 0; c < G_N_ELEMENTS(cases); c++) {
        g_autoptr(Version) version = train_on(cases[c].keys, cases[c].snapshot);
        json_auto_t *explanation = explanation_of(version, cases[c].snapshot);
        assert_contains(text_of(json_object_get(explanation, "documents"), "reason"), cases[c].words);
    }
}

/* Storms, announced 3 steps ahead, take 40 off y, give or take 12. */
static Snapshot *make_storms(void)
{
    Random random = {5};
    Snapshot *snapshot = snapshot_new(COUNTS_STEPS);
    g_autofree double *values = make_wave(&random, STEPS, 100, 7, 3, 1),
                      *sizes = make_wave(&random, STEPS, 40, 1, 0, 12);
    for (int64_t about = 5; about < STEPS; about++) {
        if (random_below(&random, 5))
            continue;
        add_document(snapshot, NULL, about - 3, about, 1);
        values[about] -= sizes[about];
    }
    add_series(snapshot, "", "y", 0, 1, values, STEPS);
    return snapshot;
}

static void test_bands_widen_by_the_doubt_in_an_event_alone(void **state G_GNUC_UNUSED)
{
    g_autoptr(Snapshot) snapshot = make_storms();
    g_autoptr(Version) version = train_on("'kind': 'linear', 'horizon': 2", snapshot);
    add_document(snapshot, NULL, STEPS - 1, STEPS + 1, 1);
    g_autoptr(Forecast) forecast = forecast_all(version, snapshot);
    assert_between(band_width(forecast->entries, 0), 2, band_width(forecast->entries, 1) / 1.5);
    assert_between(band_width(forecast->entries, 1), 20, 50); /* the true one is 31 */
}

static void test_a_document_unlike_any_in_training_changes_nothing(void **state G_GNUC_UNUSED)
{
    g_autoptr(Snapshot) snapshot = make_storms();
    g_autoptr(Version) trained = train_on(LINEAR, snapshot);
    g_autoptr(GBytes) saved = version_save(trained, NULL);
    g_autoptr(Version) version = version_load(saved, NULL);
    g_autoptr(Forecast) before = forecast_all(version, snapshot);
    add_document(snapshot, NULL, STEPS - 1, STEPS, -1);
    g_autoptr(Forecast) unlike = forecast_all(version, snapshot);
    assert_near(unlike->entries->mean[0], before->entries->mean[0], 0);
    add_document(snapshot, NULL, STEPS - 1, STEPS, 0.2F);
    g_autoptr(Forecast) akin = forecast_all(version, snapshot);
    assert_near(akin->entries->mean[0], before->entries->mean[0] - 40, 8);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_noise_leaves_the_model_that_no_documents_give),
        cmocka_unit_test(test_a_planted_effect_beats_both_other_arms),
        cmocka_unit_test(test_rare_or_faint_events_are_not_thrown_away),
        cmocka_unit_test(test_shuffling_keeps_notice_and_item_but_not_the_days),
        cmocka_unit_test(test_the_largest_mover_is_found_among_thousands),
        cmocka_unit_test(test_an_explanation_says_why_documents_are_not_used),
        cmocka_unit_test(test_bands_widen_by_the_doubt_in_an_event_alone),
        cmocka_unit_test(test_a_document_unlike_any_in_training_changes_nothing),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
