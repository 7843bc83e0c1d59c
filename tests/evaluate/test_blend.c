#include "core/evaluate/blend.h"
#include "tests/support/made_up.h"

#define LENGTH 4000
#define CANDIDATES 3

/* Two series of noise, forecast one step ahead by candidates whose errors have these deviations on each. */
static Blend fit_blend(const double deviations[CANDIDATES][2], size_t *kept)
{
    Random random = {51};
    g_autofree double *values = make_wave(&random, LENGTH, 0, 1, 0, 1);
    g_autoptr(Snapshot) snapshot = snapshot_new(COUNTS_STEPS);
    add_series(snapshot, "a", "y", 0, 1, values, LENGTH);
    add_series(snapshot, "b", "y", 0, 1, values, LENGTH);
    Layout layout = {.channels = (char *[]){"y", NULL}, .channel_count = 1, .target_count = 1};
    const Series *series = snapshot->series;
    assert_succeeds(grid_infer(&snapshot->timeline, &series, 1, NULL, &layout.grid, &error));
    g_autoptr(Panel) panel = panel_new(snapshot, &layout, NULL);
    int64_t splits[2];
    holdout_split(panel, 1000, 0, splits);
    g_auto(Backtest) backtest = {panel, splits, .horizon = 1, .season = 1};
    assert_succeeds(backtest_roll(&backtest, 2000, &error));

    g_autofree double *forecasts = g_new(double, (CANDIDATES * backtest.count));
    const double *means[CANDIDATES];
    for (size_t c = 0; c < CANDIDATES; c++) {
        means[c] = forecasts + c * backtest.count;
        for (size_t o = 0; o < backtest.count; o++)
            forecasts[c * backtest.count + o] =
                backtest.actual[o] + deviations[c][backtest_track(&backtest, o)] * random_normal(&random);
    }
    Blend blend;
    assert_succeeds(blend_fit(&blend, &(BlendTask){&backtest, means, .count = CANDIDATES}, kept, &error));
    return blend;
}

/* For independent errors the best weights go as the inverse variances (Bates and Granger 1969). */
static void test_weights_come_near_the_inverse_variances_and_drop_the_useless(void **state)
{
    (void)state;
    size_t kept[CANDIDATES];
    Blend blend = fit_blend((const double[][2]){{20, 20}, {1, 1}, {1.5, 1.5}}, kept);
    assert_true(blend.members == 2 && kept[0] == 1 && kept[1] == 2);
    assert_near(blend_weights(&blend, TRACK_UNKNOWN)[0], 2.25 / 3.25, 0.1);
    blend_clear(&blend);
}

static void test_each_series_leans_toward_what_suits_it(void **state)
{
    (void)state;
    size_t kept[CANDIDATES];
    Blend blend = fit_blend((const double[][2]){{20, 20}, {1, 3}, {3, 1}}, kept);
    assert_between(blend_weights(&blend, 0)[0], 0.8, 1);
    assert_between(blend_weights(&blend, 1)[1], 0.8, 1);
    assert_near(blend_weights(&blend, TRACK_UNKNOWN)[0], 0.5, 0.1);
    blend_clear(&blend);
}

static void test_a_member_that_declines_or_strays_does_not_carry_the_blend(void **state)
{
    (void)state;
    Blend blend = {.members = 4, .weights = (float[]){0.4F, 0.4F, 0.1F, 0.1F}};
    const double *means[] = {(double[]){10, 10}, (double[]){12, 12}, (double[]){NAN, NAN},
                             (double[]){14, 1e6}};
    double out[2], doubt[2];
    blend_apply(&blend, &(Origin){.track = &(Track){.id = TRACK_UNKNOWN}}, means, 2, out, doubt);
    assert_near(out[0], (4 + 4.8 + 1.4) / 0.9, 1e-6);
    assert_between(out[1], 10, 13);
    assert_near(doubt[1], 1e6 / 9, 10);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_weights_come_near_the_inverse_variances_and_drop_the_useless),
        cmocka_unit_test(test_each_series_leans_toward_what_suits_it),
        cmocka_unit_test(test_a_member_that_declines_or_strays_does_not_carry_the_blend),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
