/* What the kinds that read known covariates or attributes promise, checked for each such row of the table. */
#include "core/compose/explanation.h"
#include "core/compose/in_memory.h"
#include "core/compose/kinds.h"
#include "core/models/effects/adjusted.h"
#include "core/series/calendar.h"
#include "tests/support/explanations.h"
#include "tests/support/made_up.h"
#include "tests/support/outcomes.h"

enum { LENGTH = 240, HORIZON = 4, SALE_STEP = 1, LIFT = 30, NOISE = 2, SHOPS = 80, SHOP_LENGTH = 24 };

/* Those that share the regression on covariates are held to more than networks with a moment's training. */
static bool regresses(const ModelKind *kind)
{
    return kind->predict == adjusted_predict;
}

static Version *train_kind(const ModelKind *kind, const char *more, const Snapshot *snapshot)
{
    g_autofree char *keys = g_strdup_printf(
        "'kind': '%s', 'horizon': %d, 'targets': 'y', 'budget_seconds': 1, %s", kind->name, HORIZON, more);
    return train_on(keys, snapshot);
}

typedef struct {
    size_t sale_step;              /* the one step ahead with a sale */
    size_t sale_ahead, moon_ahead; /* how far the covariates reach */
    double moon;                   /* added to that covariate over the horizon */
} Plans;

/* Two items whose own sales lift them, and a shared field that means nothing. */
static Snapshot *make_sales(Plans plans)
{
    Random random = {21};
    Snapshot *snapshot = snapshot_new(COUNTS_STEPS);
    double sale[LENGTH + HORIZON], moon[LENGTH + HORIZON];
    for (size_t t = 0; t < LENGTH + HORIZON; t++)
        moon[t] = random_normal(&random) + (t < LENGTH ? 0 : plans.moon);
    add_series(snapshot, "", "moon", 0, 1, moon, LENGTH + plans.moon_ahead);
    for (const char *const *item = (const char *const[]){"a", "b", NULL}; *item; item++) {
        g_autofree double *y = make_wave(&random, LENGTH, 100, 12, 10, NOISE);
        for (size_t t = 0; t < LENGTH + HORIZON; t++)
            sale[t] = t < LENGTH ? random_uniform(&random) < 0.25 : t == LENGTH + plans.sale_step;
        for (size_t t = 0; t < LENGTH; t++)
            y[t] += LIFT * sale[t];
        add_series(snapshot, *item, "y", 0, 1, y, LENGTH);
        add_series(snapshot, *item, "sale", 0, 1, sale, LENGTH + plans.sale_ahead);
    }
    return snapshot;
}

/* The median of the first item, at a step. */
static double foreseen(const Version *version, Plans plans, size_t step)
{
    g_autoptr(Snapshot) snapshot = make_sales(plans);
    g_autoptr(Forecast) forecast = forecast_all(version, snapshot);
    return quantile_at(forecast->entries, 1, step);
}

static void check_saved_and_explained(const Version *version, const Snapshot *snapshot)
{
    g_autoptr(GBytes) bytes = version_save(version, NULL);
    g_autoptr(Version) loaded = NULL;
    assert_succeeds(loaded = version_load(bytes, &error));
    g_autoptr(Forecast) before = forecast_all(version, snapshot), after = forecast_all(loaded, snapshot);
    assert_memory_equal(before->entries->mean, after->entries->mean, HORIZON * sizeof(double));

    ForecastQuery query = usual_query();
    const Series *newest = &snapshot->series[snapshot->series_count - 1];
    g_autoptr(Catalog) catalog = in_memory_catalog(snapshot, NULL);
    g_autoptr(ForecastRequest) request =
        forecast_select(loaded, catalog, newest->times[newest->count - 1], &query, NULL);
    json_auto_t *explanation = NULL;
    bool more;
    assert_succeeds(explanation = explanation_compute(request, snapshot, &more, &error));
    assert_parts_add_up(nth(explanation, "explanations", 0));
}

static void test_known_covariates(void **state)
{
    const ModelKind *kind = *state;
    Plans plans = {SALE_STEP, HORIZON, HORIZON, 0};
    g_autoptr(Snapshot) snapshot = make_sales(plans);
    g_autoptr(Version) version = train_kind(kind, "'known': ['sale', 'moon']", snapshot);
    double slack = regresses(kind) ? 1.5 * NOISE : LIFT / 2.0, lifted = foreseen(version, plans, SALE_STEP);
    assert_near(lifted, 100 + 10 * sin(2 * G_PI * SALE_STEP / 12) + LIFT, slack);
    assert_near(lifted - foreseen(version, (Plans){SALE_STEP + 2, HORIZON, HORIZON, 0}, SALE_STEP), LIFT,
                slack);
    assert_near(foreseen(version, (Plans){SALE_STEP, HORIZON, HORIZON, 1}, SALE_STEP), lifted, slack / 3);
    check_saved_and_explained(version, snapshot);

    g_autoptr(Snapshot) lacking = make_sales((Plans){SALE_STEP, 2, HORIZON, 0});
    ForecastQuery query = usual_query();
    assert_fails(try_forecast(version, lacking, &query, &error), ERROR_UNPROCESSABLE,
                 "\"sale\" of the item \"a\" lacks values from 242 to 243");
    if (regresses(kind))
        assert_near(foreseen(version, (Plans){SALE_STEP, HORIZON, 0, 0}, SALE_STEP), lifted, 0);
}

/* Bars grow and cafes dwindle, under noise that hides this in the few steps that are read. */
static Snapshot *make_shops(void)
{
    Random random = {22};
    Snapshot *snapshot = snapshot_new(COUNTS_STEPS);
    for (size_t i = 0; i < SHOPS; i++) {
        g_autofree char *item = g_strdup_printf("%02zu", i);
        g_autofree double *y = make_walk(&random, SHOP_LENGTH);
        for (size_t t = 0; t < SHOP_LENGTH; t++)
            y[t] = 200 + 4 * y[t] + (i % 2 ? 1.5 : -1.5) * (double)t;
        add_series(snapshot, item, "y", 0, 1, y, SHOP_LENGTH);
        set_attribute(snapshot, item, "trade", i % 2 ? "bar" : "cafe", 0);
    }
    return snapshot;
}

static void test_attributes(void **state)
{
    const ModelKind *kind = *state;
    g_autoptr(Snapshot) snapshot = make_shops();
    g_autoptr(Version) version = train_kind(kind, "'lookback': 8", snapshot);
    check_saved_and_explained(version, snapshot);
    g_autoptr(Forecast) as_cafes = forecast_all(version, snapshot);
    for (size_t i = 0; i < SHOPS; i += 2)
        set_attribute(snapshot, as_cafes->entries[i].item, "trade", "bar", 0);
    g_autoptr(Forecast) as_bars = forecast_all(version, snapshot);
    double rise = 0;
    for (size_t i = 0; i < SHOPS; i += 2)
        rise +=
            (as_bars->entries[i].mean[HORIZON - 1] - as_cafes->entries[i].mean[HORIZON - 1]) / (SHOPS / 2.0);
    /* A joint kind takes each series' drift from the series itself, so it need only answer to the change. */
    assert_between(kind->infer ? fabs(rise) : rise, kind->infer ? 1e-4 : 0.5, 15);
}

/* Shops whose busy spells come back each year, and one with only two values from long ago. */
static void test_auto_expects_of_an_item_what_the_others_did(void **state)
{
    (void)state;
    enum { WEEKS = 70, YEAR = 52, SPELL = 6 };
    Random random = {23};
    g_autoptr(Snapshot) snapshot = snapshot_new((Timeline){0});
    for (size_t i = 0; i < SHOPS; i++) {
        g_autofree char *item = g_strdup_printf("%02zu", i);
        double y[WEEKS];
        for (size_t t = 0; t < WEEKS; t++)
            y[t] = i > 0   ? 100 + (t % YEAR / SPELL % 2 ? 15 : 0) + 10 * random_normal(&random)
                   : t < 2 ? 40 + 100 * (double)t
                           : NAN;
        add_series(snapshot, item, "y", 0, 7 * DAY, y, WEEKS);
        set_attribute(snapshot, item, "trade", i % 2 ? "bar" : "cafe", 0);
    }
    g_autoptr(Version) version = train_on("'horizon': 4, 'validation': 12, 'budget_seconds': 0.3", snapshot);
    g_autoptr(Forecast) forecast = forecast_all(version, snapshot);
    double mean = 0; /* in the second week of a busy spell, after a quiet one */
    for (size_t i = 1; i < SHOPS; i++)
        mean += forecast->entries[i].mean[1] / (SHOPS - 1);
    assert_between(mean, 108, 118);
    assert_between(forecast->entries[0].mean[0], 85, 120);
    assert_between(band_width(forecast->entries, 0), 10, 150);
    check_saved_and_explained(version, snapshot);

    g_autoptr(Snapshot) opened = snapshot_new((Timeline){0});
    add_series(opened, "new", "y", 7 * DAY * (WEEKS - 1), 7 * DAY, (double[]){20}, 1);
    set_attribute(opened, "new", "trade", "bar", 0);
    g_autoptr(Forecast) of_one_value = forecast_all(version, opened);
    assert_between(of_one_value->entries->mean[0], 60, 120);
    check_saved_and_explained(version, opened);
}

int main(void)
{
    const struct CMUnitTest of_auto[] = {cmocka_unit_test(test_auto_expects_of_an_item_what_the_others_did)};
    int failures = cmocka_run_group_tests(of_auto, NULL, NULL);
    for (size_t k = 0; k < model_kind_count; k++) {
        void *kind = (void *)model_kinds[k];
        const struct CMUnitTest known[] = {cmocka_unit_test_prestate(test_known_covariates, kind)},
                                attributes[] = {cmocka_unit_test_prestate(test_attributes, kind)};
        print_message("kind %s\n", model_kinds[k]->name);
        if (model_kinds[k]->uses & USES_KNOWN_COVARIATES)
            failures += cmocka_run_group_tests(known, NULL, NULL);
        if (model_kinds[k]->uses & USES_ATTRIBUTES)
            failures += cmocka_run_group_tests(attributes, NULL, NULL);
    }
    return failures;
}
