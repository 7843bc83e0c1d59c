/* Reads that find their points in memory, against a plain array. */
#include "core/base/haste.h"
#include "core/base/random.h"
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

static bool reads_in_haste(Store *store, int64_t from)
{
    haste_begin();
    g_autoptr(Snapshot) snapshot = read_range(store, (SeriesRange){"a", "y", from, TIME_LATEST, 10}, NULL);
    assert_int_equal(haste_end(), snapshot != NULL);
    return snapshot != NULL;
}

static void test_haste_reads_what_is_kept_and_refuses_the_file(void **state)
{
    Store *store = ((Fixture *)*state)->store;
    assert_succeeds(write_steps(store, "a", 0, 2000, &error));
    assert_false(reads_in_haste(store, 1900));
    snapshot_free(read_range(store, (SeriesRange){"a", "y", 1900, TIME_LATEST, 10}, NULL));
    assert_succeeds(write_steps(store, "a", 2000, 1, &error));
    assert_true(reads_in_haste(store, 1901));
    assert_false(reads_in_haste(store, 1899));
    haste_begin();
    assert_fails(store_dataset(store, "d", &error), ERROR_UNAVAILABLE, "at once");
    assert_false(haste_end());
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        STORE_TEST(test_what_is_kept_follows_every_change),
        STORE_TEST(test_haste_reads_what_is_kept_and_refuses_the_file),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
