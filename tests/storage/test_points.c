/* Points against an oracle: a plain array with a slot for every series and time. */
#include <unistd.h>

#include "core/base/random.h"
#include "storage/chunks.h"
#include "tests/storage/fixture.h"

#define ITEMS 3
#define FIELDS 2
#define SERIES (ITEMS * FIELDS)
#define SLOTS 4000
#define ORIGIN (-1500) /* the time of slot 0 */

static const char *const items[ITEMS] = {"", "a", "a'\"é"};
static const char *const fields[FIELDS] = {"x", "y"};

typedef struct {
    Fixture *fixture;
    Random random;
    double values[SERIES][SLOTS]; /* NaN where there is no point */
    size_t head;                  /* where trickling writes have got to */
    uint64_t written;
} World;

static size_t below(World *world, size_t limit)
{
    return random_below(&world->random, limit);
}

/* Writes about one in `spacing` of the slots in a span, to some of the series. */
static void write_span(World *world, size_t start, size_t length, size_t spacing)
{
    g_autoptr(Snapshot) table = snapshot_new(STEPS);
    for (size_t s = 0; s < SERIES; s++) {
        if (below(world, 3) == 0)
            continue;
        Series *series = table_add(table, items[s / FIELDS], fields[s % FIELDS], length);
        series->count = 0;
        for (size_t slot = start; slot < MIN(start + length, SLOTS); slot += 1 + below(world, spacing)) {
            series->times[series->count] = ORIGIN + (int64_t)slot;
            double value = random_normal(&world->random);
            series->values[series->count++] = world->values[s][slot] =
                s % FIELDS ? value : (double)lround(value * 1000) / 100;
        }
    }
    assert_succeeds(store_write_points(world->fixture->store, "d", table, NULL, &error));
    world->written += snapshot_point_count(table);
}

typedef struct {
    Filter filter;
    const char *items[3], *fields[2];
} Choice;

static void choose_filter(World *world, Choice *choice)
{
    *choice = (Choice){
        FILTER_ALL, {items[below(world, ITEMS)], items[below(world, ITEMS)]}, {fields[below(world, FIELDS)]}};
    int64_t from = ORIGIN + (int64_t)below(world, SLOTS);
    choice->filter.items = below(world, 2) ? choice->items : NULL;
    choice->filter.names = below(world, 2) ? choice->fields : NULL;
    if (below(world, 5))
        choice->filter.from = from;
    if (below(world, 5))
        choice->filter.to = from + (int64_t)below(world, below(world, 2) ? 20 : 1500);
}

static bool admits(const World *world, const Filter *filter, size_t s, size_t slot)
{
    int64_t time = ORIGIN + (int64_t)slot;
    return !isnan(world->values[s][slot]) && time >= filter->from && time <= filter->to &&
           (!filter->items || g_strv_contains(filter->items, items[s / FIELDS])) &&
           (!filter->names || g_strv_contains(filter->names, fields[s % FIELDS]));
}

static void delete_some(World *world)
{
    Choice choice;
    choose_filter(world, &choice);
    size_t deleted, expected = 0;
    assert_succeeds(store_delete_points(world->fixture->store, "d", &choice.filter, &deleted, &error));
    for (size_t k = 0; k < SERIES * SLOTS; k++) {
        if (admits(world, &choice.filter, k / SLOTS, k % SLOTS)) {
            world->values[k / SLOTS][k % SLOTS] = NAN;
            expected++;
        }
    }
    assert_int_equal(deleted, expected);
}

/* The first of all series' slots, from `k` on, that the filter admits. */
static size_t next_admitted(const World *world, const Filter *filter, size_t k)
{
    while (k < SERIES * SLOTS && !admits(world, filter, k / SLOTS, k % SLOTS))
        k++;
    return k;
}

static size_t check_series(const World *world, const Filter *filter, const Series *series, size_t k)
{
    assert_true(series->count > 0);
    for (size_t i = 0; i < series->count; i++, k = next_admitted(world, filter, k + 1)) {
        assert_true(k < SERIES * SLOTS);
        assert_string_equal(series->item, items[k / SLOTS / FIELDS]);
        assert_string_equal(series->field, fields[k / SLOTS % FIELDS]);
        assert_int_equal(series->times[i], ORIGIN + (int64_t)(k % SLOTS));
        assert_true(series->values[i] == world->values[k / SLOTS][k % SLOTS]);
    }
    return k;
}

static void check_listing(World *world, const Filter *filter, size_t limit)
{
    size_t k = next_admitted(world, filter, 0);
    PointKey key, *after = NULL;
    for (bool more = true; more;) {
        g_autoptr(Snapshot) page = NULL;
        assert_succeeds(
            page = store_list_points(world->fixture->store, "d", filter, after, limit, &more, &error));
        for (size_t i = 0; i < page->series_count; i++) {
            const Series *series = &page->series[i];
            key = (PointKey){items[k / SLOTS / FIELDS % ITEMS], fields[k / SLOTS % FIELDS],
                             series->times[series->count - 1]};
            k = check_series(world, filter, series, k);
        }
        after = &key;
        assert_int_equal(more, k < SERIES * SLOTS);
        assert_between(snapshot_point_count(page), more ? limit : 0, limit);
    }
}

static void check_range(World *world, size_t s)
{
    Choice choice;
    choose_filter(world, &choice);
    SeriesRange range = {items[s / FIELDS], fields[s % FIELDS], choice.filter.from, choice.filter.to,
                         below(world, 2) ? below(world, below(world, 2) ? 10 : 2500) : 0};
    Filter filter = {LIST(range.item), LIST(range.field), TIME_EARLIEST, range.to};
    size_t count = 0;
    int64_t first = TIME_LATEST;
    for (size_t slot = SLOTS; slot-- > 0;) {
        if (admits(world, &filter, s, slot) &&
            (ORIGIN + (int64_t)slot >= range.from || count < range.at_least)) {
            first = ORIGIN + (int64_t)slot;
            count++;
        }
    }
    filter.from = first;
    g_autoptr(Snapshot) snapshot = NULL;
    assert_succeeds(snapshot = store_snapshot(world->fixture->store, "d",
                                              &(Selection){.ranges = &range, .count = 1}, &error));
    assert_int_equal(snapshot_point_count(snapshot), count);
    if (count)
        check_series(world, &filter, snapshot->series, next_admitted(world, &filter, s * SLOTS));
}

static void check_catalog(World *world)
{
    Store *store = world->fixture->store;
    g_autoptr(Catalog) census = NULL;
    assert_succeeds(census = store_census(store, "d", &error));
    int64_t newest[FIELDS] = {TIME_EARLIEST, TIME_EARLIEST};
    size_t found = 0;
    for (size_t s = 0; s < SERIES; s++) {
        CatalogEntry expected = {.first = TIME_LATEST};
        for (size_t slot = 0; slot < SLOTS; slot++) {
            if (isnan(world->values[s][slot]))
                continue;
            expected.last = ORIGIN + (int64_t)slot;
            expected.first = MIN(expected.first, expected.last);
            expected.count++;
        }
        if (expected.count == 0)
            continue;
        assert_true(found < census->count);
        const CatalogEntry *entry = &census->entries[found++];
        assert_int_equal(
            series_name_compare(entry->item, entry->field, items[s / FIELDS], fields[s % FIELDS]), 0);
        assert_int_equal(entry->first, expected.first);
        assert_int_equal(entry->last, expected.last);
        assert_int_equal(entry->count, expected.count);
        newest[s % FIELDS] = MAX(newest[s % FIELDS], expected.last);
    }
    assert_int_equal(census->count, found);
    assert_int_equal(store_newest(store, "d", LIST("y", "absent")), newest[1]);
    assert_int_equal(store_newest(store, "d", NULL), MAX(newest[0], newest[1]));
    DatasetState state;
    assert_true(store_dataset_state(store, "d", &state));
    assert_int_equal(state.points_written, world->written);
}

static void start_afresh(World *world)
{
    for (size_t k = 0; k < SERIES * SLOTS; k++)
        world->values[k / SLOTS][k % SLOTS] = NAN;
    world->written = world->head = 0;
    write_span(world, 0, 3, 1);
}

static void act(World *world)
{
    size_t action = below(world, 100), length = 1 + below(world, 60);
    if (action < 50) {
        write_span(world, world->head, length, 1 + below(world, 2));
        world->head = (world->head + length - below(world, 2)) % SLOTS;
    } else if (action < 70) {
        write_span(world, below(world, SLOTS), length, 1 + below(world, 20));
    } else if (action < 78) {
        write_span(world, below(world, SLOTS), 40 * length, 1 + below(world, 3));
    } else if (action < 88) {
        delete_some(world);
    } else if (action < 92) {
        assert_succeeds(store_tidy(world->fixture->store, &error));
        assert_int_equal(store_figures(world->fixture->store).log_points, 0);
    } else if (action < 99) {
        fixture_reopen(world->fixture);
    } else {
        assert_succeeds(store_delete_dataset(world->fixture->store, "d", &error));
        if (below(world, 2))
            fixture_reopen(world->fixture);
        start_afresh(world);
    }
}

static void test_trickle_bulk_delete_fold_and_restart_agree_with_a_map(void **state)
{
    static const size_t log_sizes[] = {100, 2000, 1000000};
    g_autofree World *world = g_new0(World, 1);
    world->fixture = *state;
    for (size_t seed = 0; seed < G_N_ELEMENTS(log_sizes); seed++) {
        world->random = random_stream(seed, 0);
        world->fixture->options.log_points = log_sizes[seed];
        fixture_reopen(world->fixture);
        start_afresh(world);
        for (size_t step = 0; step < 400; step++) {
            act(world);
            Choice choice;
            choose_filter(world, &choice);
            check_listing(world, step % 8 ? &choice.filter : &FILTER_ALL, 50 + below(world, 3000));
            check_range(world, below(world, SERIES));
            check_catalog(world);
            assert_true(store_figures(world->fixture->store).log_points <= 4 * log_sizes[seed]);
        }
        assert_succeeds(store_delete_dataset(world->fixture->store, "d", &error));
    }
    assert_int_equal(fixture_sql(world->fixture, "SELECT count(*) FROM chunks"), 0);
}

static void test_small_folds_merge_into_few_chunks(void **state)
{
    Fixture *fixture = *state;
    for (int64_t step = 0; step < 3000; step += 10) {
        assert_succeeds(write_steps(fixture->store, "a", step, 10, &error));
        assert_succeeds(store_tidy(fixture->store, &error));
    }
    assert_int_equal(count_points(fixture->store, "d"), 3000);
    assert_between(fixture_sql(fixture, "SELECT count(*) FROM chunks"), 3, 9);
    /* Evenly spaced times take no room. */
    assert_int_equal(fixture_sql(fixture, "SELECT sum(length(data)) FROM chunks"), 3000 * sizeof(double));
}

static void test_a_catalog_of_items_includes_the_shared_item(void **state)
{
    Store *store = ((Fixture *)*state)->store;
    for (const char *const *item = LIST("b", "", "ab", "a", "c"); *item; item++)
        assert_succeeds(write_steps(store, *item, 0, 2, &error));
    g_autoptr(Catalog) catalog = NULL;
    assert_succeeds(catalog = store_catalog(store, "d", LIST("c", "a", "absent", "a"), &error));
    assert_int_equal(catalog->count, 3);
    assert_string_equal(catalog->entries[0].item, "");
    assert_string_equal(catalog->entries[1].item, "a");
    assert_string_equal(catalog->entries[2].item, "c");
    assert_fails(store_catalog(store, "other", NULL, &error), ERROR_NOT_FOUND, "\"other\"");
}

/* Every series spans the step, and one in a thousand has it. */
static void test_pages_of_one_step_reach_past_the_series_that_lack_it(void **state)
{
    enum { COUNT = 6000, SPACING = 1000, LIMIT = 2 };
    Store *store = ((Fixture *)*state)->store;
    g_autoptr(Snapshot) table = snapshot_new(STEPS);
    for (int i = 0; i < COUNT; i++) {
        g_autofree char *item = g_strdup_printf("%04d", i);
        Series *series = table_add(table, item, "y", 3);
        for (int k = 0; k < 3; k++) {
            series->times[k] = 2 * k + (k == 1 && i % SPACING != SPACING - 1);
            series->values[k] = i;
        }
    }
    assert_succeeds(store_write_points(store, "d", table, NULL, &error));
    assert_succeeds(store_tidy(store, &error));
    assert_int_equal(fixture_sql(*state, "SELECT sum(count) FROM chunks"), 3 * COUNT);
    PointKey after = {"", "y", 2};
    for (int found = 0; found < COUNT / SPACING;) {
        bool more;
        g_autoptr(Snapshot) page = NULL;
        assert_succeeds(page = store_list_points(store, "d", &(Filter){.from = 2, .to = 2}, &after, LIMIT,
                                                 &more, &error));
        assert_int_equal(page->series_count, LIMIT);
        for (size_t i = 0; i < LIMIT; i++)
            assert_int_equal(page->series[i].values[0], ++found * SPACING - 1);
        assert_int_equal(more, found < COUNT / SPACING);
        after.item = table->series[found * SPACING - 1].item;
    }
}

/* Two batches of rows and a rest, first new and then changed. */
static void test_a_bulk_write_of_many_series_outlasts_a_restart(void **state)
{
    Fixture *fixture = *state;
    for (int64_t start = 0; start >= -50; start -= 50) {
        g_autoptr(Snapshot) table = snapshot_new(STEPS);
        for (size_t s = 0; s < 2 * SQL_BATCH_ROWS + 3; s++) {
            g_autofree char *item = g_strdup_printf("%02zu", s);
            Series *series = table_add(table, item, "y", 200 + s - 2 * start);
            for (size_t i = 0; i < series->count; i++) {
                series->times[i] = start + (int64_t)(s + i);
                series->values[i] = (double)s;
            }
        }
        assert_succeeds(store_write_points(fixture->store, "d", table, NULL, &error));
        fixture_reopen(fixture);
        assert_int_equal(count_points(fixture->store, "d"), snapshot_point_count(table));
        const char *agreeing = "SELECT count(*) FROM series s WHERE (first, last, count) ="
                               " (SELECT min(first), max(last), sum(count) FROM chunks WHERE series = s.id)";
        assert_int_equal(fixture_sql(fixture, agreeing), table->series_count);
    }
}

/* Posts of some items each, so that ids both run on and jump, and some series have two chunks or a tail. */
static void test_deletes_and_pages_of_many_short_series_agree_with_a_map(void **state)
{
    enum { COUNT = 700, STEP_COUNT = 12 };
    Fixture *fixture = *state;
    Random random = random_stream(5, 0);
    double values[COUNT][STEP_COUNT] = {0}; /* 0 where there is no point */
    for (int round = 0; round < 40; round++) {
        size_t start = random_below(&random, STEP_COUNT),
               length = 1 + random_below(&random, STEP_COUNT - start);
        g_autoptr(Snapshot) table = snapshot_new(STEPS);
        for (size_t s = 0; s < COUNT; s += 1 + random_below(&random, 1 + round % 3 * 4)) {
            g_autofree char *item = g_strdup_printf("%03zu", s);
            Series *series = table_add(table, item, "y", length);
            for (size_t i = 0; i < length; i++) {
                series->times[i] = (int64_t)(start + i);
                series->values[i] = values[s][start + i] = 1 + (double)random_below(&random, 1000);
            }
        }
        assert_succeeds(store_write_points(fixture->store, "d", table, NULL, &error));
        if (round % 4)
            assert_succeeds(store_tidy(fixture->store, &error));

        Filter span = {.from = (int64_t)random_below(&random, STEP_COUNT) * (round % 2)};
        span.to = span.from + (int64_t)random_below(&random, STEP_COUNT / 2);
        bool more;
        g_autoptr(Snapshot) page = NULL;
        assert_succeeds(page = store_list_points(fixture->store, "d", &span, NULL, SIZE_MAX, &more, &error));
        for (const Series *series = page->series; series < page->series + page->series_count; series++)
            for (size_t i = 0; i < series->count; i++) {
                double *value = &values[g_ascii_strtoull(series->item, NULL, 10)][series->times[i]];
                assert_near(series->values[i], *value, 0);
                *value = 0;
            }
        size_t deleted, left = 0;
        assert_succeeds(store_delete_points(fixture->store, "d", &span, &deleted, &error));
        assert_int_equal(deleted, snapshot_point_count(page));
        for (size_t s = 0; s < COUNT; s++)
            for (int64_t t = 0; t < STEP_COUNT; t++) {
                assert_false(values[s][t] && t >= span.from && t <= span.to);
                left += values[s][t] != 0;
            }
        if (round % 5 == 0)
            fixture_reopen(fixture);
        assert_int_equal(count_points(fixture->store, "d"), left);
        const char *astray =
            "SELECT count(*) FROM (SELECT series, min(first), max(last), sum(count) FROM chunks GROUP BY 1"
            " EXCEPT SELECT id, first, last, count FROM series)";
        assert_int_equal(fixture_sql(fixture, astray), 0);
    }
}

/* Passing over a chunk reads its row, so one that cannot be read shows whether a scan went that way. */
static void test_short_series_are_reached_without_reading_the_long_ones_between(void **state)
{
    Fixture *fixture = *state;
    assert_succeeds(write_steps(fixture->store, "a", 0, 6, &error));
    assert_succeeds(write_steps(fixture->store, "b", 100, (size_t)20 * CHUNK_POINTS, &error));
    assert_succeeds(write_steps(fixture->store, "c", 0, 6, &error));
    assert_succeeds(store_tidy(fixture->store, &error));
    fixture_close(fixture);
    /* The row goes, and its entry in the index stays. */
    fixture_sql(fixture,
                "CREATE TABLE kept AS SELECT * FROM sqlite_schema WHERE name = 'chunks_by_time';"
                "PRAGMA writable_schema = ON; DELETE FROM sqlite_schema WHERE name = 'chunks_by_time'");
    fixture_sql(fixture, "DELETE FROM chunks WHERE first > 10000; PRAGMA writable_schema = ON;"
                         "INSERT INTO sqlite_schema SELECT * FROM kept");
    fixture_reopen(fixture);

    Filter span = {.from = 2, .to = 3};
    bool more;
    g_autoptr(Snapshot) page = NULL;
    assert_succeeds(page = store_list_points(fixture->store, "d", &span, NULL, SIZE_MAX, &more, &error));
    assert_int_equal(snapshot_point_count(page), 4);
    size_t deleted;
    assert_succeeds(store_delete_points(fixture->store, "d", &span, &deleted, &error));
    assert_int_equal(deleted, 4);
}

static void test_the_chunks_of_a_bulk_write_fill_their_pages(void **state)
{
    enum { COUNT = 100000 };
    Fixture *fixture = *state;
    Random random = random_stream(6, 0);
    const int widths[] = {9, 12, 17, 19, 27};
    for (size_t w = 0; w < G_N_ELEMENTS(widths); w++) {
        g_autofree char *name = g_strdup_printf("d%zu", w);
        g_autoptr(Snapshot) table = snapshot_new(STEPS);
        Series *series = table_add(table, "a", "y", COUNT);
        for (size_t i = 0; i < COUNT; i++) {
            series->times[i] = (int64_t)i;
            series->values[i] = (double)random_below(&random, (size_t)1 << widths[w]);
        }
        int64_t before = fixture_sql(fixture, "PRAGMA page_count");
        assert_succeeds(store_write_points(fixture->store, name, table, NULL, &error));
        assert_in_range(fixture_sql(fixture, "PRAGMA page_count") - before, 1,
                        1.1 * COUNT * widths[w] / 8 / 4096 + 4);
        g_autoptr(Snapshot) stored = all_points(fixture->store, name);
        assert_int_equal(stored->series->count, COUNT);
        assert_memory_equal(stored->series->times, series->times, COUNT * sizeof(int64_t));
        assert_memory_equal(stored->series->values, series->values, COUNT * sizeof(double));
    }
}

int main(void)
{
    /* These tests store little but commit thousands of times, which in memory takes no time. */
    if (access("/dev/shm", W_OK) == 0)
        g_setenv("TMPDIR", "/dev/shm", true);
    const struct CMUnitTest tests[] = {
        STORE_TEST(test_trickle_bulk_delete_fold_and_restart_agree_with_a_map),
        STORE_TEST(test_small_folds_merge_into_few_chunks),
        STORE_TEST(test_a_catalog_of_items_includes_the_shared_item),
        STORE_TEST(test_pages_of_one_step_reach_past_the_series_that_lack_it),
        STORE_TEST(test_a_bulk_write_of_many_series_outlasts_a_restart),
        STORE_TEST(test_deletes_and_pages_of_many_short_series_agree_with_a_map),
        STORE_TEST(test_short_series_are_reached_without_reading_the_long_ones_between),
        STORE_TEST(test_the_chunks_of_a_bulk_write_fill_their_pages),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
