/* Against sums by hand, and against the distributions that made the data. */
#include "core/compose/version/parts.h"
#include "core/models/intermittent/demand.h"
#include "core/models/intermittent/intermittent.h"
#include "core/series/holdout.h"
#include "tests/support/made_up.h"

#define HORIZON 12
#define DECILES 9
#define MOST_COUNTS 400

/* The positions of the choices of `method`. */
typedef enum { HURDLE, CROSTON, TSB } Method;

static const double deciles[DECILES] = {0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9};

static Forecast *forecast_with(const char *params, const Snapshot *snapshot)
{
    g_autofree char *keys =
        g_strdup_printf("'kind': 'intermittent', 'horizon': %d, 'params': {%s}", HORIZON, params);
    g_autoptr(Version) version = train_on(keys, snapshot);
    ForecastQuery query = usual_query();
    query.levels = deciles;
    query.level_count = DECILES;
    return forecast_from(version, snapshot, &query);
}

static Snapshot *one_series(const double *values, size_t count)
{
    Snapshot *snapshot = snapshot_new(COUNTS_STEPS);
    add_series(snapshot, "a", "y", 0, 1, values, count);
    return snapshot;
}

/* The kind's own mean at the last step of the horizon, before any calibration. */
static double mean_of_series(Method method, const Snapshot *snapshot, size_t series)
{
    g_autoptr(Version) version = train_on("'kind': 'seasonal_naive', 'horizon': 1, 'frequency': 1", snapshot);
    g_autoptr(Panel) panel = panel_new(snapshot, &version->layout, NULL);
    double params[MODEL_MAX_PARAMS] = {method, 0.5, 0.2}, mean[HORIZON];
    g_autofree int64_t *splits = g_new(int64_t, panel->track_count);
    holdout_split(panel, 0, 1, splits);
    FitTask task = {
        {.series = panel->track_count, .horizon = HORIZON, .params = params}, panel, splits, .seed = 1};
    g_auto(Fitted) model = {0};
    Origin origin = origin_at(panel, &panel->tracks[series], splits[series] - 1);
    assert_succeeds(model_fit(&model, &intermittent_kind, &task, &error));
    assert_succeeds(model_predict(&model, panel, &origin, 1, NULL, (Points){HORIZON, mean, NULL}, &error));
    return mean[HORIZON - 1];
}

static double own_mean(Method method, const double *values, size_t count)
{
    g_autoptr(Snapshot) snapshot = one_series(values, count);
    return mean_of_series(method, snapshot, 0);
}

static void test_croston_and_tsb_by_hand(void **state)
{
    (void)state;
    const double plain[] = {0, 4, 0, 0, 2, 6, 0, 0}, gapped[] = {0, 4, NAN, 0, 0, 2, NAN, 6, 0, 0};
    /* Sizes go 4, 3, 4.5, and intervals 2, 2.2, 1.96. */
    double croston = 0.9 * 4.5 / 1.96;
    /* The chance starts at 3/8, and the sales are 6, 3 and 2 steps old. */
    double tsb = 4.5 * (0.375 * pow(0.8, 8) + 0.2 * (pow(0.8, 6) + pow(0.8, 3) + pow(0.8, 2)));
    assert_near(own_mean(CROSTON, plain, G_N_ELEMENTS(plain)), croston, 1e-12);
    assert_near(own_mean(CROSTON, gapped, G_N_ELEMENTS(gapped)), croston, 1e-12);
    assert_near(own_mean(TSB, plain, G_N_ELEMENTS(plain)), tsb, 1e-12);
    assert_near(own_mean(TSB, gapped, G_N_ELEMENTS(gapped)), tsb, 1e-12);
}

static void test_little_data(void **state)
{
    (void)state;
    for (Method method = HURDLE; method <= TSB; method++) {
        for (size_t sale = 0; sale < 7; sale++) {
            double values[7] = {0};
            values[sale] = 5;
            assert_between(own_mean(method, values, 7), 0.1, method == CROSTON ? 5 : 2);
        }
        assert_near(own_mean(method, (double[]){0, 0, 0, 0, 0}, 5), 0, 0);
        assert_near(own_mean(method, (double[]){42, 42, 42, 42}, 4), 42, 1e-9);
        assert_true(isnan(own_mean(method, (double[]){0, 3, -1, 0, 2}, 5)));
    }
}

static void test_a_lone_series_through_a_training(void **state)
{
    (void)state;
    g_autoptr(Snapshot) once = one_series((double[]){0, 0, 5, 0, 0, 0, 0}, 7),
                        never = one_series((double[20]){0}, 20);
    g_autoptr(Forecast) some = forecast_with("", once), none = forecast_with("", never);
    for (size_t step = 0; step < HORIZON; step++) {
        assert_between(some->entries->mean[step], 0.05, 2);
        assert_near(none->entries->mean[step], 0, 0);
        assert_near(quantile_at(none->entries, DECILES - 1, step), 0, 0);
    }
}

static void test_a_spike_is_no_sale_to_expect(void **state)
{
    (void)state;
    double values[60] = {0};
    for (size_t t = 0; t < G_N_ELEMENTS(values); t += 2)
        values[t] = t == 50 ? 1e9 : 4;
    assert_near(own_mean(HURDLE, values, G_N_ELEMENTS(values)), 2, 0.3);
}

/* Series s waits s steps, then sells 3 at every other one. */
static void test_a_newcomer_is_expected_to_sell_as_others_did(void **state)
{
    (void)state;
    g_autoptr(Snapshot) snapshot = snapshot_new(COUNTS_STEPS);
    for (size_t s = 0; s < 16; s++) {
        double values[60] = {0};
        for (size_t t = s; t < G_N_ELEMENTS(values); t += 2)
            values[t] = 3;
        g_autofree char *item = g_strdup_printf("%02zu", s);
        add_series(snapshot, item, "y", 0, 1, values, G_N_ELEMENTS(values));
    }
    add_series(snapshot, "new", "y", 56, 1, (double[4]){0}, 4);
    add_series(snapshot, "unsold", "y", 0, 1, (double[60]){0}, 60);
    /* After four zeros, 13 series sold 42 times in 12 steps. */
    assert_near(mean_of_series(HURDLE, snapshot, 16), 3 * 42.0 / (13 * 12), 1e-12);
    assert_near(mean_of_series(HURDLE, snapshot, 17), 0, 0);
}

/* Few knots describe the sizes of rare sales. */
static void test_quantiles_keep_the_mean(void **state)
{
    (void)state;
    const double chances[] = {0.03, 0.08, 0.25, 0.55, 0.93, 1}, sizes[] = {1, 1.3, 3, 12, 40, 5000};
    for (size_t c = 0; c < G_N_ELEMENTS(chances); c++) {
        for (size_t n = 0; n < 4 * G_N_ELEMENTS(sizes); n++) {
            double size = sizes[n / 4];
            Demand demand = {chances[c], size, size * (n & 1 ? 0.9 : 0.4), n & 2};
            Marginal marginal = demand_marginal(demand);
            marginal_bound(&marginal, (Bounds){0, INFINITY});
            assert_near(marginal_mean(&marginal) / demand_mean(demand), 1, chances[c] < 0.05 ? 0.12 : 0.06);
        }
    }
}

static void test_quantiles_of_exponential_sizes(void **state)
{
    (void)state;
    Marginal marginal = demand_marginal((Demand){0.45, 3, 3, false});
    for (size_t k = 0; k < MARGINAL_KNOTS; k++) {
        double expected = fmax(3 * log(0.45 / (1 - marginal_levels[k])), 0);
        assert_near(marginal_at(&marginal, k), expected, expected > 0 ? 0.04 + 0.02 * expected : 0);
    }
}

/* Negative binomial demand, times `unit`. */
typedef struct {
    size_t series, length;
    double dispersion; /* variance over mean; 1 is Poisson */
    double swing;      /* of the log of the mean, over a season of 12 */
    double decay;      /* of the mean, at each step */
    double unit;
    double most_regret, most_bias;
} World;

static double true_mean(const World *world, size_t series, size_t t)
{
    double level = 0.2 * pow(15, ((double)series + 0.5) / (double)world->series);
    return level * exp(world->swing * sin(2 * M_PI * (double)t / 12) - world->decay * (double)t);
}

static void true_masses(const World *world, double mean, double masses[MOST_COUNTS])
{
    double extra = world->dispersion - 1;
    masses[0] = exp(-mean * (extra > 0 ? log1p(extra) / extra : 1));
    for (size_t k = 1; k < MOST_COUNTS; k++)
        masses[k] = masses[k - 1] > 1e-30
                        ? masses[k - 1] * (mean + extra * (double)(k - 1)) / (world->dispersion * (double)k)
                        : 0;
}

static double true_quantile(const double masses[MOST_COUNTS], double level)
{
    size_t count = 0;
    for (; count + 1 < MOST_COUNTS && level > masses[count]; count++)
        level -= masses[count];
    return (double)count;
}

static double expected_pinball(const double masses[MOST_COUNTS], double quantile, double level)
{
    double loss = 0;
    for (size_t k = 0; k < MOST_COUNTS; k++)
        loss += masses[k] * ((double)k - quantile) * (level - ((double)k < quantile));
    return loss;
}

static Snapshot *simulate(const World *world)
{
    Random random = {5};
    Snapshot *snapshot = snapshot_new(COUNTS_STEPS);
    g_autofree double *values = g_new(double, world->length);
    for (size_t s = 0; s < world->series; s++) {
        for (size_t t = 0; t < world->length; t++) {
            double masses[MOST_COUNTS];
            true_masses(world, true_mean(world, s, t), masses);
            values[t] = world->unit * true_quantile(masses, random_uniform(&random));
        }
        g_autofree char *item = g_strdup_printf("%04zu", s);
        add_series(snapshot, item, "y", 0, 1, values, world->length);
    }
    return snapshot;
}

/* The regret is how much more loss the forecast's deciles can expect than the true ones. */
static void test_world(void **state)
{
    const World *world = *state;
    g_autoptr(Snapshot) snapshot = simulate(world);
    g_autoptr(Forecast) forecast = forecast_with("", snapshot);
    assert_int_equal(forecast->count, world->series);
    double loss = 0, least_loss = 0, total = 0, true_total = 0;
    for (size_t n = 0; n < world->series * HORIZON; n++) {
        size_t series = n / HORIZON, step = n % HORIZON;
        const ForecastEntry *entry = &forecast->entries[series];
        double masses[MOST_COUNTS], mean = true_mean(world, series, world->length + step);
        true_masses(world, mean, masses);
        total += entry->mean[step] / world->unit;
        true_total += mean;
        for (size_t d = 0; d < DECILES; d++) {
            loss += expected_pinball(masses, quantile_at(entry, d, step) / world->unit, deciles[d]);
            least_loss += expected_pinball(masses, true_quantile(masses, deciles[d]), deciles[d]);
        }
    }
    assert_between(loss / least_loss - 1, 0, world->most_regret);
    assert_near(total / true_total, 1, world->most_bias);
}

#define WORLD(name, ...) \
    { \
        name, test_world, .initial_state = &(World) \
        { \
            __VA_ARGS__ \
        } \
    }

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_croston_and_tsb_by_hand),
        cmocka_unit_test(test_little_data),
        cmocka_unit_test(test_a_lone_series_through_a_training),
        cmocka_unit_test(test_a_spike_is_no_sale_to_expect),
        cmocka_unit_test(test_a_newcomer_is_expected_to_sell_as_others_did),
        cmocka_unit_test(test_quantiles_keep_the_mean),
        cmocka_unit_test(test_quantiles_of_exponential_sizes),
        WORLD("poisson", 200, 80, 1, 0, 0, 1, 0.025, 0.04),
        WORLD("negative binomial", 200, 80, 4, 0, 0, 1, 0.025, 0.05),
        WORLD("seasonal", 200, 80, 2, 1, 0, 1, 0.04, 0.05),
        WORLD("dying", 200, 80, 2, 0, 0.03, 1, 0.04, 0.3),
        WORLD("not whole", 200, 80, 4, 0, 0, 0.37, 0.04, 0.05),
        WORLD("lone", 1, 300, 2, 0, 0, 1, 0.04, 0.25),
        WORLD("lone and seasonal", 1, 600, 2, 1, 0, 1, 0.06, 0.25),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
