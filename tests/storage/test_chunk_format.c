/* The bytes in which points are stored. */
#include <float.h>

#include "core/base/random.h"
#include "storage/chunks.h"
#include "storage/packing.h"
#include "tests/storage/fixture.h"

/* The bytes of the first format, written out here so that a change of the code cannot go unnoticed. */
static void test_the_stored_format_reads_as_documented(void **state)
{
    Fixture *fixture = *state;
    fixture_close(fixture);
    fixture_sql(
        fixture,
        "INSERT INTO datasets (id, name, created, steps, revision) VALUES (1, 'd', 0, 1, 1);"
        "INSERT INTO series VALUES (7, 1, '', 'y', 10, 31, 4, 1, 0);"
        "INSERT INTO chunks (id, series, first, last, count, encoding, data) VALUES (1, 7, 10, 20, 2, 1, "
        "x'000000000000f03f0000000000000040');"
        "INSERT INTO chunks (id, series, first, last, count, encoding, data) VALUES (2, 7, 30, 31, 2, 0, "
        "x'1e000000000000001f00000000000000"
        "00000000000008400000000000001040');"
        "INSERT INTO log (id, entries) VALUES (1, x'07000000000000000a000000000000000000000000002240');"
        "INSERT INTO log (id, entries) VALUES (2, x'070000000000000014000000000000000000000000001440"
        "080000000000000015000000000000000000000000001440')");
    fixture_reopen(fixture);
    g_autoptr(Snapshot) points = all_points(fixture->store, "d");
    assert_int_equal(snapshot_point_count(points), 4);
    assert_memory_equal(points->series->times, ((int64_t[]){10, 20, 30, 31}), 4 * sizeof(int64_t));
    assert_memory_equal(points->series->values, ((double[]){1, 5, 3, 4}), 4 * sizeof(double));

    /* The next series takes the id 8, and must not inherit what the log says of the deleted one. */
    assert_succeeds(write_steps(fixture->store, "new", 0, 1, &error));
    fixture_reopen(fixture);
    assert_int_equal(count_points(fixture->store, "d"), 5);
}

static void test_packed_chunks_read_as_documented(void **state)
{
    Fixture *fixture = *state;
    fixture_close(fixture);
    /* 2 decimals and 9 bits from -150: 0, 275 and 151. Then no decimals and no bits from 7. */
    fixture_sql(fixture,
                "INSERT INTO datasets (id, name, created, steps, revision) VALUES (1, 'd', 0, 1, 1);"
                "INSERT INTO series VALUES (7, 1, '', 'y', 10, 41, 5, 1, 0);"
                "INSERT INTO chunks VALUES (1, 7, 10, 30, 3, 3, x'02096affffffffffffff00265e02', 706635601);"
                "INSERT INTO chunks VALUES (2, 7, 40, 41, 2, 2, "
                "x'2800000000000000290000000000000000000700000000000000', 2489643862)");
    fixture_reopen(fixture);
    g_autoptr(Snapshot) points = all_points(fixture->store, "d");
    assert_int_equal(snapshot_point_count(points), 5);
    assert_memory_equal(points->series->times, ((int64_t[]){10, 20, 30, 40, 41}), 5 * sizeof(int64_t));
    assert_memory_equal(points->series->values, ((double[]){-1.5, 1.25, 0.01, 7, 7}), 5 * sizeof(double));
}

/* Steady values take no bits, so only the checksum can tell. */
static void test_a_wrong_count_of_packed_values_is_damage(void **state)
{
    Fixture *fixture = *state;
    g_autoptr(Snapshot) table = table_of_steps("a", 0, 501);
    memset(table->series->values, 0, 501 * sizeof(double));
    assert_succeeds(store_write_points(fixture->store, "d", table, NULL, &error));
    fixture_close(fixture);
    fixture_sql(fixture, "UPDATE chunks SET count = 251");
    fixture_reopen(fixture);
    bool more;
    assert_fails(store_list_points(fixture->store, "d", &FILTER_ALL, NULL, 10, &more, &error), ERROR_DAMAGED,
                 "backup");
}

/* Returns the size. The buffers are no larger than promised, so that a sanitizer sees any overrun. */
static size_t check_packing(const double *values, size_t count, Random *random)
{
    g_autofree char *room = g_malloc(count * sizeof *values);
    g_autofree double *back = g_new(double, count);
    size_t size = packing_encode(values, count, room);
    if (size == 0)
        return 0;
    g_autofree char *packed = g_memdup2(room, size);
    assert_true(packing_decode(packed, size, count, back));
    assert_memory_equal(back, values, count * sizeof *values);

    size_t shorter = 1 + random_below(random, size - 1);
    g_autofree char *cut = g_memdup2(packed, shorter);
    assert_false(packing_decode(cut, shorter, count, back));
    packed[random_below(random, 10)] = (char)random_next(random);
    if (packing_decode(packed, size, count, back))
        assert_true(isfinite(back[0]) && isfinite(back[count - 1]));
    return size;
}

static void test_decimals_are_packed_and_any_value_comes_back_bit_for_bit(void **state G_GNUC_UNUSED)
{
    static const double awkward[] = {-0.0,   0,       5e-324,     -1e-310, DBL_MIN, 0.30000000000000004,
                                     1e-15,  1e-16,   DBL_MAX,    -1e300,  1e19,    123456789.12345679,
                                     0x1p50, -0x1p50, 0x1p50 + 1, 0x1p53,  NAN,     INFINITY};
    Random random = {1};
    double values[CHUNK_POINTS];
    for (size_t round = 0; round < 3000; round++) {
        size_t count = round % 50 ? 1 + random_below(&random, 40) : CHUNK_POINTS;
        size_t width = random_below(&random, 51);
        int decimals = (int)random_below(&random, 16);
        int64_t least = -(int64_t)(random_next(&random) >> (14 + random_below(&random, 50)));
        for (size_t i = 0; i < count; i++) {
            char text[40];
            int64_t digits = least + (int64_t)random_below(&random, (size_t)1 << width);
            g_snprintf(text, sizeof text, "%" G_GINT64_FORMAT "e-%d", digits, decimals);
            values[i] = g_ascii_strtod(text, NULL);
        }
        size_t size = check_packing(values, count, &random), bound = 10 + (count * width + 7) / 8;
        if (count > 10)
            assert_between(size, 10, bound);
        for (int k = 0; k < 2; k++) {
            values[random_below(&random, count)] = awkward[random_below(&random, G_N_ELEMENTS(awkward))];
            check_packing(values, count, &random);
        }
    }
    for (size_t i = 0; i < CHUNK_POINTS; i++)
        values[i] = i % 2 ? 0x1p50 : -0x1p50;
    assert_int_equal(check_packing(values, CHUNK_POINTS, &random), 10 + CHUNK_POINTS * 52 / 8);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        STORE_TEST(test_the_stored_format_reads_as_documented),
        STORE_TEST(test_packed_chunks_read_as_documented),
        STORE_TEST(test_a_wrong_count_of_packed_values_is_damage),
        cmocka_unit_test(test_decimals_are_packed_and_any_value_comes_back_bit_for_bit),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
