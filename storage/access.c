/* How operations and reads get at a dataset. */
#include <jansson.h>
#include <stdlib.h>

#include "storage/internal.h"
#include "storage/rows.h"

/* Each stays in memory, and all are listed in one reply. */
#define MOST_DATASETS 100000

#define VIEW_PATIENCE_MICROSECONDS (10 * G_USEC_PER_SEC)
#define VIEW_RETRY_MICROSECONDS 20

bool access_check_open(const char *name, const DatasetFacts *facts, GError **error)
{
    return !facts->is_closed ||
           FAIL(error, ERROR_UNAVAILABLE,
                "a delete in dataset \"%s\" is unfinished, as the disk was full: try again, and free some "
                "space if this lasts",
                name);
}

Dataset *access_existing(Store *store, const char *name)
{
    Dataset *dataset = g_hash_table_lookup(store->mirror.datasets, name);
    if (!dataset)
        return mirror_find(&store->mirror, name, &store->sql->error);
    return access_check_open(name, &dataset->next, &store->sql->error) ? dataset : NULL;
}

Dataset *access_or_create(Store *store, const char *name)
{
    if (g_hash_table_contains(store->mirror.datasets, name))
        return access_existing(store, name);
    if (g_hash_table_size(store->mirror.datasets) >= MOST_DATASETS) {
        sql_fail(store->sql, ERROR_UNPROCESSABLE,
                 "there may be at most %d datasets; delete some, or keep related series in one, as items",
                 MOST_DATASETS);
        return NULL;
    }
    int64_t now = g_get_real_time();
    if (!SQL_RUN(store->sql, "INSERT INTO datasets (name, created) VALUES (?, ?)", SQL_TEXT(name),
                 SQL_INT(now)))
        return NULL;
    return mirror_add_dataset(&store->mirror, sqlite3_last_insert_rowid(store->sql->handle), name, now);
}

static bool settle_timeline(Store *store, Dataset *dataset, const Timeline *posted)
{
    DatasetFacts *facts = &dataset->next;
    Timeline *timeline = &facts->state.timeline;
    if (facts->has_times && timeline->counts_steps != posted->counts_steps)
        return sql_fail(store->sql, ERROR_CONFLICT,
                        "dataset \"%s\" %s, but this table %s: post it to another dataset", dataset->name,
                        timeline->counts_steps ? "counts steps" : "has dates",
                        posted->counts_steps ? "counts steps" : "has dates");
    if (facts->has_times)
        return true;
    mirror_revise(&store->mirror, dataset);
    facts->has_times = true;
    *timeline = (Timeline){posted->counts_steps, timeline->zone ? timeline->zone : posted->zone};
    return retention_check(store->sql, dataset->name, facts);
}

/* For free. SQLite's json_patch takes the product of the two numbers of keys: minutes, for wide tables. */
static char *merge_readings(const char *stored, const char *changes)
{
    json_auto_t *whole = json_loads(stored, 0, NULL);
    json_auto_t *patch = json_loads(changes, 0, NULL);
    return json_object_update_recursive(whole, patch) == 0 ? json_dumps(whole, JSON_COMPACT) : NULL;
}

void access_load_readings(Sql *sql, Mirror *mirror)
{
    g_auto(Query) query = QUERY(sql, "SELECT name, reading FROM readings JOIN datasets ON id = dataset");
    for (Dataset *dataset; query_next(&query) && (dataset = rows_dataset(&query, mirror));)
        dataset->next_reading = query_copy(&query, 1);
}

static void remember_reading(Store *store, Dataset *dataset, const char *changes)
{
    const char *stored = dataset->next_reading ? dataset->next_reading : dataset->reading;
    char *merged = stored ? merge_readings(stored, changes) : NULL;
    if (stored && !merged)
        sql_fail(store->sql, ERROR_INTERNAL, "cannot update what the dataset remembers of its columns");
    mirror_stage(&store->mirror, dataset);
    g_free(dataset->next_reading);
    dataset->next_reading = g_strdup(merged ? merged : changes);
    free(merged);
    SQL_RUN(store->sql, "INSERT OR REPLACE INTO readings (dataset, reading) VALUES (?, ?)",
            SQL_INT(dataset->id), SQL_TEXT(dataset->next_reading));
}

Dataset *access_for_post(Store *store, const Post *post, uint64_t bytes)
{
    /* Data is on the disk twice until the WAL has been copied into the file. */
    if (!space_require(store, store->sql, 2 * bytes))
        return NULL;
    Dataset *dataset = access_or_create(store, post->dataset);
    bool has_times = post->table->series_count || post->table->document_count;
    if (!dataset || (has_times && !settle_timeline(store, dataset, &post->table->timeline)))
        return NULL;
    if (post->reading)
        remember_reading(store, dataset, post->reading);
    return sql_ok(store->sql) ? dataset : NULL;
}

void access_count_write(Store *store, Dataset *dataset)
{
    mirror_revise(&store->mirror, dataset);
    dataset->next.state.writes++;
}

/* While the mirror is locked it cannot advance, and the file is at most one commit ahead of it: for the
 * moment between a commit and its publication. */
static bool reach_file(View *view)
{
    if (view->sql == &view->unopened)
        view->sql = readers_take(&view->store->readers);
    else
        SQL_RUN(view->sql, "BEGIN");
    if (SQL_NUMBER(view->sql, "SELECT stamp FROM datasets WHERE id = ?", SQL_INT(view->id)) ==
        view->facts.stamp)
        return sql_ok(view->sql);
    sql_rollback(view->sql);
    return false;
}

static bool try_view(View *view, const char *name, ViewLook *look, void *context)
{
    Mirror *mirror = &view->store->mirror;
    if (!mirror_lock(mirror, &view->sql->error))
        return false;
    view->dataset = mirror_find(mirror, name, &view->sql->error);
    if (view->dataset && access_check_open(name, &view->dataset->now, &view->sql->error)) {
        view->id = view->dataset->id;
        view->facts = view->dataset->now;
        bool needs_file = !look || look(view, context);
        if (sql_ok(view->sql) && (!needs_file || reach_file(view)))
            return true;
    }
    view->dataset = NULL;
    pthread_rwlock_unlock(&mirror->lock);
    return false;
}

bool view_open_with(View *view, Store *store, const char *name, ViewLook *look, void *context, GError **error)
{
    *view = (View){.store = store, .sql = &view->unopened};
    int64_t deadline = g_get_monotonic_time() + VIEW_PATIENCE_MICROSECONDS;
    while (!try_view(view, name, look, context)) {
        if (g_get_monotonic_time() > deadline)
            sql_fail(view->sql, ERROR_UNAVAILABLE,
                     "another program has changed the database: restart forecastd");
        if (!sql_ok(view->sql)) {
            view_close(view, error);
            return false;
        }
        g_usleep(VIEW_RETRY_MICROSECONDS);
    }
    return true;
}

bool view_open(View *view, Store *store, const char *name, GError **error)
{
    return view_open_with(view, store, name, NULL, NULL, error);
}

void view_unlock(View *view)
{
    if (g_steal_pointer(&view->dataset))
        pthread_rwlock_unlock(&view->store->mirror.lock);
}

bool view_close(View *view, GError **error)
{
    view_unlock(view);
    if (view->sql == &view->unopened)
        return sql_take_error(view->sql, error);
    return readers_return(&view->store->readers, view->sql, error);
}

Snapshot *view_finish(View *view, Snapshot *snapshot, GError **error)
{
    if (view_close(view, error))
        return snapshot;
    snapshot_free(snapshot);
    return NULL;
}
