/* The step that packs attributes and indexes documents anew, with a kill at moments all through it. */
#include <unistd.h>

#include "storage/attributes.h"
#include "storage/documents.h"
#include "storage/sql.h"
#include "tests/storage/bad_disk.h"
#include "tests/storage/fixture.h"

enum { ATTRIBUTES = 3000, DOCUMENTS = 240, KILLS = 12 };

static const char *const datasets[] = {"news", "office"};

/* A copy of a released file, with attributes in two of its datasets. */
static void lay_down_old_file(const Fixture *fixture)
{
    unlink(fixture->path);
    g_autoptr(Sql) pinned = sql_open("file:" SOURCE_DIR "/tests/stored/format3.db?immutable=1",
                                     SQLITE_OPEN_READONLY | SQLITE_OPEN_URI);
    g_autoptr(Sql) sql = sql_open(fixture->path, SQLITE_OPEN_READWRITE | SQLITE_OPEN_CREATE);
    sqlite3_backup *backup = sqlite3_backup_init(sql->handle, "main", pinned->handle, "main");
    assert_int_equal(sqlite3_backup_step(backup, -1), SQLITE_DONE);
    sqlite3_backup_finish(backup);
    sql_script(sql, "PRAGMA journal_mode = WAL; DELETE FROM attributes");
    assert_int_equal(
        SQL_RUN(sql,
                "WITH RECURSIVE n(k) AS (VALUES (0) UNION ALL SELECT k + 1 FROM n WHERE k + 1 < ?)"
                " INSERT INTO attributes SELECT id, printf('%04d', k / 3), char(97 + k % 3),"
                " iif(k % 2, name || k, k / 7.0) FROM n, datasets WHERE name IN ('news', 'office')",
                SQL_INT(ATTRIBUTES)),
        2 * ATTRIBUTES);
}

static void assert_attributes(Store *store, const char *dataset)
{
    g_autoptr(Snapshot) all =
        store_list_attributes(store, dataset, &FILTER_ALL, NULL, SIZE_MAX, &(bool){0}, NULL);
    assert_int_equal(all->attribute_count, ATTRIBUTES);
    for (int k = 0; k < ATTRIBUTES; k++) {
        g_autofree char *item = g_strdup_printf("%04d", k / 3), *text = g_strdup_printf("%s%d", dataset, k);
        const Attribute *found = &all->attributes[k];
        assert_int_equal(
            series_name_compare(found->item, found->name, item, (char[]){(char)('a' + k % 3), 0}), 0);
        assert_int_equal(
            attribute_compare(found, &(Attribute){.category = k % 2 ? text : NULL, .number = k / 7.0}), 0);
    }
}

static void assert_whole(Fixture *fixture)
{
    fixture_reopen(fixture);
    for (size_t d = 0; d < G_N_ELEMENTS(datasets); d++)
        assert_attributes(fixture->store, datasets[d]);
    g_autoptr(Snapshot) news =
        store_list_documents(fixture->store, "news", &FILTER_ALL, NULL, SIZE_MAX, &(DocumentPage){0}, NULL);
    assert_int_equal(news->document_count, DOCUMENTS);
    fixture_close(fixture);
}

static void test_a_kill_during_the_upgrade_loses_nothing(void **state)
{
    Fixture *fixture = *state;
    fixture_close(fixture);
    bad_disk_record();
    lay_down_old_file(fixture);
    bad_disk_mark(1);
    assert_whole(fixture);
    g_autoptr(GArray) events = bad_disk_events();
    size_t first = 0, undone = 0;
    while (g_array_index(events, DiskEvent, first).mark == 0)
        first++;
    for (size_t kill = 1; kill <= KILLS; kill++) {
        bad_disk_replay(events, first + (events->len - first) * kill / KILLS, 1, fixture->path);
        undone += fixture_sql(fixture, "PRAGMA user_version") == 3;
        assert_whole(fixture);
    }
    assert_true(undone > 0 && undone < KILLS);
}

int main(void)
{
    bad_disk_install();
    const struct CMUnitTest tests[] = {STORE_TEST(test_a_kill_during_the_upgrade_loses_nothing)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
