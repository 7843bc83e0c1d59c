/* What every kind promises, checked for each row of the table. */
#include "core/compose/explanation.h"
#include "core/compose/in_memory.h"
#include "core/compose/kinds.h"
#include "tests/support/explanations.h"
#include "tests/support/made_up.h"

#define LENGTH 240
#define HORIZON 6

static char *keys_for(const ModelKind *kind)
{
    return g_strdup_printf("'kind': '%s', 'horizon': %d, 'targets': 'y', 'past': 'x', 'budget_seconds': 0.5",
                           kind->name, HORIZON);
}

/* Three items with a season of 12, a covariate, gaps and documents. */
static Snapshot *make_data(void)
{
    Random random = {11};
    Snapshot *snapshot = snapshot_new(COUNTS_STEPS);
    const char *items[] = {"a", "b", "c"};
    for (size_t i = 0; i < G_N_ELEMENTS(items); i++) {
        g_autofree double *y = make_wave(&random, LENGTH, 100 * (i + 1), 12, 20, 2),
                          *x = make_walk(&random, LENGTH);
        y[50] = y[51] = y[200] = x[70] = NAN;
        add_series(snapshot, items[i], "y", 0, 1, y, LENGTH);
        add_series(snapshot, items[i], "x", 0, 1, x, LENGTH);
    }
    for (int64_t time = 0; time < LENGTH; time += 3)
        add_document(snapshot, NULL, time, time, (float)random_normal(&random));
    return snapshot;
}

static void assert_same_forecasts(const Forecast *a, const Forecast *b)
{
    assert_int_equal(a->count, b->count);
    for (size_t e = 0; e < a->count; e++)
        assert_memory_equal(a->entries[e].quantiles, b->entries[e].quantiles, 3 * HORIZON * sizeof(double));
}

static void assert_sound(const ForecastEntry *entry, size_t levels, double low, double high)
{
    for (size_t step = 0; step < entry->steps; step++) {
        assert_between(entry->mean[step], low, high);
        for (size_t level = 0; level < levels; level++)
            assert_between(quantile_at(entry, level, step), level ? quantile_at(entry, level - 1, step) : low,
                           high);
    }
}

static void check_follows_the_season(const Version *version, const Snapshot *snapshot)
{
    g_autoptr(Forecast) forecast = forecast_all(version, snapshot);
    assert_int_equal(forecast->count, 3);
    for (size_t e = 0; e < 3; e++) {
        assert_null(forecast->entries[e].fallback);
        assert_int_equal(forecast->entries[e].times[0], LENGTH);
        assert_near(forecast->entries[e].mean[3], 100 * (e + 1) + 20, 9);
        assert_sound(&forecast->entries[e], 3, 0, 1000);
    }
}

static void check_forecasts_are_explained(const Version *version, const Snapshot *snapshot)
{
    ForecastQuery query = usual_query();
    g_autoptr(Catalog) catalog = in_memory_catalog(snapshot, NULL);
    g_autoptr(ForecastRequest) request = forecast_select(version, catalog, LENGTH - 1, &query, NULL);
    json_auto_t *explanation = NULL;
    bool more;
    assert_succeeds(explanation = explanation_compute(request, snapshot, &more, &error));
    g_autoptr(Forecast) forecast = forecast_compute(request, snapshot, NULL);
    for (size_t e = 0; e < forecast->count; e++) {
        const json_t *entry = nth(explanation, "explanations", e);
        assert_near(number_at(entry, "mean", 3), forecast->entries[e].mean[3], 0);
        assert_parts_add_up(entry);
    }
}

static void check_the_future_is_not_seen(const Version *version, const Snapshot *snapshot)
{
    ForecastQuery query = usual_query();
    query.has_as_of = true;
    query.as_of = 210;
    g_autoptr(Snapshot) altered = make_data();
    for (const Series *series = altered->series; series < altered->series + altered->series_count; series++)
        for (size_t k = times_count_until(series->times, series->count, query.as_of); k < series->count; k++)
            series->values[k] = -1e6;
    for (size_t d = 0; d < altered->document_count; d++)
        altered->documents[d].embedding[0] += altered->documents[d].time > query.as_of ? 9 : 0;
    g_autoptr(Forecast) before = forecast_from(version, snapshot, &query),
                        after = forecast_from(version, altered, &query);
    assert_same_forecasts(before, after);
}

static void check_new_series_get_forecasts(const Version *version)
{
    g_autoptr(Snapshot) snapshot = make_data();
    Random random = {12};
    g_autofree double *long_one = make_wave(&random, LENGTH, 400, 12, 20, 2);
    add_series(snapshot, "new", "y", 0, 1, long_one, LENGTH);
    add_series(snapshot, "tiny", "y", LENGTH - 1, 1, (double[]){5}, 1);
    ForecastQuery query = usual_query();
    query.items = (const char *[]){"new", "tiny", NULL};
    g_autoptr(Forecast) forecast = forecast_from(version, snapshot, &query);
    assert_near(forecast->entries[0].mean[3], 420, 15);
    assert_sound(&forecast->entries[1], 3, 0, 100);
    assert_near(quantile_at(&forecast->entries[1], 1, 0), 5, 1);
    assert_true(band_width(&forecast->entries[1], 0) > 0);
}

static void check_saving_changes_nothing(const Version *version, const Snapshot *snapshot)
{
    g_autoptr(GBytes) bytes = version_save(version, NULL);
    g_autoptr(Version) loaded = NULL;
    assert_succeeds(loaded = version_load(bytes, &error));
    g_autoptr(Forecast) before = forecast_all(version, snapshot), after = forecast_all(loaded, snapshot);
    assert_same_forecasts(before, after);
}

static void check_threads_change_nothing(const Version *version, const Spec *spec, const Snapshot *snapshot)
{
    Work work = {.crew = crew_new(3, NULL)};
    g_auto(Trained) trained = {0};
    assert_succeeds(train(spec, snapshot, NULL, &work, &trained, &error));
    crew_free(work.crew);
    g_autoptr(Forecast) alone = forecast_all(version, snapshot),
                        helped = forecast_all(trained.version, snapshot);
    assert_same_forecasts(alone, helped);
}

static void check_signals_are_heeded(const Spec *spec, const Snapshot *snapshot)
{
    atomic_int signal = WORK_CANCELLED;
    Work work = {.signal = &signal};
    g_auto(Trained) trained = {0};
    assert_fails(train(spec, snapshot, NULL, &work, &trained, &error), ERROR_CANCELLED, "cancel");
    signal = WORK_OUT_OF_TIME;
    assert_succeeds(train(spec, snapshot, NULL, &work, &trained, &error));
    g_autoptr(Forecast) forecast = forecast_all(trained.version, snapshot);
    assert_sound(forecast->entries, 3, 0, 1000);
}

/* The other checks run on one thread, where ThreadSanitizer would take minutes to find nothing. */
#ifdef __SANITIZE_THREAD__
#define ONLY_THREADS true
#else
#define ONLY_THREADS false
#endif

static void test_kind(void **state)
{
    g_autofree char *keys = keys_for(*state);
    g_autoptr(Spec) spec = try_spec(keys, NULL);
    g_autoptr(Snapshot) snapshot = make_data();
    g_autoptr(Version) version = train_on(keys, snapshot);
    check_threads_change_nothing(version, spec, snapshot);
    if (ONLY_THREADS)
        return;
    check_follows_the_season(version, snapshot);
    check_forecasts_are_explained(version, snapshot);
    check_the_future_is_not_seen(version, snapshot);
    check_new_series_get_forecasts(version);
    check_saving_changes_nothing(version, snapshot);
    check_signals_are_heeded(spec, snapshot);
}

/* Constant, zero, huge, tiny, spiked and mostly missing series, beside an ordinary one. */
static void test_awkward_series(void **state)
{
    if (ONLY_THREADS)
        skip();
    Random random = {13};
    g_autoptr(Snapshot) snapshot = make_data();
    static const struct {
        const char *item;
        double level, height, noise;
    } rows[] = {{"constant", 42, 0, 0}, {"huge", 1e12, 100, 1},        {"sparse", 50, 10, 1},
                {"spiked", 50, 10, 1},  {"tiny", 1e-12, 1e-13, 1e-14}, {"zero", 0, 0, 0}};
    for (size_t r = 0; r < G_N_ELEMENTS(rows); r++) {
        g_autofree double *y = make_wave(&random, LENGTH, rows[r].level, 12, rows[r].height, rows[r].noise);
        for (size_t t = 1; t + 1 < LENGTH && r == 2; t++)
            y[t] = random_uniform(&random) < 0.7 ? NAN : y[t];
        y[20] = r == 3 ? 1e9 : y[20];
        add_series(snapshot, rows[r].item, "y", 0, 1, y, LENGTH);
    }
    g_autofree char *keys = keys_for(*state);
    g_autoptr(Version) version = train_on(keys, snapshot);
    ForecastQuery query = usual_query();
    query.levels = (double[]){1e-9, 0.3, 0.5, 0.51, 0.9999};
    query.level_count = 5;
    g_autoptr(Forecast) forecast = forecast_from(version, snapshot, &query);
    assert_near(forecast->entries[0].mean[3], 120, 12);
    for (size_t r = 0; r < G_N_ELEMENTS(rows); r++) {
        const ForecastEntry *entry = &forecast->entries[3 + r];
        assert_string_equal(entry->item, rows[r].item);
        assert_sound(entry, 5, 0, 2e12);
        if (r != 3)
            assert_near(quantile_at(entry, 2, 3), rows[r].level + rows[r].height,
                        rows[r].height * (r == 2 ? 1.5 : 0.7) + 1e-20);
    }
    check_forecasts_are_explained(version, snapshot);
}

int main(void)
{
    int failures = 0;
    for (size_t k = 0; k < model_kind_count; k++) {
        const struct CMUnitTest tests[] = {
            cmocka_unit_test_prestate(test_kind, (void *)model_kinds[k]),
            cmocka_unit_test_prestate(test_awkward_series, (void *)model_kinds[k]),
        };
        print_message("kind %s\n", model_kinds[k]->name);
        failures += cmocka_run_group_tests(tests, NULL, NULL);
    }
    return failures;
}
