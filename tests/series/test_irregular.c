/* The grid and the tracks of points that keep to no spacing. */
#include "core/series/panel.h"
#include "tests/support/check.h"

#define POINTS 600
#define START (INT64_C(1704067200) * G_TIME_SPAN_SECOND)

static int64_t times[POINTS];
static double values[POINTS];
static Series series = {"", "y", POINTS, times, values};

/* Gaps of this mean length, exponential unless they are `even`. */
static void arrive(double mean, bool even, guint32 seed)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(seed);
    for (size_t k = 0; k < POINTS; k++) {
        double gap = even ? mean : -mean * log(1 - g_rand_double(random));
        times[k] = k ? times[k - 1] + MAX(llround(gap), 1) : START;
        values[k] = (double)k;
    }
}

static Grid grid_of(bool counts_steps)
{
    Grid grid;
    assert_succeeds(grid_infer_irregular(&(Timeline){.counts_steps = counts_steps},
                                         (const Series *[]){&series}, 1, NULL, &grid, &error));
    return grid;
}

static void test_the_step_is_a_round_length_near_the_usual_gap(void **state G_GNUC_UNUSED)
{
    static const struct {
        double mean;
        bool even, counts_steps;
        const char *step;
    } cases[] = {
        {2.1e4, false, false, "20ms"}, {290e6, false, false, "5m"},  {3700e6, false, false, "1h"},
        {9e10, false, false, "1d"},    {6e11, false, false, "1w"},   {2.7e12, false, false, "1mo"},
        {420e6, true, false, "7m"},    {86400e6, true, false, "1d"}, {11, false, true, "10"},
        {7, true, true, "7"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        char text[PERIOD_TEXT_SIZE];
        arrive(cases[i].mean, cases[i].even, i);
        assert_string_equal(period_format(grid_of(cases[i].counts_steps).period, text), cases[i].step);
    }
}

static void test_an_outage_does_not_stretch_the_step(void **state G_GNUC_UNUSED)
{
    arrive(60e6, false, 1);
    for (size_t k = POINTS / 2; k < POINTS; k++)
        times[k] += 30 * G_TIME_SPAN_DAY;
    assert_int_equal(grid_of(false).period.count, G_TIME_SPAN_MINUTE);
}

static void test_a_track_ends_in_the_cell_of_its_newest_point(void **state G_GNUC_UNUSED)
{
    for (guint32 seed = 0; seed < 40; seed++) {
        arrive(1e6 * pow(1.45, seed), false, seed);
        Layout layout = {grid_of(false), .channels = (char *[]){"y", NULL}, .channel_count = 1,
                         .target_count = 1, .irregular = true};
        Series part = series;
        part.count = 1 + (size_t)seed * seed % POINTS;
        g_autoptr(Panel) panel = panel_new(&(Snapshot){.series = &part, .series_count = 1}, &layout, NULL);
        assert_int_equal(panel->track_count, 1);
        assert_ptr_equal(panel->tracks->series, &part);
        int64_t newest = times[part.count - 1], end = track_end(panel->tracks);
        assert_true(grid_time(&layout.grid, end - 1) <= newest && newest < grid_time(&layout.grid, end));
    }
}

static void test_a_regular_grid_is_refused_with_the_remedy(void **state G_GNUC_UNUSED)
{
    Grid grid;
    arrive(290e6, false, 1);
    assert_fails(grid_infer(&(Timeline){0}, (const Series *[]){&series}, 1, NULL, &grid, &error),
                 ERROR_UNPROCESSABLE, "\"irregular\"");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_the_step_is_a_round_length_near_the_usual_gap),
        cmocka_unit_test(test_an_outage_does_not_stretch_the_step),
        cmocka_unit_test(test_a_track_ends_in_the_cell_of_its_newest_point),
        cmocka_unit_test(test_a_regular_grid_is_refused_with_the_remedy),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
