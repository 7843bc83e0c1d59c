/* Crashes, I/O errors, a full disk and damage, each swept over the moments or places where it can strike. */
#include <errno.h>
#include <sys/statvfs.h>
#include <unistd.h>

#include "storage/attributes.h"
#include "storage/documents.h"
#include "storage/models.h"
#include "storage/sql.h"
#include "tests/storage/bad_disk.h"
#include "tests/storage/workload.h"
#include "tests/support/daemon.h"

#define PAGE 4096
#define RESERVE 800000

/* Of one run without faults: the description before each step and after the last, and what it wrote. The mark
 * of an event is how many steps had been acknowledged. */
static char *states[STEP_COUNT + 1];
static GArray *events;

/* Takes the place of the C library's. */
int fstatvfs(int file G_GNUC_UNUSED,
             struct statvfs *disk) // NOLINT(readability-inconsistent-declaration-parameter-name)
{
    *disk = (struct statvfs){.f_frsize = 1, .f_blocks = 1, .f_bavail = bad_disk_room()};
    return 0;
}

static char *describe(Store *store)
{
    char *description;
    assert_succeeds(description = workload_describe(store, &error));
    return description;
}

static void assert_state(Store *store, size_t steps)
{
    g_autofree char *description = describe(store);
    assert_string_equal(description, states[steps]);
}

static int record_a_run(void **state G_GNUC_UNUSED)
{
    bad_disk_install();
    bad_disk_record();
    Fixture *fixture;
    fixture_setup((void **)&fixture);
    states[0] = describe(fixture->store);
    for (size_t step = 0; step < STEP_COUNT; step++) {
        assert_succeeds(workload_step(fixture->store, step, &error));
        bad_disk_mark(step + 1);
        states[step + 1] = describe(fixture->store);
        assert_int_equal(g_str_equal(states[step], states[step + 1]), step == STEP_FOLD);
        if (step == STEP_OVERWRITE)
            fixture_reopen(fixture);
    }
    fixture_teardown((void **)&fixture);
    events = bad_disk_events();
    return 0;
}

static const DiskEvent *event_at(size_t index)
{
    return &g_array_index(events, DiskEvent, index);
}

static void crash_at(Fixture *fixture, size_t index, double chance)
{
    fixture_close(fixture);
    bad_disk_replay(events, index, chance, fixture->path);
}

/* The step that was under way may be there or not, but only whole. */
static void assert_survives(Fixture *fixture, size_t index, double chance)
{
    crash_at(fixture, index, chance);
    fixture_reopen(fixture);
    size_t acknowledged = event_at(index)->mark;
    g_autofree char *found = describe(fixture->store);
    if (!g_str_equal(found, states[MIN(acknowledged + 1, STEP_COUNT)]))
        assert_string_equal(found, states[acknowledged]);
}

static void test_a_kill_at_any_write_loses_nothing_acknowledged(void **state)
{
    size_t in_step[STEP_COUNT + 1] = {0}, in_checkpoints = 0;
    for (size_t i = 0; i < events->len; i++) {
        /* Before each page, which tears a frame from its header; of the many of a checkpoint, before some. */
        const DiskEvent *event = event_at(i);
        if (g_bytes_get_size(event->bytes) == PAGE && ((event->of_wal && event->mark) || i % 5 == 0)) {
            assert_survives(*state, i, 1);
            ++*(event->of_wal ? &in_step[event->mark] : &in_checkpoints);
        }
    }
    for (size_t step = 0; step < STEP_COUNT; step++)
        assert_true(in_step[step] > 0);
    assert_true(in_checkpoints > 5);
}

static void test_a_power_cut_before_any_sync_loses_nothing_acknowledged(void **state)
{
    size_t cuts = 0;
    for (size_t i = 0; i < events->len; i++) {
        if (event_at(i)->type == EVENT_SYNC) {
            assert_survives(*state, i, 0);
            assert_survives(*state, i, 0.8);
            cuts++;
        }
    }
    assert_true(cuts > STEP_COUNT);
}

static char *file_of(const Fixture *fixture, const char *suffix)
{
    return g_strconcat(fixture->path, suffix, NULL);
}

static GBytes *contents(const Fixture *fixture, const char *suffix)
{
    g_autofree char *path = file_of(fixture, suffix);
    char *data;
    size_t size;
    return g_file_get_contents(path, &data, &size, NULL) ? g_bytes_new_take(data, size)
                                                         : g_bytes_new(NULL, 0);
}

/* No bytes leave no file. */
static void put_back(const Fixture *fixture, const char *suffix, GBytes *bytes)
{
    g_autofree char *path = file_of(fixture, suffix);
    unlink(path);
    if (g_bytes_get_size(bytes))
        assert_succeeds(g_file_set_contents_full(path, g_bytes_get_data(bytes, NULL),
                                                 (gssize)g_bytes_get_size(bytes), G_FILE_SET_CONTENTS_NONE,
                                                 0600, &error));
}

static void kill_and_restart(Fixture *fixture)
{
    g_autoptr(GBytes) database = contents(fixture, ""), wal = contents(fixture, "-wal");
    fixture_close(fixture);
    put_back(fixture, "", database);
    put_back(fixture, "-wal", wal);
    fixture_reopen(fixture);
}

/* Fails each step at its first call of this kind, then at its second, and so on until it gets through. */
static void sweep_failures(Fixture *fixture, DiskCall call, int cause, ErrorCode code)
{
    for (size_t step = 0; step < STEP_COUNT; step++) {
        for (size_t spared = 0;; spared++) {
            g_autoptr(GError) error = NULL;
            bad_disk_fail(call, spared, cause);
            bool done = workload_step(fixture->store, step, &error);
            size_t failed = bad_disk_mend();
            assert_true(done ? spared > 0 : failed > 0);
            if (done)
                break;
            assert_true(g_error_matches(error, FORECASTD_ERROR, code));
            assert_contains(error->message, cause == ENOSPC ? "disk is full" : g_strerror(cause));
            assert_state(fixture->store, step);
            /* Later, a fold that a deletion has begun would write while the files are being copied. */
            if (call == DISK_SYNC && step <= STEP_DELETE_POINTS) {
                kill_and_restart(fixture);
                assert_state(fixture->store, step);
            }
        }
        assert_state(fixture->store, step + 1);
    }
    fixture_reopen(fixture);
    assert_state(fixture->store, STEP_COUNT);
}

static void test_a_failed_write_changes_nothing(void **state)
{
    sweep_failures(*state, DISK_WRITE, EIO, ERROR_UNAVAILABLE);
}

static void test_a_write_without_room_changes_nothing(void **state)
{
    sweep_failures(*state, DISK_WRITE, ENOSPC, ERROR_NO_SPACE);
}

static void test_a_failed_sync_changes_nothing_even_after_a_kill(void **state)
{
    sweep_failures(*state, DISK_SYNC, EIO, ERROR_UNAVAILABLE);
}

/* The first moment after the commit of this step. */
static size_t moment_after(WorkStep step)
{
    size_t index = 0;
    while (event_at(index)->mark <= step)
        index++;
    return index;
}

static void test_a_failed_read_is_not_taken_for_damage(void **state)
{
    Fixture *fixture = *state;
    crash_at(fixture, moment_after(STEP_LATER_TABLE), 1);
    fixture_reopen(fixture);
    size_t spared = 0;
    for (g_autofree char *found = NULL; !found; spared++) {
        g_autoptr(GError) error = NULL;
        fixture_close(fixture);
        bad_disk_fail(DISK_READ, spared, EIO);
        fixture->store = store_open(fixture->directory, &fixture->options, &error);
        found = fixture->store ? workload_describe(fixture->store, &error) : NULL;
        bad_disk_mend();
        if (!found) {
            assert_contains(error->message, g_strerror(EIO));
            assert_int_equal(error->code, ERROR_UNAVAILABLE);
        }
        if (fixture->store)
            assert_state(fixture->store, STEP_LATER_TABLE + 1);
    }
    assert_true(spared > 20);
}

/* Another program takes every free byte while the daemon is down. */
static void restart_on_full_disk(Fixture *fixture)
{
    fixture_close(fixture);
    bad_disk_fill(fixture->directory, 0);
    fixture_reopen(fixture);
}

static void fill_with_data(Fixture *fixture)
{
    fixture->options.reserve_bytes = RESERVE;
    fixture_reopen(fixture);
    assert_succeeds(write_steps(fixture->store, "a", 0, 400000, &error));
    assert_succeeds(write_steps(fixture->store, "kept", 0, 10, &error));
    assert_succeeds(workload_documents(fixture->store, 100, &error));
    assert_succeeds(workload_attributes(fixture->store, 2500, &error));
    restart_on_full_disk(fixture);
    assert_fails(write_steps(fixture->store, "kept", 10, 1, &error), ERROR_NO_SPACE, "free some space");
}

static void test_without_a_free_byte_it_starts_deletes_and_then_takes_data_again(void **state)
{
    Fixture *fixture = *state;
    fill_with_data(fixture);
    restart_on_full_disk(fixture);
    assert_int_equal(count_points(fixture->store, "d"), 400010);
    size_t deleted;
    Filter filter = {LIST("a"), NULL, 500, TIME_LATEST};
    assert_succeeds(store_delete_points(fixture->store, "d", &filter, &deleted, &error));
    assert_int_equal(deleted, 399500);
    await_true(write_steps(fixture->store, "kept", 10, 1, NULL));
    assert_int_equal(count_points(fixture->store, "d"), 511);
}

static void test_without_a_free_byte_everything_can_be_deleted(void **state)
{
    Fixture *fixture = *state;
    fill_with_data(fixture);
    size_t deleted;
    assert_succeeds(store_delete_attributes(fixture->store, "d", &FILTER_ALL, &deleted, &error));
    assert_int_equal(deleted, 2500);
    assert_succeeds(store_delete_documents(fixture->store, "d", &FILTER_ALL, &deleted, &error));
    assert_int_equal(deleted, 100);
    assert_succeeds(store_delete_dataset(fixture->store, "d", &error));
    assert_int_equal(store_figures(fixture->store).datasets, 0);
    assert_int_equal(fixture_sql(fixture, "SELECT count(*) FROM chunks"), 0);
}

static void fail_later_syncs(const char *dataset G_GNUC_UNUSED, void *context G_GNUC_UNUSED)
{
    bad_disk_fail(DISK_SYNC, 0, EIO);
}

/* The disk fails after the first piece, and is mended by a restart. Without a filter, the dataset goes. */
static void cut_deletion_short(Fixture *fixture, const Filter *filter)
{
    fill_with_data(fixture);
    store_on_change(fixture->store, fail_later_syncs, NULL);
    assert_fails(filter ? store_delete_points(fixture->store, "d", filter, &(size_t){0}, &error)
                        : store_delete_dataset(fixture->store, "d", &error),
                 ERROR_UNAVAILABLE, "a part is deleted");
    assert_fails(store_dataset(fixture->store, "d", &error), ERROR_UNAVAILABLE, "unfinished");
    /* The rest of the deletion would take this write with it. */
    bad_disk_fill(NULL, 0);
    assert_fails(write_steps(fixture->store, "a", 500000, 1, &error), ERROR_UNAVAILABLE, "unfinished");
    assert_fails(workload_step(fixture->store, STEP_MODEL, &error), ERROR_UNAVAILABLE, "unfinished");
    fixture_close(fixture);
    bad_disk_mend();
    fixture_reopen(fixture);
    await_true(write_steps(fixture->store, "a", 500000, 1, NULL));
    fixture_reopen(fixture);
}

static void test_a_deletion_of_points_that_is_cut_short_is_hidden_and_then_finished(void **state)
{
    Fixture *fixture = *state;
    /* A chunk that is cut is written again, which takes more room than dropping it. */
    for (char item[] = "A"; item[0] <= 'Z'; item[0]++)
        assert_succeeds(write_steps(fixture->store, item, 0, 1000, &error));
    cut_deletion_short(fixture, &(Filter){NULL, LIST("y"), 900, TIME_LATEST});
    assert_int_equal(count_points(fixture->store, "d"), 27 * 900 + 10 + 1);
    assert_int_equal(store_figures(fixture->store).documents, 100);
}

static void test_a_deletion_of_a_dataset_that_is_cut_short_is_hidden_and_then_finished(void **state)
{
    Fixture *fixture = *state;
    cut_deletion_short(fixture, NULL);
    assert_int_equal(count_points(fixture->store, "d"), 1);
    assert_int_equal(store_figures(fixture->store).documents, 0);
}

static void test_without_a_free_byte_a_long_ledger_goes_and_a_retention_applies(void **state)
{
    Fixture *fixture = *state;
    assert_succeeds(write_steps(fixture->store, "a", 0, 1, &error));
    assert_succeeds(workload_step(fixture->store, STEP_MODEL, &error));
    fixture_close(fixture);
    fixture_sql(fixture,
                "INSERT INTO ledgers (model, basis, entries) VALUES (1, '', 3000);"
                "WITH n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n LIMIT 3000) INSERT INTO ledger_entries"
                " SELECT 1, i, 1, 1, 1, 0, 0, 0, 0, 0, 0, zeroblob(168) FROM n");
    fill_with_data(fixture);
    DatasetSettings settings = {.sets_retention = true, .retention = {PERIOD_STEPS, 10}};
    assert_succeeds(store_configure_dataset(fixture->store, "d", &settings, &error));
    assert_succeeds(store_delete_model(fixture->store, "m", &error));
    assert_int_equal(fixture_sql(fixture, "SELECT count(*) FROM ledger_entries"), 0);
    /* A start sweeps at once. */
    fixture_reopen(fixture);
    await_true(store_figures(fixture->store).points == 11 && !store_figures(fixture->store).documents);
}

static void assert_refused_untouched(Fixture *fixture, const char *words)
{
    g_autoptr(GBytes) database = contents(fixture, ""), wal = contents(fixture, "-wal");
    g_autoptr(GError) error = NULL;
    assert_null(store_open(fixture->directory, &fixture->options, &error));
    assert_contains(error->message, words);
    g_autoptr(GBytes) database_after = contents(fixture, ""), wal_after = contents(fixture, "-wal");
    assert_true(g_bytes_equal(database, database_after) && g_bytes_equal(wal, wal_after));
}

/* Leaves the change in the WAL, as a kill would. */
static void change_and_die(Fixture *fixture, const char *text)
{
    crash_at(fixture, moment_after(STEP_LATER_TABLE), 1);
    g_autoptr(Sql) sql = sql_open(fixture->path, SQLITE_OPEN_READWRITE);
    sqlite3_db_config(sql->handle, SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, 1, NULL);
    assert_true(sql_script(sql, text));
}

static void test_a_refused_database_keeps_its_wal_and_its_format(void **state)
{
    Fixture *fixture = *state;
    change_and_die(fixture, "PRAGMA user_version = 1000");
    assert_refused_untouched(fixture, "newer release");
    change_and_die(fixture, "UPDATE log SET entries = zeroblob(length(entries))");
    assert_refused_untouched(fixture, "damaged");
    change_and_die(
        fixture,
        "ALTER TABLE log DROP COLUMN checksum; ALTER TABLE chunks DROP COLUMN checksum;"
        "ALTER TABLE datasets DROP COLUMN deleting; DROP TABLE attribute_blocks;"
        "DROP INDEX documents_ahead; CREATE TABLE attributes (dataset, item, name, value);"
        "CREATE INDEX documents_embedded ON documents (id); CREATE INDEX documents_plain ON documents (id);"
        "CREATE INDEX documents_waiting ON documents (id); PRAGMA user_version = 3; DELETE FROM datasets");
    assert_refused_untouched(fixture, "damaged");
    unlink(fixture->path);
    assert_refused_untouched(fixture, "missing or empty");
}

static void test_a_wal_that_is_cut_short_leaves_an_earlier_state_whole(void **state)
{
    Fixture *fixture = *state;
    crash_at(fixture, moment_after(STEP_LATER_TABLE), 1);
    g_autoptr(GBytes) database = contents(fixture, ""), wal = contents(fixture, "-wal");
    size_t steps = 0, parts = 12;
    for (size_t part = 0; part <= parts; part++) {
        g_autoptr(GBytes) start = g_bytes_new_from_bytes(wal, 0, g_bytes_get_size(wal) * part / parts);
        fixture_close(fixture);
        put_back(fixture, "", database);
        put_back(fixture, "-wal", start);
        fixture_reopen(fixture);
        g_autofree char *found = describe(fixture->store);
        while (!g_str_equal(found, states[steps]))
            assert_true(++steps <= STEP_COUNT);
        assert_true(steps > STEP_OVERWRITE);
    }
    assert_int_equal(steps, STEP_LATER_TABLE + 1);
}

static void test_a_lost_page_gives_an_error_and_no_wrong_answer(void **state)
{
    Fixture *fixture = *state;
    crash_at(fixture, moment_after(STEP_LATER_TABLE), 1);
    fixture_reopen(fixture);
    fixture_close(fixture);
    g_autoptr(GBytes) whole = contents(fixture, "");
    size_t size = g_bytes_get_size(whole), at_start = 0, later = 0;
    for (size_t offset = 0; offset < size; offset += PAGE) {
        char *data = g_memdup2(g_bytes_get_data(whole, NULL), size);
        g_autoptr(GBytes) damaged = g_bytes_new_take(data, size);
        memset(data + offset, 0, PAGE);
        put_back(fixture, "", damaged);
        g_autoptr(GError) error = NULL;
        g_autoptr(Store) store = store_open(fixture->directory, &fixture->options, &error);
        g_autofree char *found = store ? workload_describe(store, &error) : NULL;
        if (found)
            assert_string_equal(found, states[STEP_LATER_TABLE + 1]);
        else
            assert_contains(error->message, "damaged");
        if (!store)
            assert_refused_untouched(fixture, "damaged");
        at_start += !store;
        later += store && !found;
    }
    assert_true(at_start > 3 && later > 10);
}

static int teardown(void **state)
{
    bad_disk_mend();
    bad_disk_fill(NULL, 0);
    return fixture_teardown(state);
}

#define FAULT_TEST(test) cmocka_unit_test_setup_teardown(test, fixture_setup, teardown)

int main(void)
{
    const struct CMUnitTest tests[] = {
        FAULT_TEST(test_a_kill_at_any_write_loses_nothing_acknowledged),
        FAULT_TEST(test_a_power_cut_before_any_sync_loses_nothing_acknowledged),
        FAULT_TEST(test_a_failed_write_changes_nothing),
        FAULT_TEST(test_a_write_without_room_changes_nothing),
        FAULT_TEST(test_a_failed_sync_changes_nothing_even_after_a_kill),
        FAULT_TEST(test_a_failed_read_is_not_taken_for_damage),
        FAULT_TEST(test_without_a_free_byte_it_starts_deletes_and_then_takes_data_again),
        FAULT_TEST(test_without_a_free_byte_everything_can_be_deleted),
        FAULT_TEST(test_a_deletion_of_points_that_is_cut_short_is_hidden_and_then_finished),
        FAULT_TEST(test_a_deletion_of_a_dataset_that_is_cut_short_is_hidden_and_then_finished),
        FAULT_TEST(test_without_a_free_byte_a_long_ledger_goes_and_a_retention_applies),
        FAULT_TEST(test_a_refused_database_keeps_its_wal_and_its_format),
        FAULT_TEST(test_a_wal_that_is_cut_short_leaves_an_earlier_state_whole),
        FAULT_TEST(test_a_lost_page_gives_an_error_and_no_wrong_answer),
    };
    return cmocka_run_group_tests(tests, record_a_run, NULL);
}
