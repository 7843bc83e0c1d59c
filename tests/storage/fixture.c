#include "tests/storage/fixture.h"

#include <glib/gstdio.h>
#include <sqlite3.h>

#include "storage/internal.h"

int fixture_setup(void **state)
{
    Fixture *fixture = *state = g_new0(Fixture, 1);
    assert_succeeds(fixture->directory = g_dir_make_tmp("forecastd-XXXXXX", &error));
    fixture->path = g_build_filename(fixture->directory, STORE_FILE, NULL);
    fixture->options.reserve_bytes = 1;
    fixture_reopen(fixture);
    return 0;
}

int fixture_teardown(void **state)
{
    Fixture *fixture = *state;
    fixture_close(fixture);
    g_autoptr(GDir) directory = g_dir_open(fixture->directory, 0, NULL);
    for (const char *name; (name = g_dir_read_name(directory));) {
        g_autofree char *path = g_build_filename(fixture->directory, name, NULL);
        g_remove(path);
    }
    int status = g_rmdir(fixture->directory);
    g_free(fixture->directory);
    g_free(fixture->path);
    g_free(fixture);
    return status;
}

void fixture_close(Fixture *fixture)
{
    g_clear_pointer(&fixture->store, store_close);
}

void fixture_reopen(Fixture *fixture)
{
    fixture_close(fixture);
    assert_succeeds(fixture->store = store_open(fixture->directory, &fixture->options, &error));
}

static int keep_number(void *number, int count G_GNUC_UNUSED, char **values, char **names G_GNUC_UNUSED)
{
    *(int64_t *)number = values[0] ? g_ascii_strtoll(values[0], NULL, 10) : 0;
    return 0;
}

int64_t fixture_sql(const Fixture *fixture, const char *text)
{
    sqlite3 *handle;
    int64_t number = 0;
    assert_int_equal(sqlite3_open(fixture->path, &handle), SQLITE_OK);
    sqlite3_busy_timeout(handle, 10000);
    if (sqlite3_exec(handle, text, keep_number, &number, NULL) != SQLITE_OK)
        fail_msg("%s: %s", text, sqlite3_errmsg(handle));
    sqlite3_close(handle);
    return number;
}

Series *table_add(Snapshot *table, const char *item, const char *field, size_t count)
{
    table->series = g_renew(Series, table->series, table->series_count + 1);
    Series *series = &table->series[table->series_count++];
    *series = (Series){g_strdup(item), g_strdup(field), count, g_new(int64_t, count), g_new(double, count)};
    return series;
}

Snapshot *table_of_steps(const char *item, int64_t first, size_t count)
{
    Snapshot *table = snapshot_new(STEPS);
    Series *series = table_add(table, item, "y", count);
    for (size_t i = 0; i < count; i++) {
        series->times[i] = first + (int64_t)i;
        series->values[i] = (double)series->times[i] + 1 / 3.0;
    }
    return table;
}

bool write_steps(Store *store, const char *item, int64_t first, size_t count, GError **error)
{
    g_autoptr(Snapshot) table = table_of_steps(item, first, count);
    return store_write_points(store, "d", table, NULL, error);
}

Snapshot *all_points(Store *store, const char *dataset)
{
    Snapshot *points;
    bool more;
    assert_succeeds(points = store_list_points(store, dataset, &FILTER_ALL, NULL, SIZE_MAX, &more, &error));
    assert_false(more);
    return points;
}

size_t count_points(Store *store, const char *dataset)
{
    g_autoptr(Snapshot) points = all_points(store, dataset);
    return snapshot_point_count(points);
}

static void apply_retention(Store *store, void *unused G_GNUC_UNUSED)
{
    GHashTableIter each;
    Dataset *dataset;
    g_hash_table_iter_init(&each, store->mirror.datasets);
    while (g_hash_table_iter_next(&each, NULL, (void **)&dataset))
        retention_apply(store, dataset);
}

static void fold_all(Store *store, void *unused G_GNUC_UNUSED)
{
    /* A round that is under way is given up for one that covers the whole log. */
    store->log.now.folding = store->log.next.folding = false;
    log_fold(&store->log, INT64_MAX);
}

bool store_tidy(Store *store, GError **error)
{
    return store_write_alone(store, apply_retention, NULL, error) &&
           store_write_alone(store, fold_all, NULL, error);
}
