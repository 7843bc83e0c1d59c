/* Bands of nearly noiseless series with a steep trend or a single jump, as the free space of disks has. */
#include "core/evaluate/lone_jump.h"
#include "tests/support/made_up.h"

enum { CYCLE = 96, LENGTH = 3 * CYCLE };
#define NOISE 0.02
#define NOISE_WIDTH (2.5631 * NOISE)

/* Each disk has about 20 free at the end. The first loses `daily`, and lost `drop` so many steps ago. The
 * second only breathes. */
static Forecast *forecast_disks(const char *keys, double daily, double drop, size_t ago)
{
    Random random = {3};
    g_autofree double *first = make_wave(&random, LENGTH, 20, CYCLE, 1, NOISE),
                      *second = make_wave(&random, LENGTH, 20, CYCLE, 1, NOISE);
    for (size_t t = 0; t < LENGTH; t++)
        first[t] += daily * (double)(LENGTH - t) / CYCLE + (t < LENGTH - ago ? drop : 0);
    g_autoptr(Snapshot) snapshot = snapshot_new((Timeline){0});
    add_series(snapshot, "a", "free", 0, G_TIME_SPAN_DAY / CYCLE, first, LENGTH);
    add_series(snapshot, "b", "free", 0, G_TIME_SPAN_DAY / CYCLE, second, LENGTH);
    g_autoptr(Version) version = train_on(keys, snapshot);
    ForecastQuery query = usual_query();
    query.below = 0;
    return forecast_from(version, snapshot, &query);
}

static void test_a_trend_that_the_model_follows_does_not_widen_its_band(void **state)
{
    (void)state;
    g_autoptr(Forecast) forecast = forecast_disks("'kind': 'ets', 'horizon': 192", 40, 0, 0);
    assert_between(band_width(&forecast->entries[0], 0), NOISE_WIDTH / 2, 5 * NOISE_WIDTH);
    assert_between(band_width(&forecast->entries[1], 0), NOISE_WIDTH / 2, 2 * NOISE_WIDTH);
    assert_in_range(forecast->entries->first_crossing, CYCLE / 2 - 3, CYCLE / 2 + 3);
}

static void test_a_trend_that_the_model_misses_does(void **state)
{
    (void)state;
    g_autoptr(Forecast) forecast =
        forecast_disks("'kind': 'seasonal_naive', 'horizon': 192, 'min': null", 40, 0, 0);
    assert_between(band_width(forecast->entries, 0), 40, 200);
}

static void test_one_drop_is_no_alarm_for_its_disk_or_another(void **state)
{
    (void)state;
    for (size_t ago = 4; ago < LENGTH / 2; ago += 22) {
        g_autoptr(Forecast) forecast = forecast_disks("'horizon': 192", 0, 80, ago);
        assert_between(forecast->entries[0].probability_by[CYCLE - 1], 0, 0.05);
        assert_between(band_width(&forecast->entries[1], CYCLE - 1), NOISE_WIDTH / 2, 5 * NOISE_WIDTH);
    }
}

/* What is left of the first value of a zigzag between 0 and 1 that is lifted by 100 from `from` to before
 * `to`. */
static double shrunk_start(size_t from, size_t to)
{
    double values[100];
    for (size_t t = 0; t < G_N_ELEMENTS(values); t++)
        values[t] = (double)(t % 2) + (t >= from && t < to ? 100 : 0);
    lone_jump_shrink(values, G_N_ELEMENTS(values));
    return values[0];
}

static void test_only_a_settled_jump_without_a_rival_is_lone(void **state)
{
    (void)state;
    assert_near(shrunk_start(50, 100), 90, 1);
    assert_near(shrunk_start(50, 51), 0, 1e-9);
    assert_near(shrunk_start(50, 70), 0, 1e-9);
    assert_near(shrunk_start(99, 100), 0, 1e-9);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_a_trend_that_the_model_follows_does_not_widen_its_band),
        cmocka_unit_test(test_a_trend_that_the_model_misses_does),
        cmocka_unit_test(test_one_drop_is_no_alarm_for_its_disk_or_another),
        cmocka_unit_test(test_only_a_settled_jump_without_a_rival_is_lone),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
