/* STL against statsmodels, and the kind on made-up series. */
#include "core/models/local/jumps.h"
#include "core/models/mstl/loess.h"
#include "core/models/mstl/mstl.h"
#include "core/models/mstl/stl.h"
#include "tests/support/made_up.h"

#define ORACLE_LENGTH 203
#define LENGTH 1000
#define HORIZON 48

/* From tests/oracles/mstl.py. */
static const size_t oracle_steps[] = {0, 1, 5, 57, 100, 198, 201, 202};
static const double short_seasonal[] = {0.888650731,  0.708940149,  0.443034491, -0.146812566,
                                        -1.802545499, -2.115379826, 2.196019249, 1.031658489};
static const double short_trend[] = {23.204799422, 22.824197353, 21.369167900, 27.396213133,
                                     29.093454428, 38.351402835, 38.470804314, 38.549777615};
static const double long_seasonal[] = {2.127149179,  6.065550922,  -2.906037195, 1.637920257,
                                       -5.751430202, -1.584793373, -0.522462894, -4.492270343};
static const double long_trend[] = {19.748391397, 19.854143461, 20.277151719, 25.788686831,
                                    29.987799023, 40.058694737, 40.390606918, 40.501244312};
static const double first_seasonal[] = {-0.212728791, 2.959958177,  -2.749113961, -0.023924826,
                                        -3.840240509, -0.045778260, -0.112262236, -5.598439062};
static const double second_seasonal[] = {-0.159812665, 0.137649675,  -0.144050119, 0.225749112,
                                         0.215332590,  -0.294093974, 0.309640917,  -0.205225869};
static const double shared_trend[] = {22.354706827, 22.108632737, 21.130689639, 27.397710624,
                                      28.891348572, 38.545229179, 39.421571493, 39.739992847};

static void make_oracle_values(double values[ORACLE_LENGTH])
{
    for (int t = 0; t < ORACLE_LENGTH; t++)
        values[t] =
            20 + t / 10.0 + (3 + t / 50.0) * sin(2 * M_PI * t / 6) + 2 * cos(2 * M_PI * t / 30) + sin(t * t);
}

static void assert_matches(const double *component, const double *expected)
{
    for (size_t k = 0; k < G_N_ELEMENTS(oracle_steps); k++)
        assert_near(component[oracle_steps[k]], expected[k], 1e-7);
}

static void test_stl_matches_statsmodels(void **state)
{
    (void)state;
    double values[ORACLE_LENGTH], seasonal[ORACLE_LENGTH], trend[ORACLE_LENGTH];
    make_oracle_values(values);
    stl_decompose(values, ORACLE_LENGTH, (StlSeason){7, 7}, seasonal, trend);
    assert_matches(seasonal, short_seasonal);
    assert_matches(trend, short_trend);
    stl_decompose(values, ORACLE_LENGTH, (StlSeason){30, 11}, seasonal, trend);
    assert_matches(seasonal, long_seasonal);
    assert_matches(trend, long_trend);
}

static void test_mstl_matches_statsmodels(void **state)
{
    (void)state;
    double values[ORACLE_LENGTH], seasonal[2 * ORACLE_LENGTH], trend[ORACLE_LENGTH];
    make_oracle_values(values);
    stl_remove_seasons(values, ORACLE_LENGTH, (StlSeason[]){{6, 11}, {8, 15}}, 2, seasonal, trend);
    assert_matches(seasonal, first_seasonal);
    assert_matches(seasonal + ORACLE_LENGTH, second_seasonal);
    assert_matches(trend, shared_trend);
}

static void test_loess_keeps_lines_through_gaps(void **state)
{
    (void)state;
    Random random = {1};
    enum { COUNT = 60, LANES = 3 };
    for (size_t round = 0; round < 100; round++) {
        double values[COUNT * LANES], out[(COUNT + 2) * LANES];
        for (int p = 0; p < COUNT; p++) {
            bool is_missing = random_uniform(&random) < 0.3;
            for (int l = 0; l < LANES; l++)
                values[p * LANES + l] = is_missing ? NAN : 5.0 + (l + 1) * p;
        }
        size_t lanes = round % 2 ? LANES : 1;
        loess_smooth(&(Loess){9 + 2 * (round % 40), 1, 1 + round % 3, 1},
                     (Lanes){values, COUNT, lanes, LANES}, out);
        for (int p = -1; p <= COUNT; p++)
            for (int l = 0; l < (int)lanes; l++)
                assert_near(out[(p + 1) * LANES + l], 5.0 + (l + 1) * p, 1e-8);
    }
}

static void test_only_jumps_that_do_not_recur_are_levelled(void **state)
{
    (void)state;
    Random random = {5};
    g_autofree double *values = make_wave(&random, LENGTH, 50, 24, 1, 0.1);
    for (size_t t = 0; t < LENGTH; t++)
        values[t] += (t % 100 < 50 ? 0 : 30) + (t < 725 ? 0 : 500);
    Stretch series = {values, .count = LENGTH};
    g_autofree double *kept =
        jumps_remove(jumps_limit(series), &(LocalSettings){.seasons = {100}, .season_count = 1}, series);
    for (size_t t = 0; t < LENGTH; t++)
        assert_near(kept[t], values[t] + (t < 725 ? 500 : 0), 1);
}

typedef struct {
    LocalSettings settings;
    double record[256];
    double truth[LENGTH + HORIZON], values[LENGTH];
} Case;

/* Days and weeks of hours on a rising level, to which they add or which they scale. */
static Case make_case(bool is_product)
{
    Random random = {3};
    Case made = {.settings = {HORIZON, .seasons = {24, 168}, .season_count = 2}};
    params_unset(made.settings.params);
    assert_true(mstl_method.sizes(&made.settings).record <= G_N_ELEMENTS(made.record));
    for (int t = 0; t < LENGTH + HORIZON; t++) {
        double level = 100 + t / 10.0, swing = 20 * sin(2 * M_PI * t / 24) + 10 * cos(2 * M_PI * t / 168);
        made.truth[t] = level + swing * (is_product ? level / 100 : 1);
        if (t < LENGTH)
            made.values[t] = made.truth[t] + 0.3 * random_normal(&random);
    }
    return made;
}

static void fit_case(Case *made, const char *expected_label)
{
    assert_true(
        mstl_method.fit(&made->settings, (Stretch){made->values, .count = LENGTH}, NULL, made->record));
    char label[LOCAL_LABEL_SIZE];
    mstl_method.label(&made->settings, made->record, label);
    assert_string_equal(label, expected_label);
}

static void assert_forecast(const Case *made, double shift, double tolerance)
{
    double mean[HORIZON];
    mstl_method.forecast(&made->settings, made->record, (Stretch){made->values, .count = LENGTH}, HORIZON,
                         mean);
    for (size_t step = 0; step < HORIZON; step++)
        assert_near(mean[step], made->truth[LENGTH + step] + shift, tolerance);
}

static void test_two_seasons_are_continued(void **state)
{
    (void)state;
    Case sum = make_case(false), product = make_case(true);
    fit_case(&sum, "MSTL(24,168)");
    assert_forecast(&sum, 0, 1.5);
    fit_case(&product, "MSTL(24,168) of logarithms");
    assert_forecast(&product, 0, 4);
}

static void test_gaps_and_a_spike_change_little(void **state)
{
    (void)state;
    Random random = {4};
    Case made = make_case(false);
    for (size_t t = 1; t + 1 < LENGTH; t++)
        if (random_uniform(&random) < 0.2 || t % 24 == 6 || (t > 400 && t < 500))
            made.values[t] = NAN;
    made.values[900] = 1e9;
    fit_case(&made, "MSTL(24,168)");
    assert_forecast(&made, 0, 3);
}

static void test_a_new_level_needs_no_new_fit(void **state)
{
    (void)state;
    Case made = make_case(false);
    fit_case(&made, "MSTL(24,168)");
    for (size_t t = LENGTH - 6; t < LENGTH; t++)
        made.values[t] += 300;
    assert_forecast(&made, 300, 2);
}

static double with_long_season(int64_t index)
{
    return 100 + 5 * sin(2 * M_PI * (double)index / 24) + 20 * sin(2 * M_PI * (double)index / 1001);
}

static void test_a_long_season_is_known_beyond_the_lookback(void **state)
{
    (void)state;
    enum { FIRST = -4321, FITTED = 4000, LATER = 1700 };
    LocalSettings settings = {LENGTH, .seasons = {24, 1001}, .season_count = 2};
    params_unset(settings.params);
    LocalSizes sizes = mstl_method.sizes(&settings);
    assert_true(sizes.fitted >= FITTED && sizes.lookback < 1001);
    Random random = {6};
    g_autofree double *values = g_new(double, FITTED + LATER), *record = g_new0(double, sizes.record);
    for (int t = 0; t < FITTED + LATER; t++)
        values[t] = with_long_season(FIRST + t) + 0.3 * random_normal(&random);
    assert_true(mstl_method.fit(&settings, (Stretch){values, FITTED, .first = FIRST}, NULL, record));
    int skipped = FITTED + LATER - (int)sizes.lookback;
    double mean[LENGTH];
    mstl_method.forecast(&settings, record,
                         (Stretch){values + skipped, sizes.lookback, .first = FIRST + skipped}, LENGTH, mean);
    for (int step = 0; step < LENGTH; step++)
        assert_near(mean[step], with_long_season(FIRST + FITTED + LATER + step), 1);
}

static void test_logarithms_meet_a_zero(void **state)
{
    (void)state;
    Case made = make_case(true);
    fit_case(&made, "MSTL(24,168) of logarithms");
    made.values[LENGTH - 5] = 0;
    assert_forecast(&made, 0, 4);
    made.values[LENGTH - 1] = 0;
    double mean[HORIZON];
    mstl_method.forecast(&made.settings, made.record, (Stretch){made.values, .count = LENGTH}, HORIZON, mean);
    assert_true(isnan(mean[0]));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_stl_matches_statsmodels),
        cmocka_unit_test(test_mstl_matches_statsmodels),
        cmocka_unit_test(test_loess_keeps_lines_through_gaps),
        cmocka_unit_test(test_only_jumps_that_do_not_recur_are_levelled),
        cmocka_unit_test(test_two_seasons_are_continued),
        cmocka_unit_test(test_gaps_and_a_spike_change_little),
        cmocka_unit_test(test_a_new_level_needs_no_new_fit),
        cmocka_unit_test(test_a_long_season_is_known_beyond_the_lookback),
        cmocka_unit_test(test_logarithms_meet_a_zero),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
