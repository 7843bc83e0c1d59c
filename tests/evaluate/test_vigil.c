/* Simulated forecasters whose true errors are known. */
#include "core/base/random.h"
#include "core/base/statistics.h"
#include "core/evaluate/vigil.h"
#include "tests/support/check.h"

#define MOST_LEADS 24
#define MOST_SERIES 20

/* Series of the form x[t] = memory x[t - 1] + shock, forecast from every step as if shocks were standard. */
typedef struct {
    size_t horizon, series;
    double memory;
    double shared; /* the part of a shock's variance that all series have in common */
    double size;   /* of the shocks */
    Random random;
    double past[MOST_SERIES][MOST_LEADS + 1]; /* the newest first */
    int64_t time;
    Vigil vigil;
} World;

typedef struct {
    double coverage;          /* of the widened bands */
    double mean_stretch;      /* the mean distance of the factor from 1, as a logarithm */
    size_t calls, first_call; /* in steps */
} Tally;

static size_t take_step(World *world, BandOutcome *outcomes)
{
    size_t count = 0;
    double common = sqrt(world->shared) * random_normal(&world->random), edge = normal_score(0.9);
    world->time++;
    for (size_t s = 0; s < world->series; s++) {
        double *past = world->past[s], decay = 1, variance = 0, usual = 0;
        memmove(past + 1, past, MOST_LEADS * sizeof *past);
        past[0] = world->memory * past[1] +
                  world->size * (common + sqrt(1 - world->shared) * random_normal(&world->random));
        for (size_t lead = 1; lead <= world->horizon; lead++) {
            variance += decay * decay;
            decay *= world->memory;
            double median = decay * past[lead], reach = edge * sqrt(variance);
            outcomes[count++] =
                (BandOutcome){world->time, lead, past[0], median, median - reach, median + reach, 0};
            usual += sqrt(variance * 2 / G_PI) / (double)world->horizon;
        }
        for (size_t lead = 1; lead <= world->horizon; lead++)
            outcomes[count - lead].usual = usual;
    }
    return count;
}

static Tally run(World *world, size_t steps)
{
    Tally tally = {0};
    BandOutcome outcomes[MOST_SERIES * MOST_LEADS];
    for (size_t step = 1; step <= steps; step++) {
        Widening widening = live_coverage_widening(&world->vigil.coverage);
        size_t count = take_step(world, outcomes);
        for (size_t i = 0; i < count; i++) {
            double factor = widening_factor(widening, outcomes[i].lead), cells = (double)(count * steps);
            tally.coverage += (band_outcome_ratio(&outcomes[i]) <= factor) / cells;
            tally.mean_stretch += fabs(log(factor)) / cells;
        }
        if (vigil_observe(&world->vigil, outcomes, count) && tally.calls++ == 0)
            tally.first_call = step;
    }
    return tally;
}

static const World worlds[] = {
    {1, 1, .memory = 0},
    {12, 1, .memory = 0},
    {12, 1, .memory = 0.8},
    {24, 1, .memory = 1},
    {4, 10, .memory = 0.8, .shared = 0.3},
};

static World world_of(size_t kind, double size, uint64_t seed)
{
    World world = worlds[kind];
    world.size = size;
    world.random = random_stream(seed, kind);
    return world;
}

static void true_bands_are_left_alone_and_raise_no_alarm(void **state G_GNUC_UNUSED)
{
    for (size_t kind = 0; kind < G_N_ELEMENTS(worlds); kind++) {
        World world = world_of(kind, 1, 1);
        Tally tally = run(&world, 5000);
        assert_int_equal(tally.calls, 0);
        assert_true(tally.mean_stretch < 0.02);
    }
}

static void false_bands_come_to_cover_what_they_should(void **state G_GNUC_UNUSED)
{
    static const double sizes[] = {0.6, 1.5, 3};
    for (size_t kind = 0; kind < G_N_ELEMENTS(worlds); kind++) {
        for (size_t s = 0; s < G_N_ELEMENTS(sizes); s++) {
            World world = world_of(kind, sizes[s], 2);
            run(&world, 1000);
            assert_near(run(&world, 2000).coverage, 0.8, 0.06);
        }
    }
}

static void a_flattering_backtest_is_no_drift_but_a_rise_is(void **state G_GNUC_UNUSED)
{
    for (size_t kind = 0; kind < G_N_ELEMENTS(worlds); kind++) {
        World world = world_of(kind, 1.2, 3);
        assert_int_equal(run(&world, 1000).calls, 0);
        world.size = 3.6;
        assert_in_range(run(&world, 300).first_call, 5, 200);
        assert_true(vigil_error_ratio(&world.vigil) > 1.7);
        world.size = 1;
        run(&world, 600);
        assert_false(vigil_is_drifting(&world.vigil));
    }
}

static void a_rise_is_flagged_although_the_bands_have_grown_with_it(void **state G_GNUC_UNUSED)
{
    Vigil vigil = {0};
    for (int64_t time = 0; time < 20; time++)
        vigil_observe(&vigil, &(BandOutcome){time, 1, 6, 0, -10, 10, .usual = 1}, 1);
    assert_true(vigil_is_drifting(&vigil) && !vigil.banded.drifting);
}

static void one_wild_step_of_all_series_changes_nothing(void **state G_GNUC_UNUSED)
{
    for (size_t before = 0; before <= 100; before += 100) {
        World world = {1, MOST_SERIES, .size = 1};
        run(&world, before);
        world.size = 1e9;
        run(&world, 1);
        assert_false(vigil_is_drifting(&world.vigil));
        assert_true(widening_factor(live_coverage_widening(&world.vigil.coverage), 1) == 1);
    }
}

static void leads_that_differ_get_factors_of_their_own(void **state G_GNUC_UNUSED)
{
    World world = {MOST_LEADS, 1, .size = 1};
    BandOutcome outcomes[MOST_LEADS];
    for (size_t step = 0; step < 2000; step++) {
        take_step(&world, outcomes);
        outcomes[0].actual *= 2;
        vigil_observe(&world.vigil, outcomes, MOST_LEADS);
    }
    Widening widening = live_coverage_widening(&world.vigil.coverage);
    assert_near(widening_factor(widening, 1), 2, 0.3);
    assert_near(widening_factor(widening, 12), 1, 0.1);
}

static void trainings_that_do_not_help_grow_rare(void **state G_GNUC_UNUSED)
{
    World world = world_of(0, 5, 4);
    size_t calls = 0;
    for (size_t step = 0; step < 4000; step++) {
        if (run(&world, 1).calls) {
            calls++;
            world.vigil = vigil_succeed(&world.vigil);
        }
    }
    assert_in_range(calls, 7, 8); /* 16 + 32 + ... + 2048 steps */
}

static void bands_far_too_wide_call_for_a_training_only_after_drift(void **state G_GNUC_UNUSED)
{
    World world = world_of(0, 0.2, 6);
    assert_int_equal(run(&world, 200).calls, 0);
    world.size = 5;
    assert_int_equal(run(&world, 15).calls, 1);
    world.vigil = vigil_succeed(&world.vigil);
    world.size = 0.2;
    assert_int_equal(run(&world, 40).first_call, 32);
    assert_false(vigil_is_drifting(&world.vigil));
}

static void history_posted_at_once_is_flagged_but_calls_for_nothing(void **state G_GNUC_UNUSED)
{
    World world = world_of(0, 5, 5);
    BandOutcome outcomes[500];
    for (size_t i = 0; i < G_N_ELEMENTS(outcomes); i++)
        take_step(&world, &outcomes[i]);
    assert_false(vigil_observe(&world.vigil, outcomes, G_N_ELEMENTS(outcomes)));
    assert_true(vigil_is_drifting(&world.vigil));
    assert_int_equal(run(&world, 2).first_call, 2);
}

/* Their bands hold more than 80% only because a count cannot be split. */
static void sparse_counts_are_not_narrowed(void **state G_GNUC_UNUSED)
{
    Vigil vigil = {0};
    for (int64_t time = 0; time < 1000; time++)
        vigil_observe(&vigil, &(BandOutcome){time, 1, time % 6 == 0, .high = 1}, 1);
    assert_true(widening_factor(live_coverage_widening(&vigil.coverage), 1) == 1);
}

static void widening_keeps_the_median_the_bounds_and_the_zeros(void **state G_GNUC_UNUSED)
{
    Bounds bounds = {0, 6};
    Marginal own = {0};
    for (size_t k = 0; k < MARGINAL_KNOTS; k++)
        own.knots[k] = 2 + marginal_scores()[k];
    marginal_bound(&own, bounds);
    Marginal wide = own, narrow = own;
    widening_apply((Widening){{16}}, 1, bounds, &wide);
    widening_apply((Widening){{-16}}, 1, bounds, &narrow);
    assert_true(wide.knots[MARGINAL_MEDIAN] == own.knots[MARGINAL_MEDIAN]);
    assert_near(wide.knots[MARGINAL_HIGH], 2 + 2 * normal_score(0.9), 1e-5);
    assert_near(narrow.knots[MARGINAL_HIGH], 2 + normal_score(0.9) / 2, 1e-5);
    assert_true(wide.knots[MARGINAL_LOW] == 0 && wide.knots[MARGINAL_KNOTS - 1] == 6 && narrow.knots[0] == 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(true_bands_are_left_alone_and_raise_no_alarm),
        cmocka_unit_test(false_bands_come_to_cover_what_they_should),
        cmocka_unit_test(a_flattering_backtest_is_no_drift_but_a_rise_is),
        cmocka_unit_test(a_rise_is_flagged_although_the_bands_have_grown_with_it),
        cmocka_unit_test(one_wild_step_of_all_series_changes_nothing),
        cmocka_unit_test(leads_that_differ_get_factors_of_their_own),
        cmocka_unit_test(trainings_that_do_not_help_grow_rare),
        cmocka_unit_test(bands_far_too_wide_call_for_a_training_only_after_drift),
        cmocka_unit_test(history_posted_at_once_is_flagged_but_calls_for_nothing),
        cmocka_unit_test(sparse_counts_are_not_narrowed),
        cmocka_unit_test(widening_keeps_the_median_the_bounds_and_the_zeros),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
