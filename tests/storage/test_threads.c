/* Writers, readers and upkeep at once. cmocka's assertions are not for other threads, so those count faults.
 */
#include <pthread.h>
#include <stdatomic.h>
#include <sys/stat.h>
#include <unistd.h>

#include "storage/internal.h"
#include "tests/storage/fixture.h"

#define WRITERS 3
#define ROUNDS 150

typedef struct {
    Store *store;
    atomic_int next_writer, faults;
    atomic_long acknowledged[WRITERS], reads, changes;
    atomic_bool done;
} Shared;

static const char *const items[WRITERS] = {"a", "b", "c"};

/* Each write adds the same steps to two fields, so a reader that sees them differ has seen half of one. */
static void *write_pairs(void *data)
{
    Shared *shared = data;
    int writer = shared->next_writer++;
    for (int64_t round = 0, step = 0; round < ROUNDS; round++) {
        size_t count = round % 50 == 49 ? 300 : 1 + round % 7;
        g_autoptr(Snapshot) table = table_of_steps(items[writer], step, count);
        Series *twin = table_add(table, items[writer], "z", count);
        memcpy(twin->times, table->series->times, count * sizeof *twin->times);
        memcpy(twin->values, table->series->values, count * sizeof *twin->values);
        shared->faults += !store_write_points(shared->store, "d", table, NULL, NULL);
        shared->acknowledged[writer] = step += (int64_t)count;
    }
    return NULL;
}

static bool is_whole(const Snapshot *snapshot, const char *item, size_t at_least)
{
    const Series *y = snapshot_find(snapshot, item, "y"), *z = snapshot_find(snapshot, item, "z");
    if (!y || !z)
        return !y && !z && at_least == 0;
    bool whole = y->count == z->count && y->count >= at_least;
    for (size_t i = 0; whole && i < y->count; i++)
        whole = y->times[i] == (int64_t)i && z->values[i] == (double)i + 1 / 3.0;
    return whole;
}

static void *read_pairs(void *data)
{
    Shared *shared = data;
    for (size_t turn = 0; !shared->done; turn++, shared->reads++) {
        const char *item = items[turn % WRITERS];
        size_t acknowledged = shared->acknowledged[turn % WRITERS];
        SeriesRange ranges[] = {{item, "y", 0, TIME_LATEST, 0}, {item, "z", 0, TIME_LATEST, 0}};
        bool more;
        g_autoptr(Snapshot) snapshot =
            turn % 2 ? store_snapshot(shared->store, "d", &(Selection){.ranges = ranges, .count = 2}, NULL)
                     : store_list_points(shared->store, "d", &FILTER_ALL, NULL, SIZE_MAX, &more, NULL);
        shared->faults += !snapshot || !is_whole(snapshot, item, acknowledged);
        shared->faults += acknowledged && store_newest(shared->store, "d", NULL) < (int64_t)acknowledged - 1;
        shared->faults += store_figures(shared->store).points < 2 * acknowledged;
    }
    return NULL;
}

/* Writes that fail inside others' groups, and datasets that come and go. */
static void *disturb(void *data)
{
    Shared *shared = data;
    g_autoptr(Snapshot) steps = table_of_steps("bad", 0, 3), dates = table_of_steps("bad", 0, 3);
    dates->timeline.counts_steps = false;
    while (!shared->done) {
        uint64_t size;
        shared->faults += store_write_points(shared->store, "d", dates, NULL, NULL);
        shared->faults += !store_write_points(shared->store, "other", steps, NULL, NULL);
        shared->faults += !store_delete_dataset(shared->store, "other", NULL);
        shared->faults += close(store_backup(shared->store, &size, NULL)) != 0;
    }
    return NULL;
}

static void note_change(const char *dataset, void *data)
{
    Shared *shared = data;
    DatasetState state;
    if (g_str_equal(dataset, "d") && store_dataset_state(shared->store, dataset, &state))
        shared->changes = (long)state.writes;
}

static void test_a_read_sees_whole_writes_and_all_that_were_acknowledged(void **state)
{
    Fixture *fixture = *state;
    fixture->options.log_points = 500;
    fixture_reopen(fixture);
    Shared shared = {.store = fixture->store};
    assert_succeeds(write_steps(shared.store, "", 0, 1, &error));
    store_on_change(shared.store, note_change, &shared);

    void *(*const roles[])(void *) = {write_pairs, write_pairs, write_pairs, read_pairs, read_pairs, disturb};
    pthread_t threads[G_N_ELEMENTS(roles)];
    for (size_t i = G_N_ELEMENTS(roles); i-- > 0;)
        assert_int_equal(pthread_create(&threads[i], NULL, roles[i], &shared), 0);
    for (size_t i = 0; i < G_N_ELEMENTS(roles); i++) {
        shared.done = i >= WRITERS;
        pthread_join(threads[i], NULL);
    }
    store_on_change(shared.store, NULL, NULL);
    assert_int_equal(shared.faults, 0);
    assert_true(shared.reads > 0);
    assert_int_equal(shared.changes, 1 + WRITERS * ROUNDS);
    assert_true(store_figures(shared.store).folds > 0);

    fixture_reopen(fixture);
    assert_int_equal(count_points(fixture->store, "d"), 1 + 2 * WRITERS * shared.acknowledged[0]);
}

/* Gives one value to a long series, which goes to the file, and to a short one, which goes to the mirror. */
static bool write_both(Store *store, double value)
{
    g_autoptr(Snapshot) table = table_of_steps("a", 0, 200);
    Series *brief = table_add(table, "b", "y", 1);
    brief->times[0] = 0;
    brief->values[0] = table->series[0].values[0] = value;
    return store_write_points(store, "d", table, NULL, NULL);
}

static void *read_both(void *data)
{
    Shared *shared = data;
    for (bool more; !shared->done; shared->reads++) {
        g_autoptr(Snapshot) both = store_list_points(shared->store, "d", &FILTER_ALL, NULL, 999, &more, NULL);
        shared->faults += !both || both->series[0].values[0] != both->series[1].values[0];
    }
    return NULL;
}

static void test_a_read_sees_the_file_and_the_mirror_at_one_commit(void **state)
{
    Shared shared = {.store = ((Fixture *)*state)->store};
    assert_true(write_both(shared.store, 0));
    pthread_t threads[2];
    for (size_t i = 0; i < G_N_ELEMENTS(threads); i++)
        assert_int_equal(pthread_create(&threads[i], NULL, read_both, &shared), 0);
    for (int round = 1; round <= ROUNDS; round++)
        shared.faults += !write_both(shared.store, round);
    shared.done = true;
    for (size_t i = 0; i < G_N_ELEMENTS(threads); i++)
        pthread_join(threads[i], NULL);
    assert_int_equal(shared.faults, 0);
    assert_true(shared.reads > 0);
}

static void *read_slowly(void *data)
{
    Shared *shared = data;
    for (; !shared->done; shared->reads++) {
        Sql *sql = readers_take(&shared->store->readers);
        shared->faults += SQL_NUMBER(sql, "SELECT count(*) FROM datasets") != 1;
        g_usleep(g_random_int_range(120000, 180000));
        shared->faults += !readers_return(&shared->store->readers, sql, NULL);
    }
    return NULL;
}

/* Some reader always needs the WAL, so SQLite by itself would never start it over. */
static void test_the_wal_is_emptied_although_readers_overlap(void **state)
{
    const Fixture *fixture = *state;
    Shared shared = {.store = fixture->store};
    g_autoptr(Snapshot) table = table_of_steps("a", 0, 500000);
    g_autofree char *path = g_strconcat(fixture->path, "-wal", NULL);
    assert_succeeds(write_steps(shared.store, "a", 0, 1, &error));
    pthread_t threads[6];
    for (size_t i = 0; i < G_N_ELEMENTS(threads); i++)
        assert_int_equal(pthread_create(&threads[i], NULL, read_slowly, &shared), 0);
    struct stat wal = {0};
    off_t largest = 0;
    for (; wal.st_size >= largest && largest < 256 << 20 && !shared.faults;
         shared.faults += stat(path, &wal) != 0) {
        largest = wal.st_size;
        for (size_t i = 0; i < table->series->count; i++)
            table->series->values[i]++;
        shared.faults += !store_write_points(shared.store, "d", table, NULL, NULL);
    }
    shared.done = true;
    for (size_t i = 0; i < G_N_ELEMENTS(threads); i++)
        pthread_join(threads[i], NULL);
    assert_int_equal(shared.faults, 0);
    assert_true(wal.st_size < largest);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        STORE_TEST(test_a_read_sees_whole_writes_and_all_that_were_acknowledged),
        STORE_TEST(test_a_read_sees_the_file_and_the_mirror_at_one_commit),
        STORE_TEST(test_the_wal_is_emptied_although_readers_overlap),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
