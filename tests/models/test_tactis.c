/* The kind `tactis` on data whose true distribution is known. */
#include "core/compose/in_memory.h"
#include "tests/support/made_up.h"

#define LENGTH 1500
#define SMALL "'context': 8, 'heads': 1, 'head_width': 8, 'mlp_width': 16"
#define GAP_FROM 1400
#define GAP_STEPS 7

/* Walks a and b have unit steps that correlate at 0.8. The independent c has a gap. */
static Snapshot *make_walks(int64_t start)
{
    Random random = {21};
    g_autofree double *a = make_walk(&random, LENGTH), *b = make_walk(&random, LENGTH),
                      *c = make_walk(&random, LENGTH);
    for (size_t t = 0; t < LENGTH; t++) {
        b[t] = 0.8 * a[t] + 0.6 * b[t];
        c[t] = t >= GAP_FROM && t < GAP_FROM + GAP_STEPS ? NAN : c[t];
    }
    Snapshot *snapshot = snapshot_new(COUNTS_STEPS);
    add_series(snapshot, "", "a", start, 1, a, LENGTH);
    add_series(snapshot, "", "b", start, 1, b, LENGTH);
    add_series(snapshot, "", "c", start, 1, c, LENGTH);
    return snapshot;
}

static int train_on_walks(void **state)
{
    g_autoptr(Snapshot) snapshot = make_walks(0);
    *state = train_on("'kind': 'tactis', 'horizon': 8, 'min': null, 'params': {" SMALL ", 'steps': 120}",
                      snapshot);
    return 0;
}

static int free_version(void **state)
{
    version_unref(*state);
    return 0;
}

static double covariance(const ForecastEntry *a, size_t i, const ForecastEntry *b, size_t j, size_t paths)
{
    double sum_a = 0, sum_b = 0, products = 0, count = (double)paths;
    for (size_t k = 0; k < paths; k++) {
        double x = a->samples[k * a->steps + i], y = b->samples[k * b->steps + j];
        sum_a += x;
        sum_b += y;
        products += x * y;
    }
    return products / count - sum_a * sum_b / (count * count);
}

static double correlation(const ForecastEntry *a, size_t i, const ForecastEntry *b, size_t j, size_t paths)
{
    return covariance(a, i, b, j, paths) /
           sqrt(covariance(a, i, a, i, paths) * covariance(b, j, b, j, paths));
}

static void test_paths_of_walks_have_the_true_spread_and_correlations(void **state)
{
    g_autoptr(Snapshot) snapshot = make_walks(0);
    ForecastQuery query = usual_query();
    size_t paths = query.samples = 2000;
    g_autoptr(Forecast) forecast = forecast_from(*state, snapshot, &query);
    const ForecastEntry *a = forecast->entries, *b = a + 1, *c = a + 2;
    assert_int_equal(forecast->sample_groups, 1);
    assert_near(band_width(c, 0), 2.563, 0.9);
    assert_near(band_width(c, 7) / band_width(c, 1), 2, 0.4);
    assert_near(correlation(a, 7, b, 7, paths), 0.8, 0.17);
    assert_near(correlation(a, 7, c, 7, paths), 0, 0.2);
    assert_near(correlation(c, 3, c, 7, paths), sqrt(0.5), 0.15);
    size_t inside = 0;
    for (size_t k = 0; k < paths; k++)
        inside += fabs(c->samples[k * 8 + 7] - (quantile_at(c, 0, 7) + quantile_at(c, 2, 7)) / 2) <
                  band_width(c, 7) / 2;
    assert_near((double)inside / (double)paths, 0.8, 0.001);
}

static ForecastQuery impute_query(int64_t from, int64_t to)
{
    static const char *const fields[] = {"c", NULL};
    ForecastQuery query = usual_query();
    query.fields = fields;
    query.imputes = true;
    query.from = from;
    query.to = to;
    return query;
}

static void test_a_gap_is_a_brownian_bridge(void **state)
{
    g_autoptr(Snapshot) snapshot = make_walks(0);
    ForecastQuery query = impute_query(GAP_FROM - 5, GAP_FROM + 20);
    g_autoptr(Forecast) forecast = forecast_from(*state, snapshot, &query);
    const ForecastEntry *gap = forecast->entries;
    const double *edges = snapshot_find(snapshot, "", "c")->values + GAP_FROM - 1;
    assert_int_equal(gap->steps, GAP_STEPS);
    for (size_t step = 0; step < GAP_STEPS; step++) {
        double along = (double)(step + 1) / (GAP_STEPS + 1),
               deviation = sqrt((GAP_STEPS + 1) * along * (1 - along));
        assert_near(gap->mean[step], edges[0] + along * (edges[1] - edges[0]), 0.45);
        assert_near(band_width(gap, step) / (2.563 * deviation), 1, 0.35);
    }
}

static void test_a_backcast_spreads_away_from_the_first_point(void **state)
{
    g_autoptr(Snapshot) snapshot = make_walks(0);
    ForecastQuery query = impute_query(-8, 3);
    g_autoptr(Forecast) forecast = forecast_from(*state, snapshot, &query);
    const ForecastEntry *before = forecast->entries;
    assert_int_equal(before->steps, 8);
    assert_near(before->mean[7], snapshot_find(snapshot, "", "c")->values[0], 0.5);
    assert_near(band_width(before, 0) / band_width(before, 6), 2, 0.5);
}

static void test_a_shift_in_time_changes_nothing(void **state)
{
    g_autoptr(Snapshot) here = make_walks(0), there = make_walks(1000000007);
    ForecastQuery query = usual_query();
    query.samples = 3;
    g_autoptr(Forecast) a = forecast_from(*state, here, &query), b = forecast_from(*state, there, &query);
    assert_memory_equal(a->entries->quantiles, b->entries->quantiles, sizeof(double[3][8]));
    assert_memory_equal(a->entries->samples, b->entries->samples, sizeof(double[3][8]));
}

static void test_a_series_quantiles_do_not_depend_on_what_else_is_asked(void **state)
{
    g_autoptr(Snapshot) snapshot = make_walks(0);
    ForecastQuery query = usual_query();
    g_autoptr(Forecast) all = forecast_from(*state, snapshot, &query);
    query.fields = (const char *[]){"b", NULL};
    query.horizon = (Period){PERIOD_STEPS, 3};
    g_autoptr(Forecast) one = forecast_from(*state, snapshot, &query);
    for (size_t step = 0; step < 3; step++)
        assert_near(quantile_at(one->entries, 2, step), quantile_at(&all->entries[1], 2, step), 1e-4);
}

static void cut_out(Snapshot *snapshot, const char *field, int64_t from, int64_t to)
{
    Series *series = (Series *)snapshot_find(snapshot, "", field);
    size_t kept = 0;
    for (size_t k = 0; k < series->count; k++) {
        series->times[kept] = series->times[k];
        series->values[kept] = series->values[k];
        kept += series->times[k] < from || series->times[k] > to;
    }
    series->count = kept;
}

static void test_a_long_gap_is_one_bridge_whatever_part_is_asked(void **state)
{
    g_autoptr(Snapshot) snapshot = make_walks(0);
    cut_out(snapshot, "c", 600, 899);
    ForecastQuery query = impute_query(600, 602);
    g_autoptr(Forecast) start = forecast_from(*state, snapshot, &query);
    query = impute_query(897, 899);
    g_autoptr(Forecast) end = forecast_from(*state, snapshot, &query);
    query = impute_query(600, 899);
    size_t paths = query.samples = 100;
    g_autoptr(Forecast) whole = forecast_from(*state, snapshot, &query);
    assert_near(start->entries->mean[2], whole->entries->mean[2], 0.02);
    assert_near(end->entries->mean[0], whole->entries->mean[297], 0.02);
    assert_near(band_width(start->entries, 2), band_width(whole->entries, 2), 0.05);
    assert_near(band_width(whole->entries, 0), 2.563, 1.3);
    assert_int_equal(whole->sample_groups, 1);
    assert_between(correlation(whole->entries, 127, whole->entries, 128, paths), 0.8, 1);
}

static void test_no_series_path_is_cut_where_ends_are_ragged(void **state)
{
    enum { SERIES = 24, PATHS = 200 };
    Random random = {24};
    g_autoptr(Snapshot) snapshot = snapshot_new(COUNTS_STEPS);
    for (size_t s = 0; s < SERIES; s++) {
        g_autofree double *walk = make_walk(&random, 400);
        add_series(snapshot, (char[]){(char)('a' + s), 0}, "c", 0, 1, walk, 400 - 7 * s);
    }
    ForecastQuery query = usual_query();
    query.samples = PATHS;
    g_autoptr(Forecast) forecast = forecast_from(*state, snapshot, &query);
    for (const ForecastEntry *entry = forecast->entries; entry < forecast->entries + SERIES; entry++)
        for (size_t step = 1; step < 8; step++)
            assert_between(correlation(entry, step - 1, entry, step, PATHS), 0.4, 1);
}

static void test_history_does_not_change_an_ended_series(void **state)
{
    g_autoptr(Snapshot) snapshot = make_walks(0);
    cut_out(snapshot, "c", 1000, LENGTH);
    ForecastQuery query = usual_query();
    g_autoptr(Forecast) plain = forecast_from(*state, snapshot, &query);
    query.history = LENGTH;
    g_autoptr(Forecast) full = forecast_from(*state, snapshot, &query);
    assert_memory_equal(plain->entries[2].quantiles, full->entries[2].quantiles, sizeof(double[3][8]));
}

static void test_a_slope_is_not_trusted_far_beyond_the_data(void **state)
{
    g_autoptr(Snapshot) snapshot = make_walks(0);
    const Series *c = snapshot_find(snapshot, "", "c");
    ForecastQuery query = impute_query(10000000, 10000000);
    g_autoptr(Forecast) far = forecast_from(*state, snapshot, &query);
    assert_between(c->values[c->count - 1], quantile_at(far->entries, 0, 0), quantile_at(far->entries, 2, 0));
    assert_near(far->entries->mean[0], c->values[c->count - 1], band_width(far->entries, 0) / 10);
}

/* A history with no deviation would put the values after it at 1e8 scales, and ties would let the density
 * grow without bound. Both show in the held-out loss. */
static void test_flat_stretches_and_ties_keep_the_loss_in_bounds(void **state)
{
    (void)state;
    Random random = {22};
    double values[600];
    for (size_t t = 0; t < G_N_ELEMENTS(values); t++)
        values[t] = t % 50 < 35 ? 0 : (double)random_below(&random, 4);
    g_autoptr(Snapshot) snapshot = snapshot_new(COUNTS_STEPS);
    add_series(snapshot, "", "y", 0, 1, values, G_N_ELEMENTS(values));
    for (size_t anchored = 0; anchored < 2; anchored++) {
        g_autofree char *keys =
            g_strdup_printf("'kind': 'tactis', 'horizon': 4, 'lookback': 8, 'params': {" SMALL
                            ", 'steps': 40, 'anchored': %s}",
                            anchored ? "true" : "false");
        g_autoptr(Version) version = train_on(keys, snapshot);
        json_t *report = version_report(version),
               *stage = json_array_get(json_object_get(report, "stages"), 0);
        assert_true(json_is_real(json_object_get(stage, "loss")));
        assert_between(json_real_value(json_object_get(stage, "loss")), -4, 10);
        json_decref(report);
    }
}

static void test_a_known_covariate_moves_the_forecast(void **state)
{
    (void)state;
    Random random = {23};
    double promotion[406], sales[400];
    for (size_t t = 0; t < G_N_ELEMENTS(promotion); t++)
        promotion[t] = t < 400 ? random_uniform(&random) < 0.2 : t == 402;
    for (size_t t = 0; t < G_N_ELEMENTS(sales); t++)
        sales[t] = 50 + 20 * promotion[t] + random_normal(&random);
    g_autoptr(Snapshot) snapshot = snapshot_new(COUNTS_STEPS);
    add_series(snapshot, "", "promotion", 0, 1, promotion, G_N_ELEMENTS(promotion));
    add_series(snapshot, "", "sales", 0, 1, sales, G_N_ELEMENTS(sales));
    g_autoptr(Version) version = train_on(
        "'kind': 'tactis', 'horizon': 6, 'known': 'promotion', 'params': {" SMALL ", 'steps': 30}", snapshot);
    g_autoptr(Forecast) forecast = forecast_all(version, snapshot);
    for (size_t step = 0; step < 6; step++)
        assert_near(forecast->entries->mean[step], step == 2 ? 70 : 50, 2);
}

static void test_the_papers_forms_train_and_sample(void **state)
{
    (void)state;
    static const char *const forms[] = {
        "'training': 'joint', 'anchored': false",
        "'guided': false, 'encoder': 'full', 'copula_layers': 2, 'dropout': 0.1",
        "'training': 'joint', 'guided': true"};
    g_autoptr(Snapshot) snapshot = make_walks(0);
    for (size_t f = 0; f < G_N_ELEMENTS(forms); f++) {
        g_autofree char *keys =
            g_strdup_printf("'kind': 'tactis', 'horizon': 4, 'min': null, 'validation': 60, 'params': {" SMALL
                            ", 'steps': 10, %s}",
                            forms[f]);
        g_autoptr(Version) version = train_on(keys, snapshot);
        ForecastQuery query = usual_query();
        query.samples = 200;
        g_autoptr(Forecast) forecast = forecast_from(version, snapshot, &query);
        assert_near(forecast->entries->mean[0], snapshot->series->values[LENGTH - 1], 4);
        assert_between(covariance(forecast->entries, 3, forecast->entries, 3, 200), 1.5, 20);
    }
}

static size_t series_read(const Version *version, const Snapshot *snapshot, const ForecastQuery *query)
{
    g_autoptr(Catalog) catalog = in_memory_catalog(snapshot, NULL);
    int64_t newest = catalog_newest(catalog, forecast_targets(version));
    g_autoptr(ForecastRequest) request = forecast_select(version, catalog, newest, query, NULL);
    return forecast_selection(request)->count;
}

/* Cohorts of 128 cut through items of three fields, and the first cohort trails the others. */
static void test_an_item_reads_its_cohorts_and_is_forecast_as_among_all(void **state)
{
    Random random = {5};
    g_autoptr(Snapshot) snapshot = snapshot_new(COUNTS_STEPS);
    for (size_t s = 0; s < 300; s++) {
        g_autofree char *item = g_strdup_printf("i%02zu", s / 3);
        g_autofree double *walk = make_walk(&random, 80);
        size_t length = s == 0 ? 60 : s < 128 ? 70 : 80;
        add_series(snapshot, item, (char[]){(char)('a' + s % 3), 0}, 0, 1, walk, length);
    }
    g_autoptr(Forecast) all = forecast_all(*state, snapshot);
    static const size_t items[] = {0, 42, 50, 85, 99}, reads[] = {256, 256, 128, 172, 44};
    ForecastQuery query = usual_query();
    for (size_t k = 0; k < G_N_ELEMENTS(items); k++) {
        const ForecastEntry *among = all->entries + 3 * items[k];
        query.items = (const char *[]){among->item, NULL};
        assert_int_equal(series_read(*state, snapshot, &query), reads[k]);
        g_autoptr(Forecast) alone = forecast_from(*state, snapshot, &query);
        for (size_t field = 0; field < 3; field++) {
            assert_null(among[field].fallback);
            for (size_t step = 0; step < 8; step++)
                assert_near(quantile_at(&alone->entries[field], 2, step), quantile_at(&among[field], 2, step),
                            1e-4);
        }
    }
    query.items = (const char *[]){"i99", NULL};
    query.samples = 1;
    assert_int_equal(series_read(*state, snapshot, &query), 300);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_paths_of_walks_have_the_true_spread_and_correlations),
        cmocka_unit_test(test_a_gap_is_a_brownian_bridge),
        cmocka_unit_test(test_a_backcast_spreads_away_from_the_first_point),
        cmocka_unit_test(test_a_shift_in_time_changes_nothing),
        cmocka_unit_test(test_a_series_quantiles_do_not_depend_on_what_else_is_asked),
        cmocka_unit_test(test_an_item_reads_its_cohorts_and_is_forecast_as_among_all),
        cmocka_unit_test(test_a_long_gap_is_one_bridge_whatever_part_is_asked),
        cmocka_unit_test(test_no_series_path_is_cut_where_ends_are_ragged),
        cmocka_unit_test(test_history_does_not_change_an_ended_series),
        cmocka_unit_test(test_a_slope_is_not_trusted_far_beyond_the_data),
        cmocka_unit_test(test_flat_stretches_and_ties_keep_the_loss_in_bounds),
        cmocka_unit_test(test_a_known_covariate_moves_the_forecast),
        cmocka_unit_test(test_the_papers_forms_train_and_sample),
    };
    return cmocka_run_group_tests(tests, train_on_walks, free_version);
}
