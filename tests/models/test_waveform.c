/* The kind waveform, from a snapshot to its forecasts and their explanation. */
#include "core/compose/auto/candidates.h"
#include "core/compose/version/parts.h"
#include "core/models/waveform/parts.h"
#include "core/models/waveform/synthesis.h"
#include "core/models/waveform/waveform.h"
#include "core/tensor/gemm.h"
#include "tests/support/made_up.h"

#define SMALL "'layers': 1, 'channels': 4, 'skip_channels': 8, 'head_channels': 8, 'context': 8"

static const Waveform *model_of(const Version *version)
{
    return version->main.model.state;
}

/* Items with a season of 12 around 100, 200 and so on. */
static Snapshot *make_waves(size_t items, size_t length)
{
    Random random = {1};
    Snapshot *snapshot = snapshot_new(COUNTS_STEPS);
    for (size_t i = 0; i < items; i++) {
        g_autofree char *item = g_strdup_printf("i%04zu", i);
        g_autofree double *y = make_wave(&random, length, 100 * (double)(i + 1), 12, 20, 1);
        add_series(snapshot, item, "y", 0, 1, y, length);
    }
    return snapshot;
}

static void assert_follows_wave(const ForecastEntry *entry, double level, double tolerance)
{
    assert_null(entry->fallback);
    for (size_t step = 0; step < entry->steps; step++)
        assert_near(entry->mean[step], level + 20 * sin(2 * M_PI * (double)entry->times[step] / 12),
                    tolerance);
}

enum { DELAY = 11, LINKED_LENGTH = 1500, LINKED_FITTED = 1300, LINKED_HORIZON = 8 };

/* The item c repeats a, upside down and in other units. The items b and d stand apart. */
static Snapshot *make_linked(size_t length)
{
    Random random = {2};
    double values[4][LINKED_LENGTH];
    for (size_t t = 0; t < LINKED_LENGTH; t++) {
        for (size_t s = 0; s < 4; s++)
            values[s][t] = (t ? 0.8 * values[s][t - 1] : 0) + random_normal(&random);
        values[2][t] = 500 - (t >= DELAY ? 10 * values[0][t - DELAY] : 0) + random_normal(&random);
    }
    Snapshot *snapshot = snapshot_new(COUNTS_STEPS);
    const char *items[] = {"a", "b", "c", "d"};
    for (size_t s = 0; s < 4; s++)
        add_series(snapshot, items[s], "y", 0, 1, values[s], length);
    return snapshot;
}

static Version *train_linked(const char *graph)
{
    g_autoptr(Snapshot) snapshot = make_linked(LINKED_FITTED);
    g_autofree char *keys =
        g_strdup_printf("'kind': 'waveform', 'horizon': %d, 'lookback': 32, 'params': {'graph': '%s', "
                        "'steps': 250, 'batch': 16, 'learning_rate': 0.005, " SMALL "}",
                        LINKED_HORIZON, graph);
    return train_on(keys, snapshot);
}

/* On steps that training never saw, asking for the follower alone. */
static double follower_error(const Version *version)
{
    g_autoptr(Snapshot) snapshot = make_linked(LINKED_LENGTH);
    ForecastQuery query = usual_query();
    query.items = (const char *[]){"c", NULL};
    query.has_as_of = true;
    double squares = 0, count = 0;
    for (query.as_of = LINKED_FITTED; query.as_of + LINKED_HORIZON < LINKED_LENGTH; query.as_of += 5) {
        g_autoptr(Forecast) forecast = forecast_from(version, snapshot, &query);
        for (size_t step = 0; step < LINKED_HORIZON; step++, count++)
            squares +=
                pow(forecast->entries[0].mean[step] - snapshot->series[2].values[query.as_of + 1 + step], 2);
    }
    return squares / count;
}

static void test_the_graph_recovers_a_delayed_link_and_lowers_the_error(void **state)
{
    (void)state;
    g_autoptr(Version) linked = train_linked("seeded"), apart = train_linked("none");
    g_autoptr(GArray) links = g_array_new(false, false, sizeof(Link));
    json_auto_t *whole = json_pack("{ss}", "summary", "");
    Explanation explanation = {.whole = whole, .links = links};
    assert_succeeds(waveform_kind.explain(model_of(linked), &explanation, &error));
    assert_int_equal(links->len, 1);
    assert_int_equal(g_array_index(links, Link, 0).from, 0);
    assert_int_equal(g_array_index(links, Link, 0).to, 2);
    assert_between(follower_error(linked) / follower_error(apart), 0, 0.3);
}

static void test_the_released_network_has_the_published_size(void **state)
{
    (void)state;
    g_autoptr(Snapshot) snapshot = make_waves(2, 150);
    g_autoptr(Version) version =
        train_on("'kind': 'waveform', 'horizon': 96, 'refit': false, 'validation': 4, "
                 "'params': {'released': true, 'steps': 1, 'batch': 4}",
                 snapshot);
    json_auto_t *report = json_loads(version->report, 0, NULL);
    assert_int_equal(json_integer_value(json_object_get(report, "parameters")), 812912 + 17168 * 2);
    assert_int_equal(model_lookback(&version->main.model), 96);
}

static void test_any_lengths_suit_any_wavelet(void **state)
{
    (void)state;
    static const struct {
        size_t items, length, lookback, horizon, levels;
        const char *wavelet;
    } rows[] = {{1, 300, 1, 1, 3, "haar"},
                {2, 300, 25, 13, 3, "haar"},
                {2, 300, 7, 29, 2, "db4"},
                {3, 300, 24, 12, 0, "haar"},
                {1, 1800, 48, 720, 7, "db6"}};
    for (size_t r = 0; r < G_N_ELEMENTS(rows); r++) {
        g_autoptr(Snapshot) snapshot = make_waves(rows[r].items, rows[r].length);
        g_autofree char *keys =
            g_strdup_printf("'kind': 'waveform', 'lookback': %zu, 'horizon': %zu, 'budget_seconds': 1, "
                            "'params': {'levels': %zu, 'wavelet': '%s', 'steps': 10, 'batch': 4, " SMALL "}",
                            rows[r].lookback, rows[r].horizon, rows[r].levels, rows[r].wavelet);
        g_autoptr(Version) version = train_on(keys, snapshot);
        ForecastQuery query = usual_query();
        g_autoptr(Forecast) forecast = forecast_from(version, snapshot, &query);
        assert_int_equal(forecast->entries[0].steps, rows[r].horizon);
        assert_follows_wave(forecast->entries, 100, 4);
    }
}

static void test_late_ended_and_new_series_are_forecast(void **state)
{
    (void)state;
    Random random = {3};
    g_autoptr(Snapshot) snapshot = make_waves(2, 480);
    g_autofree double *y = make_wave(&random, 480, 300, 12, 20, 1);
    add_series(snapshot, "j_ended", "y", 0, 1, y, 200);
    add_series(snapshot, "k_late", "y", 360, 1, y + 360, 120);
    add_series(snapshot, "l_trailing", "y", 0, 1, y, 475);
    g_autoptr(Version) version =
        train_on("'kind': 'waveform', 'horizon': 12, 'budget_seconds': 1, 'params': {'steps': 20, " SMALL "}",
                 snapshot);
    add_series(snapshot, "m_new", "y", 420, 1, y + 420, 60);
    ForecastQuery query = usual_query();
    g_autoptr(Forecast) all = forecast_from(version, snapshot, &query);
    assert_int_equal(all->count, 6);
    for (size_t e = 2; e < all->count; e++) {
        assert_follows_wave(&all->entries[e], 300, 4);
        query.items = (const char *[]){all->entries[e].item, NULL};
        g_autoptr(Forecast) one = forecast_from(version, snapshot, &query);
        assert_memory_equal(one->entries[0].mean, all->entries[e].mean, 12 * sizeof(double));
    }
}

/* Forecasts one item from no more than the items that it is said to read, and counts those. */
static size_t check_as_among_all(const Version *version, const Snapshot *snapshot, const Forecast *all,
                                 size_t series)
{
    ForecastQuery query = usual_query();
    query.items = (const char *[]){snapshot->series[series].item, NULL};
    g_autofree const char **items = forecast_items_read(version, &query);
    Snapshot read = *snapshot;
    while (!g_strv_contains(items, read.series->item))
        read.series++;
    read.series_count = g_strv_length((char **)items);
    g_autoptr(Forecast) alone = forecast_from(version, &read, &query);
    /* OpenBLAS may round a row by its place in the matrix. */
    double tolerance = gemm_best_kernels() == GEMM_BLAS ? 1e-3 : 0;
    for (size_t k = 0; k < alone->entries[0].steps * query.level_count; k++)
        assert_near(alone->entries[0].quantiles[k], all->entries[series].quantiles[k], tolerance);
    return read.series_count;
}

static void test_many_series_are_cut_into_cohorts(void **state)
{
    (void)state;
    g_autoptr(Snapshot) snapshot = make_waves(COHORT_MOST_SERIES + 1, 72);
    g_autoptr(Version) version = train_on(
        "'kind': 'waveform', 'horizon': 3, 'lookback': 12, 'budget_seconds': 1, 'params': {'steps': 1, " SMALL
        "}",
        snapshot);
    assert_int_equal(model_of(version)->cohort_count, 2);
    g_autoptr(Forecast) forecast = forecast_all(version, snapshot);
    assert_int_equal(forecast->count, COHORT_MOST_SERIES + 1);
    for (size_t e = 0; e < forecast->count; e++)
        assert_follows_wave(&forecast->entries[e], 100 * (double)(e + 1), 5);
    for (size_t s = 0; s < snapshot->series_count; s += 100)
        check_as_among_all(version, snapshot, forecast, s);
}

/* Of 40 items, every fourth from the eighth on follows the one that is 8 before it. */
static Snapshot *make_chains(void)
{
    enum { ITEMS = 40, LENGTH = 400 };
    Random random = {5};
    Snapshot *snapshot = snapshot_new(COUNTS_STEPS);
    for (size_t i = 0; i < ITEMS; i++) {
        g_autofree char *item = g_strdup_printf("i%02zu", i);
        g_autofree double *y = make_wave(&random, LENGTH, 0, 12, (double)(i % 3), 1);
        for (size_t t = 3; i >= 8 && i % 4 == 0 && t < LENGTH; t++)
            y[t] += snapshot->series[i - 8].values[t - 3];
        add_series(snapshot, item, "y", 0, 1, y, LENGTH);
    }
    return snapshot;
}

static void test_an_item_reads_only_what_is_linked_to_it(void **state)
{
    (void)state;
    static const struct {
        const char *params;
        size_t fewest, read_for_16; /* items read */
    } rows[] = {{"'graph': 'seeded'", 1, 33},
                {"'graph': 'none', 'context': 0", 1, 1},
                {"'graph': 'embedded', " SMALL, 40, 40},
                {"'graph': 'none', 'released': true, " SMALL, 40, 40}};
    g_autoptr(Snapshot) snapshot = make_chains();
    for (size_t r = 0; r < G_N_ELEMENTS(rows); r++) {
        g_autofree char *keys = g_strdup_printf(
            "'kind': 'waveform', 'horizon': 5, 'lookback': 48, 'validation': 10, 'refit': false, "
            "'params': {'steps': 10, 'batch': 4, 'learning_rate': 0.05, %s}",
            rows[r].params);
        g_autoptr(Version) version = train_on(keys, snapshot);
        g_autoptr(Forecast) all = forecast_all(version, snapshot);
        size_t fewest = SIZE_MAX;
        for (size_t s = 0; s < snapshot->series_count; s++) {
            size_t read = check_as_among_all(version, snapshot, all, s);
            fewest = MIN(fewest, read);
        }
        assert_int_equal(fewest, rows[r].fewest);
        assert_int_equal(check_as_among_all(version, snapshot, all, 16), rows[r].read_for_16);
    }
}

static void test_cycles_ignore_trends_error_codes_and_noise(void **state)
{
    (void)state;
    enum { LENGTH = 2400, FIRST = -1200 };
    Random random = {4};
    g_autofree double *wave = make_wave(&random, LENGTH, 0, 12, 1, 0.1),
                      *noise = make_wave(&random, LENGTH, 0, 12, 0, 1);
    for (size_t t = 0; t < LENGTH; t++)
        wave[t] = t >= 100 && t < 105 ? -40 : wave[t] + 0.001 * (double)t;
    Cycles cycles = {{12}, 1, .series = 2};
    assert_succeeds(cycles_allocate(&cycles, &error));
    float course[2][24];
    for (size_t s = 0; s < 2; s++) {
        Track track = {.first = FIRST, .length = LENGTH, .values = s ? noise : wave, .scale = 1};
        assert_succeeds(cycles_measure(&cycles, s, &track, FIRST + LENGTH, &error));
        cycles_read(&cycles, s, -7, 24, course[s]);
    }
    for (size_t k = 0; k < 24; k++) {
        assert_near(course[0][k], sin(2 * M_PI * ((double)k - 7) / 12), 0.03);
        assert_near(course[1][k], 0, 0.08);
    }
    cycles_clear(&cycles);
}

static Tensor *synthesis_loss(Tape *tape, const Wavelet *wavelet)
{
    Tensor *bands[WAVE_MOST_BANDS];
    for (size_t band = 0; band <= wavelet->levels; band++)
        bands[band] = tape_parameter(tape, band);
    Tensor *rows = op_synthesise(tape, wavelet, bands), *ones = tape_input(tape, rows->shape);
    for (size_t i = 0; !tape_is_measuring(tape) && i < shape_size(ones->shape); i++)
        ones->value[i] = 1;
    return op_squared_error(tape, rows, ones, ones);
}

static void test_synthesis_has_the_gradient_of_finite_differences(void **state)
{
    (void)state;
    Wavelet wavelet = wavelet_plan(2, 2, 11);
    Weights weights = {0};
    for (size_t band = 0; band <= wavelet.levels; band++)
        weights_add(&weights, (Parameter){.shape = {2, 2, wavelet.sizes[band]}, .spread = 1});
    assert_succeeds(weights_draw(&weights, 1, &error));
    g_auto(Tape) tape;
    tape_init(&tape, &weights);
    tape_start_learning(&tape, NULL, NULL, (Random){0});
    synthesis_loss(&tape, &wavelet);
    assert_succeeds(tape_reserve(&tape, &error));
    g_autofree float *gradients = g_new0(float, weights.size);
    tape_start_learning(&tape, weights.block.data, gradients, (Random){0});
    tape_backward(&tape, synthesis_loss(&tape, &wavelet));
    for (size_t i = 0; i < weights.size; i++) {
        double losses[2];
        for (size_t side = 0; side < 2; side++) {
            weights.block.data[i] += side ? -1 : 0.5F;
            tape_start(&tape, weights.block.data);
            losses[side] = synthesis_loss(&tape, &wavelet)->value[0];
        }
        weights.block.data[i] += 0.5F;
        assert_near(gradients[i], losses[0] - losses[1], 1e-5);
    }
    weights_clear(&weights);
}

static bool auto_tries(size_t series, size_t length, size_t horizon, double seconds)
{
    FitShape shape = {
        series, 1, 1, .series = series, .steps = series * length, .horizon = horizon, .seconds = seconds};
    Candidate candidates[MOST_CANDIDATES];
    size_t count = candidates_list(&shape, candidates);
    for (size_t c = 0; c < count; c++)
        if (candidates[c].kind == &waveform_kind)
            return !candidates[c].skipped;
    return false;
}

static void test_auto_tries_it_only_where_it_suits(void **state)
{
    (void)state;
    assert_true(auto_tries(20, 10000, 96, 210));
    assert_false(auto_tries(1, 10000, 96, 210));
    assert_false(auto_tries(2000, 10000, 96, 210));
    assert_false(auto_tries(20, 900, 48, 210));
    assert_false(auto_tries(20, 10000, 7, 210));
    assert_false(auto_tries(20, 10000, 96, 4));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_the_graph_recovers_a_delayed_link_and_lowers_the_error),
        cmocka_unit_test(test_the_released_network_has_the_published_size),
        cmocka_unit_test(test_any_lengths_suit_any_wavelet),
        cmocka_unit_test(test_late_ended_and_new_series_are_forecast),
        cmocka_unit_test(test_many_series_are_cut_into_cohorts),
        cmocka_unit_test(test_an_item_reads_only_what_is_linked_to_it),
        cmocka_unit_test(test_cycles_ignore_trends_error_codes_and_noise),
        cmocka_unit_test(test_synthesis_has_the_gradient_of_finite_differences),
        cmocka_unit_test(test_auto_tries_it_only_where_it_suits),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
