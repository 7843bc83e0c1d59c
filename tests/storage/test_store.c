/* The file and the disk: what is refused, what fills up, and what is given back. */
#include <glib/gstdio.h>
#include <signal.h>
#include <sqlite3.h>
#include <sys/resource.h>

#include "tests/storage/fixture.h"
#include "tests/support/daemon.h"

static GBytes *contents(const char *path)
{
    char *data;
    size_t size;
    assert_true(g_file_get_contents(path, &data, &size, NULL));
    return g_bytes_new_take(data, size);
}

static int64_t size_of(const Fixture *fixture, const char *suffix)
{
    g_autofree char *path = g_strconcat(fixture->path, suffix, NULL);
    GStatBuf status;
    return g_stat(path, &status) == 0 ? status.st_size : 0;
}

static void assert_refused_untouched(const Fixture *fixture, ErrorCode code, const char *words)
{
    g_autoptr(GBytes) before = contents(fixture->path);
    assert_fails(store_open(fixture->directory, NULL, &error), code, words);
    g_autoptr(GBytes) after = contents(fixture->path);
    assert_true(g_bytes_equal(before, after));
}

static void test_only_its_owner_and_one_daemon_may_use_a_directory(void **state)
{
    Fixture *fixture = *state;
    assert_fails(store_open(fixture->directory, NULL, &error), ERROR_CONFLICT, "another forecastd");
    assert_succeeds(write_steps(fixture->store, "a", 0, 1, &error));

    g_autofree char *directory = g_build_filename(fixture->directory, "new", NULL);
    g_autofree char *path = g_build_filename(directory, STORE_FILE, NULL);
    store_close(store_open(directory, &fixture->options, NULL));
    GStatBuf status;
    assert_true(g_stat(directory, &status) == 0 && (status.st_mode & 0777) == 0700);
    assert_true(g_stat(path, &status) == 0 && (status.st_mode & 0777) == 0600);
    g_remove(path);
}

static void test_a_newer_foreign_or_damaged_file_is_refused_untouched(void **state)
{
    Fixture *fixture = *state;
    fixture_close(fixture);
    fixture_sql(fixture, "PRAGMA user_version = 1000");
    assert_refused_untouched(fixture, ERROR_CONFLICT, "newer release");

    assert_int_equal(truncate(fixture->path, 6000), 0);
    assert_refused_untouched(fixture, ERROR_DAMAGED, "damaged");

    g_remove(fixture->path);
    fixture_sql(fixture, "CREATE TABLE recipes (name)");
    assert_refused_untouched(fixture, ERROR_CONFLICT, "another program's");

    assert_true(g_file_set_contents(fixture->path, "time,value\n2024-01-01,1\n", -1, NULL));
    assert_refused_untouched(fixture, ERROR_DAMAGED, "not a database");
}

static void test_a_damaged_chunk_fails_only_its_own_series(void **state)
{
    Fixture *fixture = *state;
    assert_succeeds(write_steps(fixture->store, "a", 0, 500, &error));
    assert_succeeds(write_steps(fixture->store, "b", 0, 500, &error));
    fixture_close(fixture);
    fixture_sql(fixture, "UPDATE chunks SET data = x'00' WHERE id = 1");
    fixture_reopen(fixture);
    bool more;
    Filter filter = FILTER_ALL;
    assert_fails(store_list_points(fixture->store, "d", &filter, NULL, 10, &more, &error), ERROR_DAMAGED,
                 "backup");
    size_t deleted;
    filter.items = LIST("a");
    assert_succeeds(store_delete_points(fixture->store, "d", &filter, &deleted, &error));
    assert_int_equal(count_points(fixture->store, "d"), 500);
}

static void test_a_full_disk_changes_nothing_and_a_delete_makes_room(void **state)
{
    Fixture *fixture = *state;
    fixture->options.most_bytes = 1 << 20;
    fixture_reopen(fixture);
    Store *store = fixture->store;
    assert_succeeds(write_steps(store, "a", 0, 80000, &error));
    assert_succeeds(write_steps(store, "b", 0, 5, &error));
    DatasetState before, after;
    store_dataset_state(store, "d", &before);

    /* The small series reach the mirror before the large one fails. */
    g_autoptr(Snapshot) table = table_of_steps("b", 3, 4);
    g_autoptr(Snapshot) large = table_of_steps("z", 0, 80000);
    Series *added = table_add(table, "c", "y", 1);
    added->times[0] = 1;
    added->values[0] = 1;
    table->series = g_renew(Series, table->series, 3);
    table->series[table->series_count++] = large->series[--large->series_count];
    assert_fails(store_write_points(store, "d", table, "reading", &error), ERROR_NO_SPACE, "disk is full");
    assert_fails(store_write_points(store, "new", table, NULL, &error), ERROR_NO_SPACE, "disk is full");

    assert_false(store_dataset_state(store, "new", &after));
    store_dataset_state(store, "d", &after);
    assert_int_equal(after.revision, before.revision);
    assert_int_equal(count_points(store, "d"), 80005);
    assert_int_equal(store_figures(store).series, 2);
    assert_int_equal(store_figures(store).failed_writes, 2);

    size_t deleted;
    assert_succeeds(
        store_delete_points(store, "d", &(Filter){LIST("a"), NULL, 0, TIME_LATEST}, &deleted, &error));
    assert_succeeds(store_write_points(store, "d", table, NULL, &error));
    fixture_reopen(fixture);
    assert_int_equal(count_points(fixture->store, "d"), 80008);
}

static void test_a_write_that_the_system_refuses_changes_nothing(void **state)
{
    Fixture *fixture = *state;
    assert_succeeds(write_steps(fixture->store, "a", 0, 10, &error));
    struct rlimit before;
    getrlimit(RLIMIT_FSIZE, &before);
    signal(SIGXFSZ, SIG_IGN); /* as the daemon does */
    setrlimit(RLIMIT_FSIZE, &(struct rlimit){1 << 20, before.rlim_max});
    g_autoptr(GError) failure = NULL;
    bool written = write_steps(fixture->store, "a", 5, 300000, &failure);
    setrlimit(RLIMIT_FSIZE, &before);
    assert_false(written);
    assert_true(error_status(failure) == 507 || error_status(failure) == 503);
    assert_succeeds(write_steps(fixture->store, "a", 10, 1, &error));
    assert_int_equal(count_points(fixture->store, "d"), 11);
    fixture_reopen(fixture);
    assert_int_equal(count_points(fixture->store, "d"), 11);
}

static void test_the_reserve_stops_new_data_but_not_deletes_or_folds(void **state)
{
    Fixture *fixture = *state;
    assert_succeeds(write_steps(fixture->store, "a", 0, 10, &error));
    fixture->options.reserve_bytes = UINT64_C(1) << 60;
    fixture_reopen(fixture);
    assert_fails(write_steps(fixture->store, "a", 10, 1, &error), ERROR_NO_SPACE, "reserve");
    size_t deleted;
    assert_succeeds(store_tidy(fixture->store, &error));
    assert_succeeds(
        store_delete_points(fixture->store, "d", &(Filter){.from = 0, .to = 3}, &deleted, &error));
    assert_int_equal(count_points(fixture->store, "d"), 6);
}

static void test_deleted_data_leaves_the_log_and_its_space_is_given_back(void **state)
{
    Fixture *fixture = *state;
    assert_succeeds(write_steps(fixture->store, "a", 0, 1000000, &error));
    assert_succeeds(write_steps(fixture->store, "b", 0, 10, &error));
    await_true(size_of(fixture, "") > 8000000);
    assert_succeeds(store_delete_dataset(fixture->store, "d", &error));
    await_true(size_of(fixture, "") < 2000000);
    assert_int_equal(fixture_sql(fixture, "SELECT count(*) FROM log"), 0);
}

static void test_the_wal_shrinks_again_after_a_large_write(void **state)
{
    Fixture *fixture = *state;
    assert_succeeds(write_steps(fixture->store, "a", 0, 2500000, &error));
    await_true(size_of(fixture, "") > 20000000 && size_of(fixture, "-wal") < 1000000);
}

/* `older_read` may be NULL, and is closed. */
static void check_backup(Fixture *fixture, sqlite3 *older_read)
{
    assert_succeeds(write_steps(fixture->store, "a", 0, 100000, &error));
    assert_succeeds(write_steps(fixture->store, "a", 100000, 3, &error));
    uint64_t size;
    int file = store_backup(fixture->store, &size, NULL);
    sqlite3_close(older_read);
    assert_true(file >= 0);
    assert_succeeds(write_steps(fixture->store, "later", 0, 1, &error));
    g_autofree char *copy = g_malloc(size);
    assert_int_equal(read(file, copy, size), size);
    close(file);

    fixture_close(fixture);
    g_autoptr(GDir) directory = g_dir_open(fixture->directory, 0, NULL);
    assert_string_equal(g_dir_read_name(directory), STORE_FILE);
    assert_null(g_dir_read_name(directory));
    assert_true(g_file_set_contents(fixture->path, copy, (gssize)size, NULL));
    assert_int_equal(fixture_sql(fixture, "SELECT integrity_check = 'ok' FROM pragma_integrity_check"), 1);
    fixture_reopen(fixture);
    assert_int_equal(count_points(fixture->store, "d"), 100003);
}

static void test_a_backup_holds_chunks_and_log_and_leaves_no_file(void **state)
{
    check_backup(*state, NULL);
}

static void test_a_backup_holds_what_an_older_read_keeps_out_of_the_file(void **state)
{
    Fixture *fixture = *state;
    sqlite3 *reader;
    assert_int_equal(sqlite3_open_v2(fixture->path, &reader, SQLITE_OPEN_READONLY, NULL), SQLITE_OK);
    assert_int_equal(sqlite3_exec(reader, "BEGIN; SELECT * FROM datasets", NULL, NULL, NULL), SQLITE_OK);
    check_backup(fixture, reader);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        STORE_TEST(test_only_its_owner_and_one_daemon_may_use_a_directory),
        STORE_TEST(test_a_newer_foreign_or_damaged_file_is_refused_untouched),
        STORE_TEST(test_a_damaged_chunk_fails_only_its_own_series),
        STORE_TEST(test_a_full_disk_changes_nothing_and_a_delete_makes_room),
        STORE_TEST(test_a_write_that_the_system_refuses_changes_nothing),
        STORE_TEST(test_the_reserve_stops_new_data_but_not_deletes_or_folds),
        STORE_TEST(test_deleted_data_leaves_the_log_and_its_space_is_given_back),
        STORE_TEST(test_the_wal_shrinks_again_after_a_large_write),
        STORE_TEST(test_a_backup_holds_chunks_and_log_and_leaves_no_file),
        STORE_TEST(test_a_backup_holds_what_an_older_read_keeps_out_of_the_file),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
