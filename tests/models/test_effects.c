/* The regression on covariates, through the kinds that use it. */
#include "core/compose/explanation.h"
#include "core/compose/in_memory.h"
#include "core/series/calendar.h"
#include "tests/support/explanations.h"
#include "tests/support/made_up.h"

enum { STEPS = 400, AHEAD = 14, ALL = STEPS + AHEAD };

static double draw(int64_t *seed)
{
    *seed = *seed * 48271 % 2147483647;
    return (double)*seed / 2147483647 - 0.5;
}

/* Of the first series, at a step. */
static double part_of(const Version *version, const Snapshot *snapshot, const char *name, size_t step)
{
    ForecastQuery query = usual_query();
    g_autoptr(Catalog) catalog = in_memory_catalog(snapshot, NULL);
    const Series *target = snapshot_find(snapshot, "", "y");
    g_autoptr(ForecastRequest) request =
        forecast_select(version, catalog, target->times[target->count - 1], &query, NULL);
    bool more;
    json_auto_t *explanation = explanation_compute(request, snapshot, &more, NULL);
    json_t *entry = nth(explanation, "explanations", 0), *part;
    assert_parts_add_up(entry);
    size_t index;
    json_array_foreach (json_object_get(entry, "parts"), index, part)
        if (strcmp(text_of(part, "name"), name) == 0)
            return number_at(part, "values", step);
    return NAN;
}

static void test_arima_has_the_coefficients_of_statsmodels(void **state)
{
    (void)state;
    /* From tests/oracles/effects.py. */
    static const struct {
        double memory, price, sale;
    } rows[] = {
        {0.7, -1.9917, 2.9727}, /* standard errors [0.047 0.033] */
        {1.0, -1.9999, 2.9744}, /* standard errors [0.042 0.028] */
    };
    for (size_t r = 0; r < G_N_ELEMENTS(rows); r++) {
        double y[STEPS], price[STEPS + 1] = {0}, sale[STEPS + 1] = {0}, error = 0;
        int64_t seed = 7;
        for (size_t t = 0; t < STEPS; t++) {
            price[t] = (t ? 0.5 * price[t - 1] : 0) + draw(&seed);
            sale[t] = draw(&seed) > 0.3;
            error = rows[r].memory * error + draw(&seed);
            y[t] = 50 - 2 * price[t] + 3 * sale[t] + error;
        }
        sale[STEPS] = 1;
        g_autoptr(Snapshot) snapshot = snapshot_new(COUNTS_STEPS);
        add_series(snapshot, "", "sale", 0, 1, sale, STEPS + 1);
        add_series(snapshot, "", "y", 0, 1, y, STEPS);
        double *next_price = add_series(snapshot, "", "price", 0, 1, price, STEPS + 1)->values + STEPS;
        g_autoptr(Version) version =
            train_on("'kind': 'arima', 'horizon': 1, 'known': ['price', 'sale']", snapshot);
        assert_near(part_of(version, snapshot, "sale", 0), rows[r].sale, 0.01);
        double before = part_of(version, snapshot, "price", 0);
        *next_price = 1;
        assert_near(part_of(version, snapshot, "price", 0) - before, rows[r].price, 0.01);
    }
}

static double mean_miss(const ForecastEntry *entry, const double *truth)
{
    double sum = 0;
    for (size_t step = 0; step < entry->steps; step++)
        sum += fabs(quantile_at(entry, 1, step) - truth[step]);
    return sum / (double)entry->steps;
}

static void test_an_effect_may_be_curved(void **state)
{
    (void)state;
    Random random = {1};
    double y[ALL], heat[ALL];
    for (size_t t = 0; t < ALL; t++) {
        heat[t] = 18 + 6 * random_normal(&random);
        y[t] = 100 + 3 * fabs(heat[t] - 18) + random_normal(&random);
    }
    g_autoptr(Snapshot) snapshot = snapshot_new(COUNTS_STEPS);
    add_series(snapshot, "", "y", 0, 1, y, STEPS);
    add_series(snapshot, "", "heat", 0, 1, heat, ALL);
    g_autoptr(Version) version = train_on("'kind': 'theta', 'horizon': 14, 'known': 'heat'", snapshot);
    g_autoptr(Forecast) forecast = forecast_all(version, snapshot);
    assert_between(mean_miss(forecast->entries, y + STEPS), 0, 1.3);
}

static void test_a_holiday_takes_after_sunday_and_the_month_has_a_shape(void **state)
{
    (void)state;
    Random random = {2};
    static const double week[] = {100, 110, 120, 130, 150, 70, 40};
    double y[ALL], holiday[ALL];
    for (int64_t t = 0; t < ALL; t++) {
        holiday[t] = t % 11 == 0 || t == STEPS + 3;
        y[t] = week[holiday[t] > 0 ? 6 : day_to_weekday(t)] + 8 * cos(2 * G_PI * date_of_day(t).day / 31) +
               random_normal(&random);
    }
    g_autoptr(Snapshot) snapshot = snapshot_new((Timeline){0});
    add_series(snapshot, "", "y", 0, DAY, y, STEPS);
    add_series(snapshot, "", "holiday", 0, DAY, holiday, ALL);
    g_autoptr(Version) version = train_on("'kind': 'ets', 'horizon': 14, 'known': 'holiday'", snapshot);
    g_autoptr(Forecast) forecast = forecast_all(version, snapshot);
    assert_between(mean_miss(forecast->entries, y + STEPS), 0, 1.6);
    assert_near(part_of(version, snapshot, "calendar", 0), 8 * cos(2 * G_PI * date_of_day(STEPS).day / 31),
                1);
}

static void test_linear_follows_a_past_covariate_that_leads(void **state)
{
    (void)state;
    Random random = {3};
    double y[ALL], orders[ALL];
    for (size_t t = 0; t < ALL; t++) {
        orders[t] = random_normal(&random);
        y[t] = 50 + (t >= 5 ? 10 * orders[t - 5] : 0) + 0.5 * random_normal(&random);
    }
    g_autoptr(Snapshot) snapshot = snapshot_new(COUNTS_STEPS);
    add_series(snapshot, "", "y", 0, 1, y, STEPS);
    add_series(snapshot, "", "orders", 0, 1, orders, STEPS);
    g_autoptr(Version) version = train_on("'kind': 'linear', 'horizon': 8, 'past': 'orders'", snapshot);
    g_autoptr(Forecast) forecast = forecast_all(version, snapshot);
    for (size_t step = 0; step < 8; step++)
        assert_near(forecast->entries->mean[step], step < 5 ? y[STEPS + step] : 50, step < 5 ? 2 : 6);
}

/* Items answer a sale in their own measure. One that has never had a sale, and a new one, borrow the others'.
 */
static void test_effects_are_own_where_the_data_tells_and_pooled_elsewhere(void **state)
{
    (void)state;
    Random random = {4};
    g_autoptr(Snapshot) snapshot = snapshot_new(COUNTS_STEPS);
    g_autoptr(Version) version = NULL;
    static const double lifts[] = {2, 6, 2, 6, 2, 6, 4, 4};
    for (size_t i = 0; i < G_N_ELEMENTS(lifts); i++) {
        if (i == 7)
            version = train_on("'kind': 'theta', 'horizon': 2, 'known': 'sale'", snapshot);
        double y[ALL], sale[ALL];
        for (size_t t = 0; t < ALL; t++) {
            sale[t] = t == STEPS || (i < 6 && t < STEPS && random_uniform(&random) < 0.05);
            y[t] = 50 + lifts[i] * sale[t] + random_normal(&random);
        }
        char item[] = {(char)('a' + i), 0};
        add_series(snapshot, item, "y", 0, 1, y, STEPS);
        add_series(snapshot, item, "sale", 0, 1, sale, ALL);
    }
    g_autoptr(Forecast) forecast = forecast_all(version, snapshot);
    for (size_t i = 0; i < G_N_ELEMENTS(lifts); i++)
        assert_near(forecast->entries[i].mean[0] - forecast->entries[i].mean[1], lifts[i], i < 6 ? 0.8 : 1.5);
}

static void test_trees_name_what_they_go_by(void **state)
{
    (void)state;
    Random random = {5};
    double y[STEPS], alarm[STEPS];
    for (size_t t = 0; t < STEPS; t++) {
        alarm[t] = t == STEPS - 1 || random_uniform(&random) < 0.3;
        y[t] = 50 + (t ? 10 * alarm[t - 1] : 0) + random_normal(&random);
    }
    g_autoptr(Snapshot) snapshot = snapshot_new(COUNTS_STEPS);
    add_series(snapshot, "", "y", 0, 1, y, STEPS);
    add_series(snapshot, "", "alarm", 0, 1, alarm, STEPS);
    g_autoptr(Version) version =
        train_on("'kind': 'boosted', 'horizon': 1, 'past': 'alarm', 'params': {'rounds': 150}", snapshot);
    assert_near(part_of(version, snapshot, "alarm", 0), 10 * (1 - 0.3), 2);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_arima_has_the_coefficients_of_statsmodels),
        cmocka_unit_test(test_an_effect_may_be_curved),
        cmocka_unit_test(test_a_holiday_takes_after_sunday_and_the_month_has_a_shape),
        cmocka_unit_test(test_linear_follows_a_past_covariate_that_leads),
        cmocka_unit_test(test_effects_are_own_where_the_data_tells_and_pooled_elsewhere),
        cmocka_unit_test(test_trees_name_what_they_go_by),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
