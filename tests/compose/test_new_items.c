/* Items that have attributes and no points, forecast from the items like them. */
#include "core/compose/version/parts.h"
#include "tests/support/made_up.h"
#include "tests/support/outcomes.h"

#define NAIVE "'kind': 'seasonal_naive', 'horizon': 4"
#define NAMED(...) ((const char *const[]){__VA_ARGS__, NULL})
enum { STEPS = 40, SHOPS = 60 };

static void add_shop(Snapshot *snapshot, const char *name, const char *type, double level, double noise,
                     size_t steps)
{
    g_autofree double *values = make_wave(&(Random){g_str_hash(name)}, steps, level, 1, 0, noise);
    add_series(snapshot, name, "y", 0, 1, values, steps);
    set_attribute(snapshot, name, "type", type, 0);
}

/* Kiosks sell 10, and malls 100 or 200, which no attribute tells apart. A closed mall sold far more. */
static Snapshot *make_chain(double noise)
{
    Snapshot *snapshot = snapshot_new(COUNTS_STEPS);
    Random random = {1};
    for (size_t s = 0; s < SHOPS; s++) {
        g_autofree char *name = g_strdup_printf("s%02zu", s);
        add_shop(snapshot, name, s % 2 ? "mall" : "kiosk",
                 s % 2 == 0   ? 10
                 : s % 4 == 1 ? 100
                              : 200,
                 noise, STEPS);
        set_attribute(snapshot, name, "lottery", NULL, random_normal(&random));
    }
    add_shop(snapshot, "shut", "mall", 5000, noise, STEPS / 2);
    set_attribute(snapshot, "new kiosk", "type", "kiosk", 0);
    set_attribute(snapshot, "new mall", "type", "mall", 0);
    return snapshot;
}

static void test_only_the_attribute_that_tells_the_level_counts(void **state)
{
    (void)state;
    g_autoptr(Snapshot) snapshot = make_chain(1);
    g_autoptr(Version) trained = train_on(NAIVE, snapshot);
    g_autoptr(GBytes) bytes = version_save(trained, NULL);
    g_autoptr(Version) version = version_load(bytes, NULL);
    assert_string_equal(version->likeness.traits.columns[1].name, "type");
    assert_near(version->likeness.weights[0], 0, 0);
    assert_between(version->likeness.weights[1], 4, 64);
}

/* The mixture's distribution function, from the malls' own forecasts, must give its quantiles' levels back.
 */
static void test_the_forecast_is_the_mixture_of_the_living_items_like_it(void **state)
{
    (void)state;
    g_autoptr(Snapshot) snapshot = make_chain(20);
    g_autoptr(Version) version = train_on(NAIVE ", 'where': {'type': 'mall'}", snapshot);
    double levels[FORECAST_MAX_LEVELS];
    for (size_t l = 0; l < FORECAST_MAX_LEVELS; l++)
        levels[l] = (double)(l + 1) / 100;
    ForecastQuery query = usual_query(), fine = usual_query();
    fine.levels = levels;
    fine.level_count = FORECAST_MAX_LEVELS;
    query.items = NAMED("new mall", "new mall");
    g_autoptr(Forecast) malls = forecast_from(version, snapshot, &fine),
                        mixed = forecast_from(version, snapshot, &query);
    const ForecastEntry *entry = mixed->entries;
    assert_true(mixed->count == 1 && entry->times[0] == STEPS && malls->count == SHOPS / 2 + 1);
    assert_string_equal(entry->fallback, "similar_items");
    double mean = 0, reached[3] = {0};
    for (const ForecastEntry *mall = malls->entries; !mall->ended; mall++) {
        mean += mall->mean[3] / (SHOPS / 2.0);
        for (size_t cell = 0; cell < (size_t)3 * FORECAST_MAX_LEVELS; cell++)
            reached[cell % 3] += quantile_at(mall, cell / 3, 3) <= quantile_at(entry, cell % 3, 3);
    }
    assert_near(entry->mean[3], mean, 1e-6);
    for (size_t level = 0; level < 3; level++)
        assert_near(reached[level] / (FORECAST_MAX_LEVELS * SHOPS / 2.0), query.levels[level], 0.01);
    query.items = NAMED("new kiosk");
    assert_fails(try_forecast(version, snapshot, &query, &error), ERROR_NOT_FOUND, "the where of its spec");
}

static void test_a_path_keeps_to_one_level_and_adds_to_totals(void **state)
{
    (void)state;
    g_autoptr(Snapshot) snapshot = make_chain(0);
    g_autoptr(Version) version = train_on(NAIVE, snapshot);
    ForecastQuery query = usual_query();
    query.items = NAMED("s01", "new mall", "new kiosk");
    query.samples = 50;
    query.above = 150;
    g_autoptr(Forecast) each = forecast_from(version, snapshot, &query);
    assert_string_equal(each->entries[1].item, "new mall");
    assert_near(each->entries[0].mean[0], 10, 1e-6);
    assert_near(each->entries[1].probability[0], 0.5, 0.03);
    assert_near(each->entries[1].probability_by[3], each->entries[1].probability[0], 0);
    assert_null(each->entries[2].fallback);

    query.sum = SUM_ITEMS;
    g_autoptr(Forecast) total = forecast_from(version, snapshot, &query);
    for (size_t k = 0; k < 4 * query.samples; k++)
        assert_near(total->entries->samples[k], each->entries[1].samples[k] + 110, 1e-6);
    query.sum = SUM_ITEMS | SUM_TIME;
    g_autoptr(Forecast) grand = forecast_from(version, snapshot, &query);
    assert_near(quantile_at(grand->entries, 0, 0), 4 * 210, 1e-6);
    assert_near(quantile_at(grand->entries, 2, 0), 4 * 310, 1e-6);
}

static void test_it_is_in_no_total_unless_it_is_named(void **state)
{
    (void)state;
    g_autoptr(Snapshot) snapshot = make_chain(0);
    g_autoptr(Version) version = train_on(NAIVE, snapshot);
    ForecastQuery query = usual_query();
    query.sum = SUM_ITEMS;
    query.where = NAMED("type:kiosk");
    g_autoptr(Forecast) total = forecast_from(version, snapshot, &query);
    assert_near(total->entries->mean[0], 10 * SHOPS / 2.0, 1e-6);
    assert_null(total->entries->fallback);
}

static void test_as_of_sees_the_items_as_they_were(void **state)
{
    (void)state;
    g_autoptr(Snapshot) snapshot = make_chain(0);
    g_autoptr(Version) version = train_on(NAIVE, snapshot);
    ForecastQuery query = usual_query();
    query.items = NAMED("new mall");
    query.has_as_of = true;
    query.as_of = 15;
    g_autoptr(Forecast) forecast = forecast_from(version, snapshot, &query);
    assert_int_equal(forecast->entries->times[0], 16);
    assert_near(forecast->entries->mean[0], (150.0 * 30 + 5000) / 31, 1e-6);
}

/* Levels follow the floor area up to a factor of about 1.2, and the new items' futures are drawn alike. */
static void test_the_band_holds_four_fifths_of_unseen_items(void **state)
{
    (void)state;
    enum { OLD = 250, NEW = 150 };
    g_autoptr(Snapshot) snapshot = snapshot_new(COUNTS_STEPS);
    g_auto(GStrv) names = g_new0(char *, OLD + NEW + 1);
    Random random = {2};
    double actual[OLD + NEW];
    for (size_t s = 0; s < OLD + NEW; s++) {
        double area = 50 + 450 * random_uniform(&random), level = area * exp(0.2 * random_normal(&random));
        names[s] = g_strdup_printf("s%03zu", s);
        actual[s] = level + 5 * random_normal(&random);
        if (s < OLD)
            add_shop(snapshot, names[s], "shop", level, 5, STEPS);
        set_attribute(snapshot, names[s], "area", NULL, area);
    }
    g_autoptr(Version) version = train_on("'kind': 'seasonal_naive', 'horizon': 1", snapshot);
    ForecastQuery query = usual_query();
    query.items = (const char *const *)names + OLD;
    g_autoptr(Forecast) forecast = forecast_from(version, snapshot, &query);
    double covered = 0, miss = 0;
    for (size_t s = 0; s < NEW; s++) {
        const ForecastEntry *entry = &forecast->entries[s];
        covered += quantile_at(entry, 0, 0) <= actual[OLD + s] && actual[OLD + s] <= quantile_at(entry, 2, 0);
        miss += pow(log(quantile_at(entry, 1, 0) / actual[OLD + s]), 2);
    }
    assert_between(covered / NEW, 0.72, 0.88);
    assert_between(sqrt(miss / NEW), 0.15, 0.26);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_only_the_attribute_that_tells_the_level_counts),
        cmocka_unit_test(test_the_forecast_is_the_mixture_of_the_living_items_like_it),
        cmocka_unit_test(test_a_path_keeps_to_one_level_and_adds_to_totals),
        cmocka_unit_test(test_it_is_in_no_total_unless_it_is_named),
        cmocka_unit_test(test_as_of_sees_the_items_as_they_were),
        cmocka_unit_test(test_the_band_holds_four_fifths_of_unseen_items),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
