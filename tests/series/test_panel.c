#include "core/compose/spec/resolve.h"
#include "core/series/gaps.h"
#include "core/series/holdout.h"
#include "core/series/seasons.h"
#include "tests/support/made_up.h"

static void test_an_absent_row_is_missing_or_zero(void **state)
{
    (void)state;
    g_autoptr(Snapshot) snapshot = snapshot_new(COUNTS_STEPS);
    add_series(snapshot, "a", "y", 10, 1, (double[]){1, 2, NAN, 4}, 4);
    add_series(snapshot, "b", "y", 10, 1, (double[]){1, 1, 1, 1, 1, 1}, 6);
    g_auto(Layout) as_missing = {0}, as_zero = {0};
    g_autoptr(Panel) missing = lay_panel(snapshot, "'horizon': 1", &as_missing);
    assert_int_equal(missing->tracks[0].length, 4);
    assert_true(isnan(missing->tracks[0].values[2]));

    g_autoptr(Panel) zero = lay_panel(snapshot, "'horizon': 1, 'absent': 'zero'", &as_zero);
    assert_int_equal(zero->tracks[0].length, 6);
    assert_memory_equal(zero->tracks[0].values, ((double[]){1, 2, 0, 4, 0, 0}), 6 * sizeof(double));
}

static void test_folding_leaves_out_periods_that_are_not_full(void **state)
{
    (void)state;
    double ones[24 * 3 + 6];
    for (size_t k = 0; k < G_N_ELEMENTS(ones); k++)
        ones[k] = 1;
    g_autoptr(Snapshot) snapshot = snapshot_new((Timeline){0});
    add_series(snapshot, "", "y", 22 * G_TIME_SPAN_HOUR, G_TIME_SPAN_HOUR, ones, G_N_ELEMENTS(ones));
    g_auto(Layout) layout = {0};
    g_autoptr(Panel) panel =
        lay_panel(snapshot, "'horizon': 1, 'frequency': '1d', 'aggregate': 'sum'", &layout);
    assert_int_equal(panel->tracks[0].length, 3);
    assert_memory_equal(panel->tracks[0].values, ((double[]){24, 24, 24}), 3 * sizeof(double));
    assert_int_equal(grid_time(&layout.grid, panel->tracks[0].first), G_TIME_SPAN_DAY);
}

static void test_a_stray_point_does_not_stretch_the_grid(void **state)
{
    (void)state;
    g_autoptr(Snapshot) snapshot = snapshot_new(COUNTS_STEPS);
    add_series(snapshot, "", "y", 0, 1, (double[]){1, 2, 3, 4, 5, 6}, 6)->times[0] = -3000000000;
    g_auto(Layout) layout = {0};
    g_autoptr(Panel) panel = lay_panel(snapshot, "'horizon': 1", &layout);
    assert_int_equal(panel->tracks[0].length, 5);
    assert_near(panel->tracks[0].values[0], 2, 0);
}

static void test_the_shared_items_fields_are_every_items_covariates(void **state)
{
    (void)state;
    g_autoptr(Snapshot) snapshot = snapshot_new(COUNTS_STEPS);
    add_series(snapshot, "", "heat", 0, 1, (double[]){7, 8, 9, 10}, 4);
    add_series(snapshot, "a", "y", 0, 1, (double[]){1, 2, 3}, 3);
    add_series(snapshot, "b", "y", 0, 1, (double[]){4, 5, 6}, 3);
    g_auto(Layout) layout = {0};
    g_autoptr(Panel) panel = lay_panel(snapshot, "'horizon': 1", &layout);
    assert_int_equal(panel->item_count, 2);
    assert_int_equal(layout.target_count, 1);

    double seen[3];
    Origin origin = origin_at(panel, panel_track(panel, 1, 0), grid_index(&layout.grid, 1));
    origin_history(panel, &origin, 1, 3, seen);
    assert_true(isnan(seen[0]) && seen[1] == 7 && seen[2] == 8);
}

static void test_a_known_covariate_keeps_its_future_and_its_last_cell(void **state)
{
    (void)state;
    double hours[48] = {0}, seen[3];
    g_autoptr(Snapshot) snapshot = snapshot_new((Timeline){0});
    add_series(snapshot, "", "heat", 12 * G_TIME_SPAN_HOUR, G_TIME_SPAN_HOUR, hours, 24);
    add_series(snapshot, "", "holiday", 0, G_TIME_SPAN_DAY, (double[]){0, 0, 1, 2}, 4);
    add_series(snapshot, "a", "y", 0, G_TIME_SPAN_HOUR, hours, 30);
    g_auto(Layout) layout = {0};
    g_autoptr(Panel) panel =
        lay_panel(snapshot, "'horizon': 2, 'frequency': '1d', 'absent': 'zero'", &layout);
    /* `heat` ends after the target, but in the same step. */
    assert_int_equal(layout.known_count, 1);
    assert_string_equal(layout.channels[2], "holiday");
    Origin origin = origin_at(panel, panel->tracks, grid_index(&layout.grid, G_TIME_SPAN_DAY));
    origin_future(panel, &origin, 2, 3, seen);
    assert_true(seen[0] == 1 && seen[1] == 2 && isnan(seen[2]));
}

static void test_an_origin_sees_its_own_and_shared_documents_once_published(void **state)
{
    (void)state;
    g_autoptr(Snapshot) snapshot = snapshot_new(COUNTS_STEPS);
    g_autofree double *values = g_new0(double, 30);
    add_series(snapshot, "a", "y", 0, 1, values, 30);
    add_series(snapshot, "b", "y", 0, 1, values, 30);
    add_document(snapshot, "a", 2, 22, 1); /* old, but about what is to come */
    add_document(snapshot, "a", 3, 3, 2);  /* old */
    add_document(snapshot, NULL, 18, 18, 3);
    add_document(snapshot, "b", 19, 19, 4);
    add_document(snapshot, "a", 20, 20, 5);
    add_document(snapshot, NULL, 21, 20, 6); /* not yet published */
    g_auto(Layout) layout = {0};
    g_autoptr(Panel) panel = lay_panel(snapshot, "'horizon': 1", &layout);
    Origin origin = origin_at(panel, &panel->tracks[0], grid_index(&layout.grid, 20));
    const Document *seen[8];
    assert_int_equal(origin_documents(panel, &origin, 5, 8, seen), 3);
    assert_true(seen[0]->embedding[0] == 5 && seen[1]->embedding[0] == 3 && seen[2]->embedding[0] == 1);
}

static void test_a_gap_is_filled_from_the_past_alone(void **state)
{
    (void)state;
    double values[] = {NAN, 2, 3, 1, 2, 3, 1, NAN, NAN, 1000};
    assert_int_equal(gaps_fill(values, 10, 3), 7);
    assert_memory_equal(values, ((double[]){1, 2, 3, 1, 2, 3, 1, 2, 3, 1000}), sizeof values);
}

static size_t find_seasons(Timeline timeline, int64_t spacing, const double *values, size_t count,
                           size_t *seasons)
{
    g_autoptr(Snapshot) snapshot = snapshot_new(timeline);
    add_series(snapshot, "", "y", 0, spacing, values, count);
    g_auto(Layout) layout = {0};
    g_autoptr(Panel) panel = lay_panel(snapshot, "'horizon': 1", &layout);
    return seasons_find(panel, seasons);
}

static void test_seasons_are_found_without_a_calendar(void **state)
{
    (void)state;
    Random random = {1};
    size_t periods[] = {3, 7, 12, 24, 96, 288}, seasons[GRID_MAX_SEASONS];
    for (size_t k = 0; k < G_N_ELEMENTS(periods); k++) {
        g_autofree double *wave = make_wave(&random, 20 * periods[k] + 100, 5, periods[k], 2, 1);
        assert_int_equal(find_seasons(COUNTS_STEPS, 1, wave, 20 * periods[k] + 100, seasons), 1);
        assert_int_equal(seasons[0], periods[k]);
    }
}

/* A swing of another length lifts the autocorrelation at some multiples of the season. */
static void test_a_season_is_not_taken_for_its_multiple(void **state)
{
    (void)state;
    Random random = {3};
    size_t seasons[GRID_MAX_SEASONS], count = 20000;
    g_autofree double *wave = make_wave(&random, count, 5, 48, 1, 0.3);
    double angle = 0;
    for (size_t t = 0; t < count; t++) {
        angle += 2 * M_PI / 336 + 0.08 * random_normal(&random);
        wave[t] += 1.5 * sin(angle);
    }
    assert_true(find_seasons(COUNTS_STEPS, 1, wave, count, seasons) > 0);
    assert_int_equal(seasons[0], 48);
}

static void test_the_calendars_seasons_need_the_datas_support(void **state)
{
    (void)state;
    Random random = {2};
    size_t seasons[GRID_MAX_SEASONS], false_alarms = 0, count = 24 * 7 * 8;
    g_autofree double *hours = make_wave(&random, count, 50, 24, 10, 1);
    assert_int_equal(find_seasons((Timeline){0}, G_TIME_SPAN_HOUR, hours, count, seasons), 1);
    hours[90] = 1e6;
    for (size_t t = 0; t < count; t++)
        hours[t] -= t / 24 % 7 >= 5 ? 8 : 0;
    assert_int_equal(find_seasons((Timeline){0}, G_TIME_SPAN_HOUR, hours, count, seasons), 2);
    assert_true(seasons[0] == 24 && seasons[1] == 168);
    for (size_t trial = 0; trial < 60; trial++) {
        g_autofree double *values = trial % 2 ? make_walk(&random, 400) : make_wave(&random, 400, 0, 1, 0, 1);
        false_alarms += find_seasons((Timeline){0}, G_TIME_SPAN_DAY, values, 400, seasons) > 0;
    }
    assert_in_range(false_alarms, 0, 3);
}

static void test_a_sum_that_lacks_many_points_is_no_slump(void **state)
{
    (void)state;
    double ones[24 * 10];
    for (size_t k = 0; k < G_N_ELEMENTS(ones); k++)
        ones[k] = k / 24 == 4 && k % 24 >= 5 ? NAN : 1;
    g_autoptr(Snapshot) snapshot = snapshot_new((Timeline){0});
    add_series(snapshot, "ahead", "y", 0, G_TIME_SPAN_HOUR, ones, G_N_ELEMENTS(ones));
    add_series(snapshot, "behind", "y", 0, G_TIME_SPAN_HOUR, ones, 24 * 3 + 20);
    g_auto(Layout) layout = {0};
    g_autoptr(Panel) panel =
        lay_panel(snapshot, "'horizon': 1, 'frequency': '1d', 'aggregate': 'sum'", &layout);
    assert_true(panel->tracks[0].length == 10 && isnan(panel->tracks[0].values[4]));
    assert_int_equal(panel->tracks[1].length, 3);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_an_absent_row_is_missing_or_zero),
        cmocka_unit_test(test_folding_leaves_out_periods_that_are_not_full),
        cmocka_unit_test(test_a_stray_point_does_not_stretch_the_grid),
        cmocka_unit_test(test_the_shared_items_fields_are_every_items_covariates),
        cmocka_unit_test(test_a_known_covariate_keeps_its_future_and_its_last_cell),
        cmocka_unit_test(test_an_origin_sees_its_own_and_shared_documents_once_published),
        cmocka_unit_test(test_a_gap_is_filled_from_the_past_alone),
        cmocka_unit_test(test_seasons_are_found_without_a_calendar),
        cmocka_unit_test(test_a_season_is_not_taken_for_its_multiple),
        cmocka_unit_test(test_the_calendars_seasons_need_the_datas_support),
        cmocka_unit_test(test_a_sum_that_lacks_many_points_is_no_slump),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
