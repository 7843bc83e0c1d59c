/* Bands, paths, totals and probabilities against the closed forms of random walks. */
#include "core/base/statistics.h"
#include "tests/support/made_up.h"

#define WIDTH_PER_DEVIATION 2.5631
#define LENGTH 20000
#define PATHS 3000
#define KEYS "'kind': 'seasonal_naive', 'horizon': 10, 'min': null"

/* Walks a and b have steps that correlate at 0.8; c is on its own. */
static Snapshot *make_walks(void)
{
    Random random = {7};
    g_autofree double *a = make_walk(&random, LENGTH), *b = make_walk(&random, LENGTH),
                      *c = make_walk(&random, LENGTH);
    for (size_t t = 0; t < LENGTH; t++)
        b[t] = 0.8 * a[t] + 0.6 * b[t];
    Snapshot *snapshot = snapshot_new(COUNTS_STEPS);
    add_series(snapshot, "", "a", 0, 1, a, LENGTH);
    add_series(snapshot, "", "b", 0, 1, b, LENGTH);
    add_series(snapshot, "", "c", 0, 1, c, LENGTH);
    return snapshot;
}

static double correlation(const ForecastEntry *x, size_t x_step, const ForecastEntry *y, size_t y_step)
{
    double xy = 0, xx = 0, yy = 0;
    for (size_t k = 0; k < PATHS; k++) {
        double a = x->samples[k * x->steps + x_step] - x->mean[x_step];
        double b = y->samples[k * y->steps + y_step] - y->mean[y_step];
        xy += a * b;
        xx += a * a;
        yy += b * b;
    }
    return xy / sqrt(xx * yy);
}

static void test_a_walks_paths_have_its_spread_and_correlations(void **state)
{
    (void)state;
    g_autoptr(Snapshot) snapshot = make_walks();
    g_autoptr(Version) version = train_on(KEYS, snapshot);
    ForecastQuery query = usual_query();
    query.samples = PATHS;
    g_autoptr(Forecast) forecast = forecast_from(version, snapshot, &query);
    const ForecastEntry *a = forecast->entries, *b = a + 1, *c = a + 2;
    for (size_t step = 0; step < 10; step++)
        assert_near(band_width(c, step) / sqrt(step + 1), WIDTH_PER_DEVIATION, 0.3);
    assert_near(correlation(a, 9, b, 9), 0.8, 0.07);
    assert_near(correlation(a, 9, c, 9), 0, 0.12);
    assert_near(correlation(c, 4, c, 9), sqrt(0.5), 0.07);
    size_t inside = 0;
    for (size_t k = 0; k < PATHS; k++)
        inside +=
            c->samples[k * 10 + 3] >= quantile_at(c, 0, 3) && c->samples[k * 10 + 3] <= quantile_at(c, 2, 3);
    assert_near((double)inside / PATHS, 0.8, 0.03);
}

static void test_totals_have_the_variance_of_the_sum(void **state)
{
    (void)state;
    g_autoptr(Snapshot) snapshot = make_walks();
    g_autoptr(Version) version = train_on(KEYS, snapshot);
    ForecastQuery query = usual_query();
    query.sum = SUM_FIELDS;
    g_autoptr(Forecast) across = forecast_from(version, snapshot, &query);
    assert_int_equal(across->count, 1);
    assert_near(band_width(across->entries, 8) / sqrt(9 * (3 + 2 * 0.8)), WIDTH_PER_DEVIATION, 0.3);

    query.sum = SUM_TIME;
    g_autoptr(Forecast) along = forecast_from(version, snapshot, &query);
    assert_int_equal(along->entries->times[0], LENGTH + 9);
    assert_near(band_width(&along->entries[2], 0) / sqrt(10 * 11 * 21 / 6.0), WIDTH_PER_DEVIATION, 0.3);
}

static void test_a_path_is_the_same_draw_whatever_else_is_asked(void **state)
{
    (void)state;
    g_autoptr(Snapshot) snapshot = make_walks();
    g_autoptr(Version) version = train_on(KEYS, snapshot);
    ForecastQuery query = usual_query();
    query.samples = 5;
    g_autoptr(Forecast) all = forecast_from(version, snapshot, &query);
    query.sum = SUM_FIELDS;
    g_autoptr(Forecast) total = forecast_from(version, snapshot, &query);
    query = usual_query();
    query.samples = 9;
    query.fields = (const char *[]){"b", NULL};
    g_autoptr(Forecast) one = forecast_from(version, snapshot, &query);
    for (size_t k = 0; k < 50; k++) {
        assert_near(one->entries->samples[k], all->entries[1].samples[k], 1e-4);
        double sum = all->entries[0].samples[k] + all->entries[1].samples[k] + all->entries[2].samples[k];
        assert_near(total->entries->samples[k], sum, 1e-4);
    }
}

static void test_probabilities_of_crossing_follow_the_walk(void **state)
{
    (void)state;
    g_autoptr(Snapshot) snapshot = make_walks();
    g_autoptr(Version) version = train_on(KEYS, snapshot);
    double last = snapshot->series[2].values[LENGTH - 1];
    ForecastQuery query = usual_query();
    query.fields = (const char *[]){"c", NULL};
    query.above = last + 3;
    g_autoptr(Forecast) above = forecast_from(version, snapshot, &query);
    assert_near(above->entries->probability[8], normal_cdf(-1), 0.035);
    /* The reflection principle, with Siegmund's correction for whole steps. */
    assert_near(above->entries->probability_by[8], 2 * normal_cdf(-(3 + 0.583) / 3), 0.045);
    assert_int_equal(above->entries->first_crossing, 10);

    query.below = last - 3;
    g_autoptr(Forecast) outside = forecast_from(version, snapshot, &query);
    query.above = last - 3;
    query.below = last + 3;
    g_autoptr(Forecast) between = forecast_from(version, snapshot, &query);
    assert_near(outside->entries->probability[8] + between->entries->probability[8], 1, 1e-3);
    assert_int_equal(between->entries->first_crossing, 0);
}

/* Short series of very different sizes: only pooled errors can tell their bands. */
static void test_bands_cover_what_they_claim_on_many_short_series(void **state)
{
    (void)state;
    enum { SERIES = 400, SEEN = 60, AHEAD = 6 };
    Random random = {8};
    g_autoptr(Snapshot) snapshot = snapshot_new(COUNTS_STEPS);
    g_autofree double *futures = g_new(double, (SERIES * AHEAD));
    for (size_t s = 0; s < SERIES; s++) {
        g_autofree double *values =
            s % 2 ? make_walk(&random, SEEN + AHEAD) : make_wave(&random, SEEN + AHEAD, 0, 1, 0, 1);
        for (size_t t = 0; t < SEEN + AHEAD; t++)
            values[t] *= pow(10, s % 7);
        g_autofree char *item = g_strdup_printf("%03zu", s);
        add_series(snapshot, item, "y", 0, 1, values, SEEN);
        memcpy(futures + s * AHEAD, values + SEEN, AHEAD * sizeof *values);
    }
    g_autoptr(Version) version = train_on("'kind': 'linear', 'horizon': 6, 'min': null", snapshot);
    g_autoptr(Forecast) forecast = forecast_all(version, snapshot);
    double covered = 0;
    for (size_t k = 0; k < SERIES * AHEAD; k++) {
        const ForecastEntry *entry = &forecast->entries[k / AHEAD];
        covered +=
            futures[k] >= quantile_at(entry, 0, k % AHEAD) && futures[k] <= quantile_at(entry, 2, k % AHEAD);
    }
    assert_near(covered / (SERIES * AHEAD), 0.8, 0.04);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_a_walks_paths_have_its_spread_and_correlations),
        cmocka_unit_test(test_totals_have_the_variance_of_the_sum),
        cmocka_unit_test(test_a_path_is_the_same_draw_whatever_else_is_asked),
        cmocka_unit_test(test_probabilities_of_crossing_follow_the_walk),
        cmocka_unit_test(test_bands_cover_what_they_claim_on_many_short_series),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
