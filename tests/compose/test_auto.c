#include "core/compose/auto/candidates.h"
#include "core/compose/kinds.h"
#include "tests/support/made_up.h"

#define QUICK "'budget_seconds': 0.2, "

static Forecast *forecast_values(const char *keys, const double *values, size_t count)
{
    g_autoptr(Snapshot) snapshot = snapshot_new((Timeline){0});
    add_series(snapshot, "", "y", 0, G_TIME_SPAN_DAY, values, count);
    g_autoptr(Version) version = train_on(keys, snapshot);
    return forecast_all(version, snapshot);
}

static const Candidate *find_candidate(const Candidate *candidates, size_t count, const char *kind)
{
    for (size_t c = 0; c < count; c++)
        if (candidates[c].kind == kind_find(kind))
            return &candidates[c];
    fail_msg("%s is no candidate", kind);
    return candidates;
}

static void test_every_kind_is_a_candidate_and_those_tried_fit_the_budget(void **state)
{
    (void)state;
    double params[MODEL_MAX_PARAMS];
    FitShape shape = {.items = 10000,
                      .channels = 1,
                      .targets = 1,
                      .series = 10000,
                      .steps = 10000000,
                      .seasons = {7},
                      .season_count = 1,
                      .horizon = 28,
                      .params = params_unset(params)};
    size_t tried_before = 0;
    for (int power = 0; power < 5; power++) {
        shape.seconds = 0.3 * pow(10, power);
        Candidate candidates[MOST_CANDIDATES];
        size_t count = candidates_list(&shape, candidates), tried = 0;
        assert_int_equal(count, model_kind_count - 2); /* all but auto itself and tactis */
        double seconds = 0;
        for (size_t c = 0; c < count; c++) {
            tried += !candidates[c].skipped;
            seconds += candidates[c].cost.seconds;
        }
        assert_between(seconds, 0, 1.05 * shape.seconds);
        assert_in_range(tried, MAX(tried_before, 1), count);
        assert_contains(find_candidate(candidates, count, "air")->skipped, "documents");
        assert_contains(find_candidate(candidates, count, "intermittent")->skipped, "zero");
        tried_before = tried;
    }
    assert_int_equal(tried_before,
                     model_kind_count - 7); /* nor air, intermittent, profile, waveform or seq2seq */
}

static bool tries_a_network(size_t items, size_t fields, size_t length, size_t horizon)
{
    double params[MODEL_MAX_PARAMS];
    FitShape shape = {.items = items,
                      .channels = fields,
                      .targets = fields,
                      .series = items * fields,
                      .steps = items * fields * length,
                      .horizon = horizon,
                      .seconds = 200,
                      .params = params_unset(params)};
    Candidate candidates[MOST_CANDIDATES];
    return !find_candidate(candidates, candidates_list(&shape, candidates), "tsmixer")->skipped;
}

static void test_a_network_needs_enough_whole_windows(void **state)
{
    (void)state;
    assert_false(tries_a_network(12, 40, 50, 30));
    assert_true(tries_a_network(12, 40, 50, 6));
    assert_false(tries_a_network(10, 1, 672, 192));
    assert_true(tries_a_network(10, 1, 672, 24));
}

static void test_the_report_accounts_for_each_candidate(void **state)
{
    (void)state;
    Random random = {41};
    g_autofree double *values = make_wave(&random, 400, 50, 7, 10, 1);
    g_autoptr(Snapshot) snapshot = snapshot_new(COUNTS_STEPS);
    add_series(snapshot, "", "y", 0, 1, values, 400);
    g_autoptr(Version) version = train_on("'horizon': 7", snapshot);
    json_auto_t *report = version_report(version);
    json_t *entry;
    size_t index;
    double total = 0, best = INFINITY;
    json_array_foreach (json_object_get(report, "candidates"), index, entry) {
        if (json_object_get(entry, "skipped"))
            continue;
        assert_non_null(json_object_get(entry, "seconds"));
        total += json_number_value(json_object_get(entry, "weight"));
        best = fmin(best, json_number_value(json_object_get(entry, "mase")));
    }
    assert_near(total, 1, 1e-3);
    assert_between(json_number_value(json_object_get(json_object_get(report, "model"), "mase")), 0.5,
                   1.03 * best);
}

static void test_the_forecast_follows_a_shift_in_level(void **state)
{
    (void)state;
    Random random = {42};
    g_autofree double *values = make_wave(&random, 300, 200, 1, 0, 3);
    for (size_t t = 292; t < 300; t++)
        values[t] -= 150;
    g_autoptr(Forecast) forecast = forecast_values(QUICK "'horizon': 14", values, 300);
    assert_near(quantile_at(forecast->entries, 1, 13), 50, 12);
    assert_near(forecast->entries->mean[13], 50, 20);
}

static void test_a_past_spike_is_ignored_and_a_fresh_one_widens_the_band(void **state)
{
    (void)state;
    Random random = {43};
    g_autofree double *values = make_wave(&random, 300, 100, 1, 0, 5);
    values[280] = 5000;
    g_autoptr(Forecast) past = forecast_values(QUICK "'horizon': 7", values, 300);
    assert_near(past->entries->mean[0], 100, 8);
    assert_between(band_width(past->entries, 0), 8, 40);
    values[280] = 100;
    values[299] = 5000;
    g_autoptr(Forecast) fresh = forecast_values(QUICK "'horizon': 7", values, 300);
    assert_between(100, quantile_at(fresh->entries, 0, 6), quantile_at(fresh->entries, 2, 6));
}

static void test_a_season_of_minutes_is_followed(void **state)
{
    (void)state;
    Random random = {44};
    size_t count = 1440 * 8;
    g_autofree double *values = make_wave(&random, count, 100, 1440, 30, 2);
    g_autoptr(Snapshot) snapshot = snapshot_new((Timeline){0});
    add_series(snapshot, "", "y", 0, G_TIME_SPAN_MINUTE, values, count);
    g_autoptr(Version) version = train_on("'budget_seconds': 1, 'horizon': 720", snapshot);
    g_autoptr(Forecast) forecast = forecast_all(version, snapshot);
    assert_near(forecast->entries->mean[360], 130, 3);
}

/* Each day moves every series alike, by a fifth of what each moves by itself. That is a correlation of only
 * 0.04, and yet makes the total's band three times as wide as independent paths would. */
static void test_a_total_over_many_series_keeps_their_shared_shocks(void **state)
{
    (void)state;
    enum { SERIES = 200, LENGTH = 400 };
    Random random = {45};
    g_autofree double *shocks = make_wave(&random, LENGTH, 0, 1, 0, 0.2);
    g_autoptr(Snapshot) snapshot = snapshot_new(COUNTS_STEPS);
    for (size_t s = 0; s < SERIES; s++) {
        g_autofree double *values = make_wave(&random, LENGTH, 50, 1, 0, 1);
        for (size_t t = 0; t < LENGTH; t++)
            values[t] += shocks[t];
        g_autofree char *item = g_strdup_printf("%zu", s);
        add_series(snapshot, item, "y", 0, 1, values, LENGTH);
    }
    g_autoptr(Version) version = train_on("'kind': 'ets', 'horizon': 2", snapshot);
    ForecastQuery query = usual_query();
    query.sum = SUM_ITEMS;
    g_autoptr(Forecast) forecast = forecast_from(version, snapshot, &query);
    double deviation = sqrt(SERIES + pow(0.2 * SERIES, 2));
    assert_near(band_width(forecast->entries, 0) / deviation, 2.563, 0.6);
}

static void test_one_series_spike_leaves_the_others_means_alone(void **state)
{
    (void)state;
    Random random = {46};
    g_autoptr(Snapshot) snapshot = snapshot_new(COUNTS_STEPS);
    for (size_t s = 0; s < 8; s++) {
        g_autofree double *values = make_wave(&random, 200, 100, 7, 20, 3);
        values[190] = s == 7 ? 1e6 : values[190];
        g_autofree char *item = g_strdup_printf("%zu", s);
        add_series(snapshot, item, "y", 0, 1, values, 200);
    }
    g_autoptr(Version) version = train_on(QUICK "'horizon': 14", snapshot);
    g_autoptr(Forecast) forecast = forecast_all(version, snapshot);
    assert_near(forecast->entries->mean[3], 100, 4);
    assert_between(band_width(forecast->entries, 3), 5, 16);
}

static void test_a_series_that_leaves_its_range_is_fitted_anew(void **state)
{
    (void)state;
    Random random = {47};
    g_autofree double *values = make_wave(&random, 420, 100, 1, 0, 3);
    for (size_t t = 400; t < 420; t++)
        values[t] += 200;
    g_autoptr(Snapshot) snapshot = snapshot_new(COUNTS_STEPS);
    Series *series = add_series(snapshot, "", "y", 0, 1, values, 420);
    series->count = 400;
    g_autoptr(Version) version = train_on("'kind': 'ets', 'horizon': 3", snapshot);
    series->count = 420;
    g_autoptr(Forecast) forecast = forecast_all(version, snapshot);
    assert_near(forecast->entries->mean[2], 300, 12);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_every_kind_is_a_candidate_and_those_tried_fit_the_budget),
        cmocka_unit_test(test_a_network_needs_enough_whole_windows),
        cmocka_unit_test(test_the_report_accounts_for_each_candidate),
        cmocka_unit_test(test_the_forecast_follows_a_shift_in_level),
        cmocka_unit_test(test_a_past_spike_is_ignored_and_a_fresh_one_widens_the_band),
        cmocka_unit_test(test_a_season_of_minutes_is_followed),
        cmocka_unit_test(test_a_total_over_many_series_keeps_their_shared_shocks),
        cmocka_unit_test(test_one_series_spike_leaves_the_others_means_alone),
        cmocka_unit_test(test_a_series_that_leaves_its_range_is_fitted_anew),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
