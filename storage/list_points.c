/* Pages of a dataset's points. */
#include "core/base/account.h"
#include "storage/chunk_scan.h"
#include "storage/points.h"
#include "storage/select.h"
#include "storage/sources.h"

#define MATCHED_AT_ONCE 1024

/* Adds the series if a page can show any of it. Returns how many points it is sure to give. */
static size_t add_to_page(View *view, GArray *sources, const StoredSeries *series, const Filter *filter,
                          const PointKey *after)
{
    SeriesRange range = {.from = filter->from, .to = filter->to};
    Extent whole = series_extent(&series->now);
    if (after && series_name_compare(series->item, series->field, after->item, after->field) == 0) {
        if (after->time >= whole.last)
            return 0;
        range.from = MAX(range.from, after->time + 1);
    }
    if (whole.last < range.from || whole.first > range.to)
        return 0;
    sources_add(view, sources, series, &range);
    if (whole.first >= range.from && whole.last <= range.to)
        return MAX(series->now.chunks.count, series->now.tail.count);
    return whole.first >= range.from || whole.last <= range.to;
}

typedef struct {
    const Filter *filter;
    const PointKey *after;
    size_t limit, most_series;
    bool is_cut;   /* short of the last series, by `most_series` */
    bool has_more; /* points */
} PointPage;

/* The series that a page can reach: it ends once those before are sure to fill it. They are matched a few at
 * a time, so that a page does not pay for all the series after it. */
static GArray *page_sources(View *view, PointPage *page)
{
    GArray *sources = sources_new();
    const PointKey *after = page->after;
    size_t start = after ? dataset_seek(view->dataset, after->item, after->field) : 0, certain = 0;
    page->is_cut = false;
    while (certain <= page->limit && !page->is_cut) {
        g_autoptr(GPtrArray) matches = dataset_match(view->dataset, page->filter, start, MATCHED_AT_ONCE);
        for (size_t i = 0; i < matches->len && certain <= page->limit; i++)
            certain += add_to_page(view, sources, matches->pdata[i], page->filter, after);
        if (matches->len < MATCHED_AT_ONCE)
            break;
        const StoredSeries *last = matches->pdata[matches->len - 1];
        start = dataset_seek(view->dataset, last->item, last->field) + 1;
        page->is_cut = sources->len > page->most_series;
    }
    return sources;
}

static Snapshot *read_page(Store *store, const char *dataset, PointPage *page, GError **error)
{
    View view;
    if (!view_open(&view, store, dataset, error))
        return NULL;
    g_autoptr(GArray) sources = page_sources(&view, page);
    view_unlock(&view);

    Snapshot *snapshot = sources_start_snapshot(&view, sources);
    size_t left = page->limit;
    ChunkScan scan = {.query.sql = view.sql};
    for (size_t i = 0; i < sources->len && !page->has_more && sql_ok(view.sql); i++) {
        Source *source = &g_array_index(sources, Source, i);
        g_auto(Run) run = {0};
        if (source_needs_chunks(source) && source->chunks.count <= SHORT_SERIES) {
            chunk_scan_read(&scan, source->id, source->chunks.count);
            run_append(&run, run_between(scan.points, source->from, source->to), &view.sql->error);
        } else if (source_needs_chunks(source)) {
            chunks_read(view.sql, source->id, source->chunks, source->from, source->to, left + 1, &run);
        }
        run_overlay(&run, source->tail, &view.sql->error);
        page->has_more = run.count > left;
        run.count = MIN(run.count, left);
        left -= run.count;
        source_finish(&view, snapshot, source, &run);
    }
    chunk_scan_end(&scan);
    return view_finish(&view, snapshot, error);
}

static void discard_page(Snapshot *snapshot)
{
    for (const Series *one = snapshot->series; one < snapshot->series + snapshot->series_count; one++)
        account_refund(source_bytes(one->item, one->field, one->count));
    snapshot_free(snapshot);
}

/* The mirror cannot tell whether a series has a point in a span within its own. Most do, so a page tries as
 * many series as it has points, and starts over with more while that leaves it short. */
Snapshot *store_list_points(Store *store, const char *dataset, const Filter *filter, const PointKey *after,
                            size_t limit, bool *more, GError **error)
{
    limit = MIN(limit, SIZE_MAX - 1);
    PointPage page = {filter, after, limit, .most_series = limit};
    Snapshot *snapshot;
    while ((snapshot = read_page(store, dataset, &page, error)) && page.is_cut && !page.has_more) {
        discard_page(snapshot);
        page.most_series = 4 * MAX(page.most_series, MATCHED_AT_ONCE);
    }
    *more = page.has_more;
    return snapshot;
}
