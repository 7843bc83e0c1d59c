#include "storage/mirror.h"

#include <string.h>

#include "core/base/order.h"
#include "core/base/text_hash.h"

Extent series_extent(const SeriesState *state)
{
    const Run *tail = &state->tail;
    if (tail->count == 0)
        return state->chunks;
    Extent extent = {tail->times[0], tail->times[tail->count - 1], tail->count + state->chunks.count};
    if (state->chunks.count) {
        extent.first = MIN(extent.first, state->chunks.first);
        extent.last = MAX(extent.last, state->chunks.last);
    }
    return extent;
}

bool series_is_live(const SeriesState *state)
{
    return (state->tail.count || state->chunks.count) &&
           (!state->ended || series_extent(state).last > state->ended);
}

static bool shares_tail(const StoredSeries *series)
{
    return series->next.tail.times == series->now.tail.times;
}

void series_clear_tail(StoredSeries *series)
{
    if (!shares_tail(series))
        run_clear(&series->next.tail);
    series->next.tail = (Run){0};
}

bool series_add_to_tail(StoredSeries *series, Run run, GError **error)
{
    Run *tail = &series->next.tail;
    size_t count = tail->count + run.count;
    /* Readers see only the first `now.tail.count` points, so those after them may be written in place. */
    bool appends = count <= tail->capacity && run.times[0] > tail->times[tail->count - 1];
    if (appends || !shares_tail(series))
        return run_overlay(tail, run, error);
    g_auto(Run) copy = {0};
    if (!run_reserve(&copy, 2 * count, error) || !run_merge(&copy, *tail, run, error))
        return false;
    *tail = copy;
    copy = (Run){0};
    return true;
}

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

static int compare_pointed_series(const void *a, const void *b)
{
    return series_compare(*(StoredSeries *const *)a, *(StoredSeries *const *)b);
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
        .series_by_id = g_hash_table_new(g_int64_hash, g_int64_equal),
        .staged = g_ptr_array_new(),
    };
}

void mirror_clear(Mirror *mirror)
{
    g_ptr_array_unref(mirror->staged);
    g_hash_table_destroy(mirror->series_by_id);
    g_hash_table_destroy(mirror->datasets);
}

Dataset *mirror_find(const Mirror *mirror, const char *name, GError **error)
{
    Dataset *dataset = g_hash_table_lookup(mirror->datasets, name);
    if (!dataset || !dataset->now.state.revision)
        return FAIL_NULL(error, ERROR_NOT_FOUND, "there is no dataset \"%s\": post data to it first", name);
    return dataset;
}

static size_t seek(const GPtrArray *sorted, size_t end, const char *item, const char *field)
{
    size_t low = 0;
    while (low < end) {
        size_t middle = low + (end - low) / 2;
        const StoredSeries *series = sorted->pdata[middle];
        if (series_name_compare(series->item, series->field, item, field) < 0)
            low = middle + 1;
        else
            end = middle;
    }
    return low;
}

size_t dataset_seek(const Dataset *dataset, const char *item, const char *field)
{
    return seek(dataset->series, dataset->series->len, item, field);
}

/* Adds the series from `start` on, while they are of `item` if that is not NULL. */
static void match_from(const Dataset *dataset, size_t start, const char *item, const char *const *fields,
                       size_t most, GPtrArray *matches)
{
    for (size_t i = start; i < dataset->series->len && matches->len < most; i++) {
        StoredSeries *series = dataset->series->pdata[i];
        if (item && strcmp(series->item, item) != 0)
            return;
        if (!fields || g_strv_contains(fields, series->field))
            g_ptr_array_add(matches, series);
    }
}

GPtrArray *dataset_match(const Dataset *dataset, const Filter *filter, size_t start, size_t most)
{
    GPtrArray *matches = g_ptr_array_new();
    if (!filter->items) {
        match_from(dataset, start, NULL, filter->names, most, matches);
        return matches;
    }
    size_t count = g_strv_length((char **)filter->items);
    g_autofree const char **items = g_memdup2(filter->items, (count + 1) * sizeof *items);
    qsort(items, count, sizeof *items, order_strings);
    for (size_t i = 0; i < count; i++) {
        size_t first = dataset_seek(dataset, items[i], "");
        if (i == 0 || strcmp(items[i], items[i - 1]) != 0)
            match_from(dataset, MAX(start, first), items[i], filter->names, most, matches);
    }
    return matches;
}

int64_t dataset_newest(const Dataset *dataset, const char *const *fields)
{
    g_autofree const char **all =
        fields ? NULL : (const char **)g_hash_table_get_keys_as_array(dataset->newest, NULL);
    int64_t newest = TIME_EARLIEST;
    for (const char *const *field = fields ? fields : all; *field; field++) {
        const int64_t *time = g_hash_table_lookup(dataset->newest, *field);
        if (time)
            newest = MAX(newest, *time);
    }
    return newest;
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
    g_hash_table_insert(mirror->series_by_id, &series->id, series);
    mirror->last_series = MAX(mirror->last_series, id);
    mirror_stage_series(mirror, series);
    return series;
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
    g_hash_table_remove(mirror->series_by_id, &series->id);
    g_hash_table_remove(series->dataset->by_name, series);
}

/* The caller holds `lock`. */
static void forget_dataset(Mirror *mirror, Dataset *dataset)
{
    for (size_t i = 0; i < dataset->series->len; i++)
        g_hash_table_remove(mirror->series_by_id, &((StoredSeries *)dataset->series->pdata[i])->id);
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

/* Merges from the back, so that one new series among many costs a search and a move. */
static void insert_sorted(GPtrArray *sorted, GPtrArray *added)
{
    size_t end = sorted->len;
    g_ptr_array_sort(added, compare_pointed_series);
    g_ptr_array_set_size(sorted, (int)(end + added->len));
    for (size_t left = added->len; left > 0; left--) {
        StoredSeries *series = added->pdata[left - 1];
        size_t place = seek(sorted, end, series->item, series->field);
        memmove(sorted->pdata + place + left, sorted->pdata + place, (end - place) * sizeof(void *));
        sorted->pdata[place + left - 1] = series;
        end = place;
    }
}

/* After a deletion: forgets the series that are now empty, and finds each field's newest point again. */
static void sweep(Mirror *mirror, Dataset *dataset)
{
    int kept = 0;
    g_hash_table_remove_all(dataset->newest);
    for (size_t i = 0; i < dataset->series->len; i++) {
        StoredSeries *series = dataset->series->pdata[i];
        Extent extent = series_extent(&series->now);
        if (extent.count) {
            note_newest(dataset, series->field, extent.last);
            dataset->series->pdata[kept++] = series;
        } else {
            forget_series(mirror, series);
        }
    }
    g_ptr_array_set_size(dataset->series, kept);
}

static void commit_series(Mirror *mirror, Dataset *dataset)
{
    g_autoptr(GPtrArray) added = g_ptr_array_new();
    bool shrank = false;
    for (size_t i = 0; i < dataset->staged_series->len; i++) {
        StoredSeries *series = dataset->staged_series->pdata[i];
        Extent before = series_extent(&series->now), after = series_extent(&series->next);
        dataset->next.live_series += series_is_live(&series->next) - series_is_live(&series->now);
        if (!shares_tail(series))
            run_clear(&series->now.tail);
        series->now = series->next;
        series->staged = false;
        dataset->next.points += after.count - before.count;
        if (!before.count)
            g_ptr_array_add(added, series);
        if (!after.count || (before.count && after.last < before.last))
            shrank = true;
        else
            note_newest(dataset, series->field, after.last);
    }
    g_ptr_array_set_size(dataset->staged_series, 0);
    insert_sorted(dataset->series, added);
    if (shrank)
        sweep(mirror, dataset);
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
