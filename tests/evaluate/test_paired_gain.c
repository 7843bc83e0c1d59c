#include "core/base/random.h"
#include "core/evaluate/paired_gain.h"
#include "tests/support/check.h"

enum { SERIES = 10, STEPS = 240, HORIZON = 12, CELLS = SERIES * STEPS, RUNS = 300 };

static Track tracks[SERIES];
static Origin origins[CELLS];
static double ours[CELLS], rival[CELLS];

static Backtest rolling(size_t series, size_t steps, size_t horizon)
{
    for (size_t o = 0; o < series * steps; o++) {
        tracks[o / steps].item = o / steps;
        origins[o] = (Origin){&tracks[o / steps], (int64_t)(o % steps), 0};
        ours[o] = rival[o] = 100;
    }
    return (Backtest){.horizon = horizon, .count = series * steps, .origins = origins};
}

/* Savings of 1 to 6 have t = 4.583 on 5 degrees of freedom, so p = 0.00297, as rare as a normal's 2.752. */
static void test_the_score_is_that_of_students_test(void **state G_GNUC_UNUSED)
{
    Backtest backtest = rolling(1, 12, 1);
    const double saved[] = {1, 6, 2, 5, 3, 4};
    for (size_t g = 0; g < 6; g++)
        ours[2 * g] -= saved[g];
    PairedGain gain = paired_gain(&backtest, ours, rival, false);
    assert_near(gain.gain, 21.0 / 1200, 1e-12);
    assert_near(gain.score, 2.752, 0.03);
    assert_near(paired_gain(&backtest, rival, ours, false).score, -gain.score, 1e-9);
}

/* Taking these origins for independent would find a gain in four runs of ten. */
static void test_overlap_and_shared_shocks_do_not_pass_for_a_gain(void **state G_GNUC_UNUSED)
{
    Backtest backtest = rolling(SERIES, STEPS, HORIZON);
    Random random = {1};
    double passed = 0, shocks[STEPS + HORIZON];
    for (size_t run = 0; run < RUNS; run++) {
        for (size_t k = 0; k < STEPS + HORIZON; k++)
            shocks[k] = random_normal(&random);
        for (size_t o = 0; o < CELLS; o++) {
            ours[o] = 100;
            for (size_t step = 0; step < HORIZON; step++)
                ours[o] += shocks[o % STEPS + step];
        }
        passed += paired_gain(&backtest, ours, rival, false).score >= 1.65;
    }
    assert_between(passed / RUNS, 0.01, 0.08);
}

static void test_items_stand_in_for_a_short_span_only_if_they_are_apart(void **state G_GNUC_UNUSED)
{
    Backtest backtest = rolling(SERIES, HORIZON, HORIZON);
    for (size_t o = 0; o < backtest.count; o++)
        ours[o] -= 5 + (double)(origins[o].track->item % 3);
    assert_near(paired_gain(&backtest, ours, rival, false).score, 0, 0);
    assert_between(paired_gain(&backtest, ours, rival, true).score, 4, 10);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_the_score_is_that_of_students_test),
        cmocka_unit_test(test_overlap_and_shared_shocks_do_not_pass_for_a_gain),
        cmocka_unit_test(test_items_stand_in_for_a_short_span_only_if_they_are_apart),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
