#include "storage/points.h"

#include "storage/eraser.h"
#include "storage/internal.h"

static void write_points(Store *store, void *argument)
{
    const Post *post = argument;
    size_t count = snapshot_point_count(post->table);
    Dataset *dataset = access_for_post(store, post, count * (sizeof(int64_t) + sizeof(double)));
    if (!dataset || count == 0 || !series_cap_check(store, dataset, post->table) ||
        !retention_check_table(store->sql, dataset, post->table))
        return;
    g_autoptr(GPtrArray) owned = g_ptr_array_new_with_free_func(g_free);
    const Snapshot *coded = categories_encode(store, dataset, post->table, owned);
    if (!sql_ok(store->sql))
        return;
    log_write(&store->log, dataset, coded);
    access_count_write(store, dataset);
    dataset->next.state.points_written += count;
    offsets_merge(&dataset->next.offsets, &post->table->offsets);
}

bool store_write_points(Store *store, const char *dataset, const Snapshot *table, const char *reading,
                        GError **error)
{
    return store_write(store, write_points, &(Post){dataset, table, reading, 0}, error);
}

void points_delete(Store *store, void *argument)
{
    Deletion *deletion = argument;
    const Filter *filter = deletion->filter;
    Dataset *dataset = access_existing(store, deletion->name);
    if (!dataset)
        return;
    g_autoptr(GPtrArray) matches = dataset_match(dataset, filter, 0, SIZE_MAX);
    Eraser eraser;
    eraser_begin(&eraser, &store->log);
    for (size_t i = 0; i < matches->len && sql_ok(store->sql) && !deletion->unfinished; i++) {
        StoredSeries *series = matches->pdata[i];
        size_t left = deletion->most - deletion->deleted;
        int64_t to = filter->to;
        if (series->next.chunks.count > left)
            to = chunks_reach(store->sql, series->id, series->next.chunks, filter->from, to, left);
        deletion->deleted += eraser_delete(&eraser, series, filter->from, to);
        deletion->unfinished = to < filter->to || deletion->deleted >= deletion->most;
    }
    eraser_finish(&eraser);
    if (deletion->deleted) {
        categories_drop_unused(store, dataset);
        access_count_write(store, dataset);
        store->log.next.holds_deleted |= store->log.next.size.rows > 0;
    }
}

bool store_delete_points(Store *store, const char *dataset, const Filter *filter, size_t *deleted,
                         GError **error)
{
    return deletion_run(store, DELETE_POINTS, dataset, filter, deleted, error);
}
