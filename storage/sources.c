#include "storage/sources.h"

#include "core/base/account.h"
#include "core/base/memory.h"
#include "storage/feeds.h"

/* What a read takes for a series beside its points and names, up to the reply. */
#define BYTES_PER_SERIES 500

GHashTable *dataset_share_fed_fields(const Dataset *dataset)
{
    return dataset->fed_fields ? g_hash_table_ref(dataset->fed_fields) : NULL;
}

static void source_clear(void *data)
{
    Source *source = data;
    g_free(source->item);
    g_free(source->field);
    run_clear(&source->tail);
    run_clear(&source->stored);
}

GArray *sources_new(void)
{
    GArray *sources = g_array_new(false, false, sizeof(Source));
    g_array_set_clear_func(sources, source_clear);
    return sources;
}

Reach source_reach(const Source *source)
{
    return (Reach){source->from, source->to, source->at_least};
}

void sources_add(View *view, GArray *sources, const StoredSeries *series, const SeriesRange *range)
{
    Source source = {series->id,
                     g_strdup(series->item),
                     g_strdup(series->field),
                     series->now.chunks,
                     {0},
                     range->from,
                     range->to,
                     range->at_least,
                     category_counts_get(view->dataset->categories, series->field) > 0,
                     fed_kind_is_counter(fed_kind(view->dataset->fed_fields, series->field)),
                     .edition = series->now.edition};
    run_append(&source.tail, reach_within(source_reach(&source), series->now.tail), &view->sql->error);
    g_array_append_val(sources, source);
}

Snapshot *sources_start_snapshot(View *view, const GArray *sources)
{
    Snapshot *snapshot = snapshot_new(view->facts.state.timeline);
    snapshot->offsets = view->facts.offsets;
    snapshot->series = TRY_NEW(Series, sources->len, &view->sql->error);
    return snapshot;
}

size_t source_bytes(const char *item, const char *field, size_t points)
{
    return BYTES_PER_SERIES + strlen(item) + strlen(field) + points * BYTES_PER_POINT;
}

void source_finish(View *view, Snapshot *snapshot, Source *source, Run *run)
{
    size_t bytes = source_bytes(source->item, source->field, run->count);
    if (run->count == 0 || !account_charge(bytes, &view->sql->error))
        return;
    if (source->is_counter)
        snapshot_add_counter(snapshot, source->field);
    snapshot->series[snapshot->series_count++] =
        (Series){g_steal_pointer(&source->item), g_steal_pointer(&source->field), run->count,
                 g_renew(int64_t, run->times, run->count), g_renew(double, run->values, run->count)};
    *run = (Run){0};
    if (source->has_categories)
        categories_select(view, &snapshot->series[snapshot->series_count - 1], snapshot);
}

bool source_needs_chunks(const Source *source)
{
    if (!source->chunks.count || source->chunks.first > source->to)
        return false;
    size_t later =
        source->tail.count - times_count_until(source->tail.times, source->tail.count, source->chunks.last);
    return source->chunks.last >= source->from || later < source->at_least;
}
