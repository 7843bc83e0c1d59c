#include "storage/mirror.h"

#include <string.h>

#include "core/base/haste.h"
#include "core/base/text_hash.h"
#include "storage/series_order.h"

static void series_free(void *data)
{
    StoredSeries *series = data;
    series_clear_tail(series);
    run_clear(&series->now.tail);
    g_free(series);
}

static unsigned series_hash(const void *data)
{
    const StoredSeries *series = data;
    return text_hash(series->item, strlen(series->item), text_hash(series->field, strlen(series->field), 0));
}

static int series_compare(const StoredSeries *a, const StoredSeries *b)
{
    return series_name_compare(a->item, a->field, b->item, b->field);
}

static gboolean series_equal(const void *a, const void *b)
{
    return series_compare(a, b) == 0;
}

static void dataset_free(void *data)
{
    Dataset *dataset = data;
    g_ptr_array_unref(dataset->series);
    g_ptr_array_unref(dataset->staged_series);
    g_hash_table_destroy(dataset->newest);
    g_hash_table_destroy(dataset->by_name);
    g_clear_pointer(&dataset->categories, g_hash_table_unref);
    g_clear_pointer(&dataset->fed_fields, g_hash_table_unref);
    g_free(dataset->reading);
    g_free(dataset->next_reading);
    g_free(dataset->name);
    g_free(dataset);
}

void mirror_init(Mirror *mirror)
{
    /* Overlapping readers must not keep a commit from being published. */
    *mirror = (Mirror){
        .lock = PTHREAD_RWLOCK_WRITER_NONRECURSIVE_INITIALIZER_NP,
        .brief = PTHREAD_MUTEX_INITIALIZER,
        .datasets = g_hash_table_new_full(string_hash, g_str_equal, NULL, dataset_free),
        .series_by_id = g_hash_table_new(NULL, NULL),
        .tailed = g_hash_table_new(NULL, NULL),
        .staged = g_ptr_array_new(),
    };
}

void mirror_clear(Mirror *mirror)
{
    g_ptr_array_unref(mirror->staged);
    g_hash_table_destroy(mirror->series_by_id);
    g_hash_table_destroy(mirror->tailed);
    g_hash_table_destroy(mirror->datasets);
}

bool mirror_lock(Mirror *mirror, GError **error)
{
    if (haste_is_on())
        return haste_allows(true, error) && haste_allows(pthread_rwlock_tryrdlock(&mirror->lock) == 0, error);
    pthread_rwlock_rdlock(&mirror->lock);
    return true;
}

void mirror_stage(Mirror *mirror, Dataset *dataset)
{
    if (dataset->staged)
        return;
    dataset->staged = true;
    g_ptr_array_add(mirror->staged, dataset);
}

void mirror_revise(Mirror *mirror, Dataset *dataset)
{
    mirror_stage(mirror, dataset);
    dataset->next.state.revision = ++mirror->last_revision;
}

Dataset *mirror_add_dataset(Mirror *mirror, int64_t id, const char *name, int64_t created)
{
    Dataset *dataset = g_new(Dataset, 1);
    *dataset = (Dataset){
        .id = id,
        .created = created,
        .name = g_strdup(name),
        .series = g_ptr_array_new(),
        .newest = g_hash_table_new_full(string_hash, g_str_equal, g_free, g_free),
        .by_name = g_hash_table_new_full(series_hash, series_equal, series_free, NULL),
        .staged_series = g_ptr_array_new(),
    };
    pthread_rwlock_wrlock(&mirror->lock);
    pthread_mutex_lock(&mirror->brief);
    g_hash_table_insert(mirror->datasets, dataset->name, dataset);
    pthread_mutex_unlock(&mirror->brief);
    pthread_rwlock_unlock(&mirror->lock);
    mirror_revise(mirror, dataset);
    return dataset;
}

void mirror_drop_dataset(Mirror *mirror, Dataset *dataset)
{
    mirror_stage(mirror, dataset);
    dataset->next.state.revision = 0;
}

void mirror_count_categories(Mirror *mirror, Dataset *dataset, const char *field, size_t count)
{
    mirror_stage(mirror, dataset);
    if (!dataset->next_categories)
        dataset->next_categories = category_counts_copy(dataset->categories);
    category_counts_set(&dataset->next_categories, field, count);
}

void mirror_stage_series(Mirror *mirror, StoredSeries *series)
{
    if (series->staged)
        return;
    series->staged = true;
    g_ptr_array_add(series->dataset->staged_series, series);
    mirror_stage(mirror, series->dataset);
}

StoredSeries *mirror_add_series(Mirror *mirror, Dataset *dataset, int64_t id, const char *item,
                                const char *field)
{
    /* The names follow the series in memory, since every write compares them. */
    size_t item_size = strlen(item) + 1, field_size = strlen(field) + 1;
    StoredSeries *series = g_malloc(sizeof *series + item_size + field_size);
    char *names = (char *)(series + 1);
    *series = (StoredSeries){.id = id,
                             .dataset = dataset,
                             .item = memcpy(names, item, item_size),
                             .field = memcpy(names + item_size, field, field_size)};
    g_hash_table_add(dataset->by_name, series);
    g_hash_table_insert(mirror->series_by_id, GSIZE_TO_POINTER(series->id), series);
    mirror->last_series = MAX(mirror->last_series, id);
    mirror_stage_series(mirror, series);
    return series;
}

StoredSeries *mirror_series_by_id(const Mirror *mirror, int64_t id)
{
    return g_hash_table_lookup(mirror->series_by_id, GSIZE_TO_POINTER(id));
}

StoredSeries *dataset_find_series(const Dataset *dataset, const char *item, const char *field)
{
    return g_hash_table_lookup(dataset->by_name,
                               &(StoredSeries){.item = (char *)item, .field = (char *)field});
}

StoredSeries *mirror_series(Mirror *mirror, Dataset *dataset, const char *item, const char *field)
{
    StoredSeries *series = dataset_find_series(dataset, item, field);
    if (!series)
        return mirror_add_series(mirror, dataset, mirror->last_series + 1, item, field);
    mirror_stage_series(mirror, series);
    return series;
}

static void forget_series(Mirror *mirror, StoredSeries *series)
{
    g_hash_table_remove(mirror->series_by_id, GSIZE_TO_POINTER(series->id));
    g_hash_table_remove(series->dataset->by_name, series);
}

/* The caller holds `lock`. */
static void forget_dataset(Mirror *mirror, Dataset *dataset)
{
    for (size_t i = 0; i < dataset->series->len; i++) {
        const StoredSeries *series = dataset->series->pdata[i];
        g_hash_table_remove(mirror->series_by_id, GSIZE_TO_POINTER(series->id));
        g_hash_table_remove(mirror->tailed, series);
    }
    pthread_mutex_lock(&mirror->brief);
    g_hash_table_steal(mirror->datasets, dataset->name);
    pthread_mutex_unlock(&mirror->brief);
    dataset_free(dataset);
}

static void note_newest(Dataset *dataset, const char *field, int64_t time)
{
    int64_t *newest = g_hash_table_lookup(dataset->newest, field);
    if (newest)
        *newest = MAX(*newest, time);
    else
        g_hash_table_insert(dataset->newest, g_strdup(field), g_memdup2(&time, sizeof time));
}

static void find_newest(Dataset *dataset)
{
    g_hash_table_remove_all(dataset->newest);
    for (size_t i = 0; i < dataset->series->len; i++) {
        const StoredSeries *series = dataset->series->pdata[i];
        note_newest(dataset, series->field, series_extent(&series->now).last);
    }
}

static bool is_newest(const Dataset *dataset, const char *field, int64_t time)
{
    const int64_t *newest = g_hash_table_lookup(dataset->newest, field);
    return newest && *newest == time;
}

static void commit_series(Mirror *mirror, Dataset *dataset)
{
    g_autoptr(GPtrArray) added = g_ptr_array_new(), emptied = g_ptr_array_new();
    bool lost_newest = false;
    for (size_t i = 0; i < dataset->staged_series->len; i++) {
        StoredSeries *series = dataset->staged_series->pdata[i];
        Extent before = series_extent(&series->now), after = series_extent(&series->next);
        dataset->next.live_series += series_is_live(&series->next) - series_is_live(&series->now);
        if (series->next.tail.count && !series->now.tail.count)
            g_hash_table_add(mirror->tailed, series);
        else if (series->now.tail.count && !series->next.tail.count)
            g_hash_table_remove(mirror->tailed, series);
        if (!series_shares_tail(series))
            run_clear(&series->now.tail);
        if (series->next.chunks.count != series->now.chunks.count)
            series->next.edition = ++mirror->last_edition;
        series->now = series->next;
        series->staged = false;
        dataset->next.points += after.count - before.count;
        if (!before.count)
            g_ptr_array_add(added, series);
        if (!after.count)
            g_ptr_array_add(emptied, series);
        if (before.count && (!after.count || after.last < before.last))
            lost_newest = lost_newest || is_newest(dataset, series->field, before.last);
        else if (after.count)
            note_newest(dataset, series->field, after.last);
    }
    g_ptr_array_set_size(dataset->staged_series, 0);
    series_order_insert(dataset->series, added);
    series_order_remove(dataset->series, emptied);
    for (size_t i = 0; i < emptied->len; i++)
        forget_series(mirror, emptied->pdata[i]);
    if (lost_newest)
        find_newest(dataset);
    dataset->next.series = dataset->series->len;
}

void mirror_commit(Mirror *mirror, GPtrArray *revised)
{
    if (mirror->staged->len == 0)
        return;
    pthread_rwlock_wrlock(&mirror->lock);
    for (size_t i = 0; i < mirror->staged->len; i++) {
        Dataset *dataset = mirror->staged->pdata[i];
        if (dataset->next.state.revision != dataset->now.state.revision)
            g_ptr_array_add(revised, g_strdup(dataset->name));
        commit_series(mirror, dataset);
        if (dataset->next_categories) {
            g_clear_pointer(&dataset->categories, g_hash_table_unref);
            dataset->categories = g_steal_pointer(&dataset->next_categories);
        }
        if (dataset->next_fed_fields) {
            g_clear_pointer(&dataset->fed_fields, g_hash_table_unref);
            dataset->fed_fields = g_steal_pointer(&dataset->next_fed_fields);
        }
        if (dataset->next_reading) {
            g_free(dataset->reading);
            dataset->reading = g_steal_pointer(&dataset->next_reading);
        }
        dataset->staged = false;
        pthread_mutex_lock(&mirror->brief);
        dataset->now = dataset->next;
        pthread_mutex_unlock(&mirror->brief);
        if (!dataset->now.state.revision)
            forget_dataset(mirror, dataset);
    }
    pthread_rwlock_unlock(&mirror->lock);
    g_ptr_array_set_size(mirror->staged, 0);
}

static void rollback_series(Mirror *mirror, StoredSeries *series)
{
    series_clear_tail(series);
    series->next = series->now;
    series->staged = false;
    if (!series_extent(&series->now).count)
        forget_series(mirror, series);
}

void mirror_rollback(Mirror *mirror)
{
    for (size_t i = 0; i < mirror->staged->len; i++) {
        Dataset *dataset = mirror->staged->pdata[i];
        for (size_t k = 0; k < dataset->staged_series->len; k++)
            rollback_series(mirror, dataset->staged_series->pdata[k]);
        g_ptr_array_set_size(dataset->staged_series, 0);
        g_clear_pointer(&dataset->next_categories, g_hash_table_unref);
        g_clear_pointer(&dataset->next_fed_fields, g_hash_table_unref);
        g_clear_pointer(&dataset->next_reading, g_free);
        dataset->next = dataset->now;
        dataset->staged = false;
        if (!dataset->now.state.revision) {
            pthread_rwlock_wrlock(&mirror->lock);
            forget_dataset(mirror, dataset);
            pthread_rwlock_unlock(&mirror->lock);
        }
    }
    g_ptr_array_set_size(mirror->staged, 0);
}
