/* Reads that find their points in memory, against a plain array. */
#include "core/base/haste.h"
#include "core/base/random.h"
#include "storage/kept_points.h"
#include "tests/storage/fixture.h"

#define SLOTS 2500

static void write_span(Store *store, Random *random, double *values, size_t first, size_t count)
{
    g_autoptr(Snapshot) table = table_of_steps("a", (int64_t)first, count);
    for (size_t i = 0; i < count; i++)
        values[first + i] = table->series[0].values[i] = random_normal(random);
    assert_succeeds(store_write_points(store, "d", table, NULL, &error));
}

static void change(Store *store, Random *random, double *values)
{
    size_t first = SLOTS - 300 - random_below(random, 300), count = 1 + random_below(random, 300), deleted;
    Filter filter = {.from = (int64_t)first, .to = (int64_t)(first + count - 1)};
    switch (random_below(random, 5)) {
    case 0:
        assert_succeeds(store_delete_points(store, "d", &filter, &deleted, &error));
        for (size_t i = 0; i < count; i++)
            values[first + i] = NAN;
        break;
    case 1:
        assert_succeeds(store_tidy(store, &error));
        break;
    default:
        write_span(store, random, values, first, count);
    }
}

static Snapshot *read_range(Store *store, SeriesRange range, GError **error)
{
    return store_snapshot(store, "d", &(Selection){.ranges = &range, .count = 1}, error);
}

static void assert_reads(Store *store, const double *values, SeriesRange range)
{
    g_autoptr(Snapshot) snapshot = NULL;
    assert_succeeds(snapshot = read_range(store, range, &error));
    const Series *series = snapshot->series_count ? snapshot->series : &(Series){0};
    size_t found = 0;
    for (int64_t time = MIN(range.to, SLOTS - 1); time >= 0 && (time >= range.from || found < range.at_least);
         time--) {
        if (isnan(values[time]))
            continue;
        found++;
        assert_true(found <= series->count && series->times[series->count - found] == time &&
                    series->values[series->count - found] == values[time]);
    }
    assert_int_equal(series->count, found);
}

static void test_what_is_kept_follows_every_change(void **state)
{
    Store *store = ((Fixture *)*state)->store;
    Random random = random_stream(7, 0);
    double values[SLOTS];
    write_span(store, &random, values, 0, SLOTS);
    for (int round = 0; round < 60; round++) {
        change(store, &random, values);
        for (int read = 0; read < 12; read++) {
            int64_t from = SLOTS - (int64_t)random_below(&random, 700);
            int64_t to = random_below(&random, 2) ? TIME_LATEST : from + (int64_t)random_below(&random, 200);
            size_t at_least = random_below(&random, 2) * random_below(&random, read == 11 ? 2 * SLOTS : 700);
            assert_reads(store, values, (SeriesRange){"a", "y", from, to, at_least});
        }
    }
}

static bool reads_in_haste(Store *store, int64_t from, size_t most_load)
{
    haste_begin(most_load);
    g_autoptr(Snapshot) snapshot = read_range(store, (SeriesRange){"a", "y", from, TIME_LATEST, 10}, NULL);
    assert_int_equal(haste_end(), snapshot != NULL);
    return snapshot != NULL;
}

static void test_haste_reads_what_is_kept_and_refuses_the_file(void **state)
{
    Store *store = ((Fixture *)*state)->store;
    assert_succeeds(write_steps(store, "a", 0, 2000, &error));
    assert_false(reads_in_haste(store, 1900, SIZE_MAX));
    snapshot_free(read_range(store, (SeriesRange){"a", "y", 1900, TIME_LATEST, 10}, NULL));
    assert_succeeds(write_steps(store, "a", 2000, 1, &error));
    assert_true(reads_in_haste(store, 1901, SIZE_MAX));
    assert_false(reads_in_haste(store, 1899, SIZE_MAX));
    haste_begin(SIZE_MAX);
    assert_fails(store_census(store, "d", &error), ERROR_UNAVAILABLE, "at once");
    assert_false(haste_end());
}

static void test_haste_refuses_a_read_that_has_grown(void **state)
{
    Store *store = ((Fixture *)*state)->store;
    assert_succeeds(write_steps(store, "a", 0, 10, &error));
    size_t before = haste_load();
    assert_true(reads_in_haste(store, 0, SIZE_MAX));
    size_t twice = 2 * (haste_load() - before);
    assert_succeeds(write_steps(store, "a", 10, 10, &error));
    assert_true(reads_in_haste(store, 0, twice));
    assert_succeeds(write_steps(store, "a", 20, 100, &error));
    assert_false(reads_in_haste(store, 0, twice));
    assert_true(reads_in_haste(store, 0, SIZE_MAX));
}

static void test_kept_points_stay_within_their_memory(void **state G_GNUC_UNUSED)
{
    enum { POINTS = 100, FITTING = 10, SERIES = 50 };
    g_autoptr(Snapshot) table = table_of_steps("a", 0, POINTS);
    Run run = {table->series[0].times, table->series[0].values, POINTS, 0};
    KeptPoints *kept = kept_points_new((sizeof(int64_t) + sizeof(double)) * POINTS * FITTING);
    for (int64_t series = 1; series <= SERIES; series++)
        kept_points_put(kept, (KeptPointsKey){series, 1}, TIME_EARLIEST, run);
    g_auto(Run) found = {0};
    for (int64_t series = 1; series <= SERIES; series++)
        kept_points_get(kept, (KeptPointsKey){series, 1}, (Reach){0, TIME_LATEST, 0}, &found);
    assert_int_equal(found.count, FITTING * POINTS);
    kept_points_free(kept);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        STORE_TEST(test_what_is_kept_follows_every_change),
        STORE_TEST(test_haste_reads_what_is_kept_and_refuses_the_file),
        STORE_TEST(test_haste_refuses_a_read_that_has_grown),
        cmocka_unit_test(test_kept_points_stay_within_their_memory),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
