/* Backtests, forecasts and imputation around a kind that models all series together. */
#include "tests/support/bridge_kind.h"
#include "tests/support/made_up.h"

#define LENGTH 600
#define HORIZON 5
#define BAND 2.5631 /* from the 0.1 to the 0.9 quantile of a unit normal */

/* Gives the number of origins that came in one call with the same index. */
static bool count_company(const void *model G_GNUC_UNUSED, const Panel *panel G_GNUC_UNUSED,
                          const Origin *origins, size_t count, double *mean, GError **error G_GNUC_UNUSED)
{
    for (size_t o = 0; o < count; o++) {
        mean[o] = 1000 * (double)origins[o].index;
        for (size_t other = 0; other < count; other++)
            mean[o] += origins[other].index == origins[o].index;
    }
    return true;
}

static Spec *bridge_spec(const char *keys, bool irregular)
{
    g_autofree char *all = g_strdup_printf("'kind': 'linear', 'horizon': %d%s", HORIZON, keys);
    Spec *spec = NULL;
    assert_succeeds(spec = try_spec(all, &error));
    spec->kind = &bridge_kind;
    spec->irregular = irregular;
    return spec;
}

static Trained train_against(const char *keys, bool irregular, const Snapshot *snapshot,
                             const Version *active)
{
    g_autoptr(Spec) spec = bridge_spec(keys, irregular);
    Trained trained;
    assert_succeeds(train(spec, snapshot, active, &(Work){0}, &trained, &error));
    return trained;
}

/* The items a, b and c, of which c lacks 300 to 308 and its last two steps. Irregular ones keep one step in
 * five, at random. */
static Snapshot *make_walks(size_t length, bool irregular)
{
    Snapshot *snapshot = snapshot_new(COUNTS_STEPS);
    for (size_t i = 0; i < 3; i++) {
        Random steps = random_stream(1, i), kept = random_stream(2, i);
        g_autofree double *y = make_walk(&steps, length);
        for (size_t t = 0; t < length; t++) {
            bool absent = irregular ? random_uniform(&kept) > 0.2
                                    : i == 2 && ((t >= 300 && t < 309) || t + 2 >= length);
            y[t] = absent ? NAN : y[t] + 500;
        }
        add_series(snapshot, (char[]){(char)('a' + i), 0}, "y", 0, 1, y, length);
    }
    return snapshot;
}

static double value_until(const Series *series, int64_t time)
{
    return series->values[times_count_until(series->times, series->count, time) - 1];
}

static double score_of(json_t *report, const char *name)
{
    return json_number_value(json_object_get(json_object_get(report, "model"), name));
}

static void test_backtests_ask_once_for_each_index(void **state G_GNUC_UNUSED)
{
    g_autoptr(Snapshot) snapshot = make_walks(LENGTH, false);
    bridge_questions = 0;
    g_auto(Trained) trained = train_against("", false, snapshot, NULL);
    assert_between(bridge_questions, 100, 125);
    for (size_t q = 1; q < bridge_questions; q++)
        assert_true(bridge_untils[q] > bridge_untils[q - 1]);
    json_auto_t *report = version_report(trained.version);
    assert_near(score_of(report, "coverage"), 0.8, 0.07);

    bridge_questions = 0;
    G_GNUC_UNUSED g_auto(Trained) hurried = train_against(", 'budget_seconds': 0.2", false, snapshot, NULL);
    assert_between(bridge_questions, 3, 20);
}

static void test_each_series_continues_from_its_own_end(void **state G_GNUC_UNUSED)
{
    g_autoptr(Snapshot) snapshot = make_walks(LENGTH, false);
    g_auto(Trained) trained = train_against("", false, snapshot, NULL);
    ForecastQuery query = usual_query();
    bridge_questions = 0;
    g_autoptr(Forecast) all = forecast_from(trained.version, snapshot, &query);
    assert_int_equal(bridge_questions, 1);
    for (size_t e = 0; e < 3; e++) {
        assert_int_equal(all->entries[e].times[0], e == 2 ? LENGTH - 2 : LENGTH);
        assert_near(all->entries[e].mean[0], value_until(&snapshot->series[e], LENGTH), 0.2);
        assert_near(band_width(&all->entries[e], 3), 2 * BAND, 0.6);
    }
    query.items = (const char *[]){"b", NULL};
    query.at = (int64_t[]){LENGTH + 1, LENGTH + 3};
    query.at_count = 2;
    g_autoptr(Forecast) picked = forecast_from(trained.version, snapshot, &query);
    assert_int_equal(picked->entries[0].times[1], LENGTH + 3);
    assert_near(quantile_at(&picked->entries[0], 2, 1), quantile_at(&all->entries[1], 2, 3), 0);
    query.at = (int64_t[]){LENGTH, LENGTH + HORIZON};
    assert_fails(try_forecast(trained.version, snapshot, &query, &error), ERROR_UNPROCESSABLE,
                 "at=605 is outside the forecast of the field \"y\" of the item \"b\"");
}

static void test_totals_come_from_the_kinds_draws(void **state G_GNUC_UNUSED)
{
    g_autoptr(Snapshot) snapshot = make_walks(LENGTH, false);
    g_auto(Trained) trained = train_against("", false, snapshot, NULL);
    add_series(snapshot, "new", "y", LENGTH - 2, 1, (double[]){7, 8}, 2);
    ForecastQuery query = usual_query();
    query.samples = 2000;
    g_autoptr(Forecast) each = forecast_from(trained.version, snapshot, &query);
    assert_int_equal(each->sample_groups, 2);
    assert_null(each->entries[0].fallback);
    assert_string_equal(each->entries[3].fallback, "seasonal_naive");
    for (const ForecastEntry *entry = each->entries; entry < each->entries + each->count; entry++) {
        double below = 0;
        for (size_t k = 0; k < query.samples; k++)
            below += entry->samples[k * HORIZON + 2] <= quantile_at(entry, 2, 2);
        assert_near(below / (double)query.samples, 0.9, 0.03);
    }
    query.items = (const char *[]){"a", "b", NULL};
    query.sum = SUM_ITEMS;
    g_autoptr(Forecast) total = forecast_from(trained.version, snapshot, &query);
    double a = band_width(&each->entries[0], 0), b = band_width(&each->entries[1], 0);
    assert_near(band_width(&total->entries[0], 0) / sqrt(a * a + b * b + a * b), 1, 0.07);
}

static void test_known_covariates_are_read_ahead(void **state G_GNUC_UNUSED)
{
    g_autoptr(Snapshot) snapshot = make_walks(LENGTH, false);
    double price[LENGTH + 3] = {[102] = 50};
    add_series(snapshot, "", "price", 0, 1, price, G_N_ELEMENTS(price));
    g_auto(Trained) trained = train_against(", 'known': 'price'", false, snapshot, NULL);
    ForecastQuery query = usual_query();
    assert_fails(try_forecast(trained.version, snapshot, &query, &error), ERROR_UNPROCESSABLE,
                 "\"price\" of the item \"a\" lacks values from 603 to 604");
    query.horizon.count = 3;
    query.has_as_of = true;
    query.as_of = 100;
    g_autoptr(Forecast) forecast = forecast_from(trained.version, snapshot, &query);
    assert_near(forecast->entries[0].mean[1], value_until(snapshot_find(snapshot, "a", "y"), 100) + 50, 0.5);
}

static void test_gaps_and_both_ends_are_imputed(void **state G_GNUC_UNUSED)
{
    g_autoptr(Snapshot) snapshot = make_walks(LENGTH, false);
    g_auto(Trained) trained = train_against("", false, snapshot, NULL);
    ForecastQuery query = usual_query();
    query.imputes = true;
    query.from = 290;
    query.to = 320;
    query.limit = 1;
    g_autoptr(Forecast) gap = forecast_from(trained.version, snapshot, &query);
    assert_true(gap->count == 1 && !gap->more);
    const Series *c = &snapshot->series[2];
    assert_int_equal(gap->entries[0].steps, 9);
    assert_int_equal(gap->entries[0].times[4], 304);
    assert_near(gap->entries[0].mean[4],
                (value_until(c, 299) + value_until(c, 309)) / 2 + 3 * BRIDGE_PER_SERIES, 1e-6);
    assert_near(band_width(&gap->entries[0], 4), BAND * sqrt(2.5), 1e-3);

    query.from = -4;
    query.to = LENGTH;
    query.offset = 1;
    g_autoptr(Forecast) ends = forecast_from(trained.version, snapshot, &query);
    assert_true(ends->more);
    assert_string_equal(ends->entries[0].item, "b");
    assert_int_equal(ends->entries[0].steps, 5);
    assert_memory_equal(ends->entries[0].times, ((int64_t[]){-4, -3, -2, -1, LENGTH}), 5 * sizeof(int64_t));
    assert_near(band_width(&ends->entries[0], 0), 2 * BAND, 1e-3);

    query.from = -1000000000000;
    assert_fails(try_forecast(trained.version, snapshot, &query, &error), ERROR_UNPROCESSABLE,
                 "at most 10000");
    g_autoptr(Version) plain = train_on("'kind': 'seasonal_naive', 'horizon': 5", snapshot);
    assert_fails(try_forecast(plain, snapshot, &query, &error), ERROR_UNPROCESSABLE,
                 "seasonal_naive cannot impute");
}

static void test_imputed_values_are_bounded_and_may_fall_back(void **state G_GNUC_UNUSED)
{
    g_autoptr(Snapshot) snapshot = make_walks(LENGTH, false);
    g_auto(Trained) trained = train_against("", false, snapshot, NULL);
    add_series(snapshot, "low", "y", 0, 1, (double[]){0.1, 0.2, NAN, 0.1}, 4);
    add_series(snapshot, "new", "y", 0, 3, (double[]){7, 8}, 2);
    ForecastQuery query = usual_query();
    query.imputes = true;
    query.from = TIME_EARLIEST;
    query.to = TIME_LATEST;
    query.samples = 10;
    g_autoptr(Forecast) filled = forecast_from(trained.version, snapshot, &query);
    assert_int_equal(filled->count, 3);
    assert_near(quantile_at(&filled->entries[1], 0, 0), 0, 0);
    assert_string_equal(filled->entries[2].fallback, "seasonal_naive");
    assert_near(quantile_at(&filled->entries[2], 1, 0), 7, 1);
}

static void test_irregular_places_are_times(void **state G_GNUC_UNUSED)
{
    g_autoptr(Snapshot) snapshot = make_walks(3000, true);
    g_auto(Trained) trained = train_against("", true, snapshot, NULL);
    const Series *a = &snapshot->series[0];
    int64_t last = a->times[a->count - 1];
    ForecastQuery query = usual_query();
    query.history = 4;
    g_autoptr(Forecast) usual = forecast_from(trained.version, snapshot, &query);
    int64_t step = usual->entries[0].times[0] - last;
    assert_string_equal(usual->frequency, "irregular");
    assert_between(step, 3, 5);
    assert_near(band_width(&usual->entries[0], 3), BAND * sqrt(4.0 * (double)step), 1e-3);
    assert_memory_equal(usual->entries[0].history_times, a->times + a->count - 4, 4 * sizeof(int64_t));

    query = usual_query();
    query.has_as_of = true;
    query.as_of = 1000;
    query.at = (int64_t[]){1001, 1011};
    query.at_count = 2;
    g_autoptr(Forecast) earlier = forecast_from(trained.version, snapshot, &query);
    assert_near(earlier->entries[0].mean[1], value_until(a, 1000) + 3 * BRIDGE_PER_SERIES, 1e-6);

    query = usual_query();
    query.imputes = true;
    assert_fails(try_forecast(trained.version, snapshot, &query, &error), ERROR_UNPROCESSABLE, "with at=");
    query.at = (int64_t[]){a->times[0] - 9, a->times[50]};
    query.at_count = 2;
    g_autoptr(Forecast) before = forecast_from(trained.version, snapshot, &query);
    assert_int_equal(before->entries[0].steps, 1);
    assert_near(band_width(&before->entries[0], 0), 3 * BAND, 1e-3);
}

/* Bands at the points' own times hold what they claim, as this kind's would not at any other times. */
static void test_irregular_points_are_scored_at_their_times(void **state G_GNUC_UNUSED)
{
    g_autoptr(Snapshot) old = make_walks(2000, true), snapshot = make_walks(3000, true);
    g_auto(Trained) active = train_against("", true, old, NULL);
    g_auto(Trained) same = train_against("", true, snapshot, active.version);
    g_auto(Trained) biased = train_against(", 'seed': 10", true, snapshot, active.version);
    assert_contains(same.reason, "not clearly worse");
    assert_false(biased.promote);
    json_auto_t *report = version_report(same.version);
    assert_near(score_of(report, "coverage"), 0.8, 0.06);

    g_autoptr(Spec) spec = bridge_spec("", true);
    json_auto_t *trial = NULL;
    assert_succeeds(trial = train_trial(spec, snapshot, 12, &(Work){0}, &error));
    assert_near(score_of(trial, "coverage"), 0.8, 0.15);
}

static void test_times_off_the_grid_are_refused(void **state G_GNUC_UNUSED)
{
    g_autoptr(Snapshot) snapshot = snapshot_new((Timeline){0});
    add_series(snapshot, "", "y", 0, G_TIME_SPAN_HOUR, (double[]){1, 3, 2, 4, 3, 5, 4, 6}, 8);
    g_autoptr(Version) version = train_on("'kind': 'seasonal_naive', 'horizon': 2", snapshot);
    ForecastQuery query = usual_query();
    query.at = (int64_t[]){8 * G_TIME_SPAN_HOUR + G_TIME_SPAN_MINUTE};
    query.at_count = 1;
    assert_fails(try_forecast(version, snapshot, &query, &error), ERROR_UNPROCESSABLE,
                 "where that step is 1970-01-01T08:00:00Z");
    g_auto(Trained) trained = train_against("", false, snapshot, NULL);
    query.imputes = true;
    query.at = (int64_t[]){3 * G_TIME_SPAN_HOUR + G_TIME_SPAN_MINUTE};
    assert_fails(try_forecast(trained.version, snapshot, &query, &error), ERROR_UNPROCESSABLE,
                 "where that step is 1970-01-01T03:00:00Z");
}

static void test_a_kind_that_reads_all_series_gets_whole_indices(void **state G_GNUC_UNUSED)
{
    enum { SERIES = 300, INDICES = 3, COUNT = SERIES * INDICES };
    const ModelKind kind = {.uses = USES_ALL_SERIES, .predict = count_company};
    Origin origins[COUNT] = {0};
    double mean[COUNT];
    for (size_t o = 0; o < COUNT; o++)
        origins[o].index = (int64_t)(o % INDICES);
    assert_succeeds(
        model_predict(&(Fitted){&kind, NULL}, NULL, origins, COUNT, NULL, (Points){1, mean, NULL}, &error));
    for (size_t o = 0; o < COUNT; o++)
        assert_near(mean[o], 1000 * (double)origins[o].index + SERIES, 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_backtests_ask_once_for_each_index),
        cmocka_unit_test(test_each_series_continues_from_its_own_end),
        cmocka_unit_test(test_totals_come_from_the_kinds_draws),
        cmocka_unit_test(test_known_covariates_are_read_ahead),
        cmocka_unit_test(test_gaps_and_both_ends_are_imputed),
        cmocka_unit_test(test_imputed_values_are_bounded_and_may_fall_back),
        cmocka_unit_test(test_irregular_places_are_times),
        cmocka_unit_test(test_irregular_points_are_scored_at_their_times),
        cmocka_unit_test(test_times_off_the_grid_are_refused),
        cmocka_unit_test(test_a_kind_that_reads_all_series_gets_whole_indices),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
