/* The snapshot of a selection. A small read that finds the ends of its chunks kept needs no transaction. */
#include "storage/select.h"

#include "core/base/account.h"
#include "core/base/haste.h"
#include "storage/points.h"
#include "storage/sources.h"

static KeptPointsKey key_of(const Source *source)
{
    return (KeptPointsKey){source->id, source->edition};
}

static void keep_stored(View *view, const Source *source)
{
    Run taken = reach_within(source_reach(source), source->stored);
    if (source->to < source->chunks.last || !taken.count)
        return;
    int64_t since = taken.count == source->chunks.count ? TIME_EARLIEST : MIN(source->from, taken.times[0]);
    kept_points_put(view->store->kept_points, key_of(source), since, taken);
}

static void read_range(View *view, Source *source, bool keeps, Snapshot *snapshot)
{
    Sql *sql = view->sql;
    Run *run = &source->stored;
    /* A series that is read whole may be too long to be read first and charged afterwards. */
    bool is_whole = source->from <= source->chunks.first && source->to >= source->chunks.last;
    size_t expected = is_whole ? source->chunks.count * BYTES_PER_POINT : 0;
    if (!account_charge(expected, &sql->error))
        return;
    account_refund(expected);
    if (!source->has_stored) {
        chunks_read_back(sql, source->id, source->chunks, source->from, source->to, source->at_least, run);
        if (keeps && sql_ok(sql))
            keep_stored(view, source);
    }
    if (!run_overlay(run, source->tail, &sql->error))
        return;
    run_drop_front(run, run->count - reach_within(source_reach(source), *run).count);
    source_finish(view, snapshot, source, run);
}

static const StoredSeries *find_series(const Dataset *dataset, const char *item, const char *field)
{
    size_t place = dataset_seek(dataset, item, field);
    const StoredSeries *series = place < dataset->series->len ? dataset->series->pdata[place] : NULL;
    return series && series_name_compare(series->item, series->field, item, field) == 0 ? series : NULL;
}

typedef struct {
    const Selection *selection;
    GArray *sources;
} Gathering;

static bool gather_sources(View *view, void *context)
{
    const Selection *selection = ((Gathering *)context)->selection;
    GArray *sources = g_array_set_size(((Gathering *)context)->sources, 0);
    bool is_small = selection->count <= FEW_SERIES;
    bool needs_file =
        (selection->documents && view->facts.documents) || (selection->attributes && view->facts.attributes);
    for (size_t i = 0; i < selection->count && sql_ok(view->sql); i++) {
        const SeriesRange *range = &selection->ranges[i];
        const StoredSeries *series = find_series(view->dataset, range->item, range->field);
        if (!series)
            continue;
        sources_add(view, sources, series, range);
        Source *source = &g_array_index(sources, Source, sources->len - 1);
        source->has_stored = !source_needs_chunks(source) ||
                             (is_small && kept_points_get(view->store->kept_points, key_of(source),
                                                          source_reach(source), &source->stored));
        needs_file |= !source->has_stored || source->has_categories;
    }
    return needs_file;
}

Snapshot *store_snapshot(Store *store, const char *dataset, const Selection *selection, GError **error)
{
    View view;
    bool is_small = selection->count <= FEW_SERIES;
    g_autoptr(GArray) sources = sources_new();
    if (!haste_allows(is_small, error) ||
        !view_open_with(&view, store, dataset, gather_sources, &(Gathering){selection, sources}, error))
        return NULL;
    GHashTable *fed_fields = dataset_share_fed_fields(view.dataset);
    view_unlock(&view);

    Snapshot *snapshot = sources_start_snapshot(&view, sources);
    snapshot->fed_fields = fed_fields;
    for (size_t i = 0; i < sources->len && sql_ok(view.sql); i++)
        read_range(&view, &g_array_index(sources, Source, i), is_small, snapshot);
    if (selection->documents && view.facts.documents)
        documents_select(&view, selection, snapshot);
    if (selection->attributes && view.facts.attributes)
        attributes_select(&view, selection, snapshot);
    return view_finish(&view, snapshot, error);
}
