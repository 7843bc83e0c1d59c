#include <string.h>

#include "core/base/memory.h"
#include "core/series/spacing.h"
#include "storage/eraser.h"
#include "storage/internal.h"

bool store_dataset_state(Store *store, const char *name, DatasetState *state)
{
    pthread_mutex_lock(&store->mirror.brief);
    const Dataset *dataset = mirror_find(&store->mirror, name, NULL);
    *state = dataset ? dataset->now.state : (DatasetState){0};
    pthread_mutex_unlock(&store->mirror.brief);
    return dataset != NULL;
}

EmbeddingState store_embedding_state(Store *store, const char *name)
{
    pthread_mutex_lock(&store->mirror.brief);
    const Dataset *dataset = mirror_find(&store->mirror, name, NULL);
    EmbeddingState state = dataset ? vectors_state(store, &dataset->now) : (EmbeddingState){0};
    pthread_mutex_unlock(&store->mirror.brief);
    return state;
}

void dataset_record_free(DatasetRecord *record)
{
    if (!record)
        return;
    g_free(record->name);
    g_free(record->reading);
    g_free(record);
}

static DatasetRecord *record_of(const Store *store, const Dataset *dataset)
{
    const DatasetFacts *facts = &dataset->now;
    DatasetRecord *record = g_new(DatasetRecord, 1);
    *record = (DatasetRecord){
        .name = g_strdup(dataset->name),
        .state = facts->state,
        .has_times = facts->has_times,
        .retention = facts->retention,
        .created = dataset->created,
        .series = facts->series,
        .live_series = facts->live_series,
        .points_over_cap = facts->points_over_cap,
        .points = facts->points,
        .documents = facts->documents,
        .embedding = vectors_state(store, facts),
        .attributes = facts->attributes,
        .has_categories = dataset->categories && g_hash_table_size(dataset->categories),
    };
    return record;
}

DatasetRecord *store_dataset(Store *store, const char *name, GError **error)
{
    if (!mirror_lock(&store->mirror, error))
        return NULL;
    const Dataset *dataset = mirror_find(&store->mirror, name, error);
    DatasetRecord *record = NULL;
    if (dataset && access_check_open(name, &dataset->now, error)) {
        record = record_of(store, dataset);
        record->reading = g_strdup(dataset->reading);
    }
    pthread_rwlock_unlock(&store->mirror.lock);
    return record;
}

static int compare_records(const void *a, const void *b)
{
    return strcmp((*(DatasetRecord *const *)a)->name, (*(DatasetRecord *const *)b)->name);
}

GPtrArray *store_datasets(Store *store)
{
    GPtrArray *records = g_ptr_array_new_with_free_func((GDestroyNotify)dataset_record_free);
    GHashTableIter each;
    const Dataset *dataset;
    pthread_rwlock_rdlock(&store->mirror.lock);
    g_hash_table_iter_init(&each, store->mirror.datasets);
    while (g_hash_table_iter_next(&each, NULL, (void **)&dataset)) {
        if (dataset->now.state.revision)
            g_ptr_array_add(records, record_of(store, dataset));
    }
    pthread_rwlock_unlock(&store->mirror.lock);
    g_ptr_array_sort(records, compare_records);
    return records;
}

typedef struct {
    const char *name;
    const DatasetSettings *settings;
    bool leaves_to_sweep;
} Configuration;

static void configure(Store *store, void *argument)
{
    const Configuration *configuration = argument;
    const DatasetSettings *settings = configuration->settings;
    Dataset *dataset = access_or_create(store, configuration->name);
    if (!dataset)
        return;
    mirror_revise(&store->mirror, dataset);
    if (settings->sets_zone)
        dataset->next.state.timeline.zone = settings->zone;
    if (settings->sets_retention) {
        dataset->next.retention = settings->retention;
        dataset->next.retention_is_default = false;
    }
    if (retention_check(store->sql, dataset->name, &dataset->next) && !configuration->leaves_to_sweep)
        retention_apply(store, dataset);
}

bool store_configure_dataset(Store *store, const char *name, const DatasetSettings *settings, GError **error)
{
    g_autoptr(GError) failure = NULL;
    if (store_write_alone(store, configure, &(Configuration){name, settings, false}, &failure))
        return true;
    /* The sweeps delete in slices, which need less room. */
    if (settings->sets_retention && g_error_matches(failure, FORECASTD_ERROR, ERROR_NO_SPACE))
        return store_write_to_free(store, configure, &(Configuration){name, settings, true}, error);
    g_propagate_error(error, g_steal_pointer(&failure));
    return false;
}

static bool check_unused(Sql *sql, const char *name)
{
    g_auto(Query) query = QUERY(
        sql, "SELECT group_concat(name, ', ') FROM (SELECT name FROM models WHERE dataset = ? ORDER BY name)",
        SQL_TEXT(name));
    if (query_next(&query) && query_text(&query, 0))
        return sql_fail(sql, ERROR_CONFLICT,
                        "dataset \"%s\" is used by these models, so delete them first: %s", name,
                        query_text(&query, 0));
    return sql_ok(sql);
}

/* By their ids, since a search by dataset would read the series of all the others. Most ids come in runs. */
static void delete_series(Store *store, const Dataset *dataset)
{
    size_t count = dataset->series->len;
    g_autofree int64_t *ids = TRY_NEW(int64_t, count, &store->sql->error);
    if (!ids)
        return;
    for (size_t i = 0; i < count; i++)
        ids[i] = ((const StoredSeries *)dataset->series->pdata[i])->id;
    integers_sort(ids, count);
    Eraser eraser;
    eraser_begin(&eraser, &store->log);
    for (size_t i = 0; i < count; i++)
        eraser_drop(&eraser, ids[i]);
    eraser_finish(&eraser);
}

/* Returns whether the dataset had any rows. */
static bool delete_some_rows(Store *store, Deletion *deletion)
{
    Operation *const kinds[] = {points_delete, documents_delete, attributes_delete};
    for (size_t i = 0; i < G_N_ELEMENTS(kinds) && !deletion->deleted; i++)
        kinds[i](store, deletion);
    deletion->unfinished = deletion->deleted > 0;
    return deletion->unfinished;
}

void datasets_delete(Store *store, void *argument)
{
    static const char *const deletions[] = {
        "DELETE FROM documents WHERE dataset = ?",  "DELETE FROM attribute_blocks WHERE dataset = ?",
        "DELETE FROM categories WHERE dataset = ?", "DELETE FROM fed_fields WHERE dataset = ?",
        "DELETE FROM readings WHERE dataset = ?",   "DELETE FROM datasets WHERE id = ?",
    };
    Deletion *deletion = argument;
    Dataset *dataset = access_existing(store, deletion->name);
    if (!dataset || !check_unused(store->sql, deletion->name) ||
        (deletion->most < WHOLE_DELETION && delete_some_rows(store, deletion)))
        return;
    delete_series(store, dataset);
    for (size_t i = 0; i < G_N_ELEMENTS(deletions); i++)
        SQL_RUN(store->sql, deletions[i], SQL_INT(dataset->id));
    store->log.next.holds_deleted |= store->log.next.size.rows > 0;
    mirror_drop_dataset(&store->mirror, dataset);
}

bool store_delete_dataset(Store *store, const char *name, GError **error)
{
    return deletion_run(store, DELETE_DATASET, name, &FILTER_ALL, &(size_t){0}, error);
}
