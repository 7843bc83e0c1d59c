/* Reading points. Under the mirror's lock a read copies only the tails that it needs; it reads the chunks
 * afterwards, in a transaction at the same commit, and lays the tails over them. A small read that finds
 * the ends of its chunks kept needs no transaction. */
#include "storage/select.h"

#include "core/base/account.h"
#include "core/base/haste.h"
#include "core/base/memory.h"
#include "storage/chunk_scan.h"
#include "storage/feeds.h"
#include "storage/internal.h"
#include "storage/points.h"

/* What a read takes for a series beside its points and names, from the catalog to the reply. */
#define BYTES_PER_ENTRY 160
#define BYTES_PER_SERIES 500
#define BYTES_PER_POINT (sizeof(int64_t) + sizeof(double))

#define MATCHED_AT_ONCE 1024
/* A read of more series is not made in haste, and keeps no points. */
#define FEW_SERIES 64

static GHashTable *share_fed_fields(const Dataset *dataset)
{
    return dataset->fed_fields ? g_hash_table_ref(dataset->fed_fields) : NULL;
}

static Catalog *catalog_of(const Store *store, const Dataset *dataset, const GPtrArray *series,
                           GError **error)
{
    EmbeddingState embedding = vectors_state(store, &dataset->now);
    g_autoptr(Catalog) catalog = g_new(Catalog, 1);
    *catalog = (Catalog){.timeline = dataset->now.state.timeline,
                         .entries = TRY_NEW(CatalogEntry, series->len, error),
                         .embedded_documents = embedding.embedded,
                         .embedding_width = embedding.width,
                         .attributes = dataset->now.attributes,
                         .categories = category_counts_copy(dataset->categories),
                         .fed_fields = share_fed_fields(dataset)};
    if (!catalog->entries)
        return NULL;
    for (size_t i = 0; i < series->len; i++) {
        const StoredSeries *stored = series->pdata[i];
        Extent extent = series_extent(&stored->now);
        catalog->entries[catalog->count++] = (CatalogEntry){g_strdup(stored->item), g_strdup(stored->field),
                                                            extent.first, extent.last, extent.count};
    }
    return g_steal_pointer(&catalog);
}

/* Only once it is made, since a charge may wait and the mirror must not. */
static bool charge_catalog(const Catalog *catalog, GError **error)
{
    size_t bytes = catalog->count * BYTES_PER_ENTRY;
    for (const CatalogEntry *entry = catalog->entries; entry < catalog->entries + catalog->count; entry++)
        bytes += strlen(entry->item) + strlen(entry->field);
    return account_charge(bytes, error);
}

Catalog *store_catalog(Store *store, const char *name, const char *const *items, GError **error)
{
    size_t count = items ? g_strv_length((char **)items) : 0;
    g_autofree const char **with_shared = g_new0(const char *, count + 2);
    for (size_t i = 0; i <= count; i++)
        with_shared[i] = i < count ? items[i] : "";

    if (!mirror_lock(&store->mirror, error))
        return NULL;
    const Dataset *dataset = mirror_find(&store->mirror, name, error);
    size_t most = haste_is_on() ? FEW_SERIES + 1 : SIZE_MAX;
    g_autoptr(GPtrArray) series =
        dataset ? dataset_match(dataset, &(Filter){.items = items ? with_shared : NULL}, 0, most) : NULL;
    g_autoptr(Catalog) catalog =
        series && haste_allows(series->len < most, error) ? catalog_of(store, dataset, series, error) : NULL;
    pthread_rwlock_unlock(&store->mirror.lock);
    return catalog && charge_catalog(catalog, error) ? g_steal_pointer(&catalog) : NULL;
}

int64_t store_newest(Store *store, const char *name, const char *const *fields)
{
    if (!mirror_lock(&store->mirror, NULL))
        return TIME_EARLIEST;
    const Dataset *dataset = mirror_find(&store->mirror, name, NULL);
    int64_t newest = dataset ? dataset_newest(dataset, fields) : TIME_EARLIEST;
    pthread_rwlock_unlock(&store->mirror.lock);
    return newest;
}

FieldType store_field_type(Store *store, const char *name, const char *field)
{
    pthread_rwlock_rdlock(&store->mirror.lock);
    const Dataset *dataset = mirror_find(&store->mirror, name, NULL);
    FieldType type = FIELD_ABSENT;
    if (dataset && g_hash_table_contains(dataset->newest, field))
        type = category_counts_get(dataset->categories, field) ? FIELD_OF_CATEGORIES : FIELD_OF_NUMBERS;
    pthread_rwlock_unlock(&store->mirror.lock);
    return type;
}

/* What a read keeps of a series once the mirror is unlocked. */
typedef struct {
    int64_t id;
    char *item, *field;
    Extent chunks;
    Run tail;
    int64_t from, to;
    size_t at_least;
    bool has_categories, is_counter;
    uint64_t edition;
    bool has_stored;
    Run stored; /* what it takes of the chunks */
} Source;

static void source_clear(void *data)
{
    Source *source = data;
    g_free(source->item);
    g_free(source->field);
    run_clear(&source->tail);
    run_clear(&source->stored);
}

static GArray *sources_new(void)
{
    GArray *sources = g_array_new(false, false, sizeof(Source));
    g_array_set_clear_func(sources, source_clear);
    return sources;
}

static Reach reach_of(const Source *source)
{
    return (Reach){source->from, source->to, source->at_least};
}

static void add_source(View *view, GArray *sources, const StoredSeries *series, const SeriesRange *range)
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
    run_append(&source.tail, reach_within(reach_of(&source), series->now.tail), &view->sql->error);
    g_array_append_val(sources, source);
}

static Snapshot *snapshot_for(View *view, const GArray *sources)
{
    Snapshot *snapshot = snapshot_new(view->facts.state.timeline);
    snapshot->offsets = view->facts.offsets;
    snapshot->series = TRY_NEW(Series, sources->len, &view->sql->error);
    return snapshot;
}

static size_t series_bytes(const char *item, const char *field, size_t points)
{
    return BYTES_PER_SERIES + strlen(item) + strlen(field) + points * BYTES_PER_POINT;
}

/* Takes the source's names and the run's points, unless it has none. */
static void add_series(View *view, Snapshot *snapshot, Source *source, Run *run)
{
    size_t bytes = series_bytes(source->item, source->field, run->count);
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

static bool needs_chunks(const Source *source)
{
    if (!source->chunks.count || source->chunks.first > source->to)
        return false;
    size_t later =
        source->tail.count - times_count_until(source->tail.times, source->tail.count, source->chunks.last);
    return source->chunks.last >= source->from || later < source->at_least;
}

static KeptPointsKey key_of(const Source *source)
{
    return (KeptPointsKey){source->id, source->edition};
}

static void keep_stored(View *view, const Source *source)
{
    Run taken = reach_within(reach_of(source), source->stored);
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
    run_drop_front(run, run->count - reach_within(reach_of(source), *run).count);
    add_series(view, snapshot, source, run);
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
        add_source(view, sources, series, range);
        Source *source = &g_array_index(sources, Source, sources->len - 1);
        source->has_stored =
            !needs_chunks(source) || (is_small && kept_points_get(view->store->kept_points, key_of(source),
                                                                  reach_of(source), &source->stored));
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
    GHashTable *fed_fields = share_fed_fields(view.dataset);
    view_unlock(&view);

    Snapshot *snapshot = snapshot_for(&view, sources);
    snapshot->fed_fields = fed_fields;
    for (size_t i = 0; i < sources->len && sql_ok(view.sql); i++)
        read_range(&view, &g_array_index(sources, Source, i), is_small, snapshot);
    if (selection->documents && view.facts.documents)
        documents_select(&view, selection, snapshot);
    if (selection->attributes && view.facts.attributes)
        attributes_select(&view, selection, snapshot);
    return view_finish(&view, snapshot, error);
}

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
    add_source(view, sources, series, &range);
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

    Snapshot *snapshot = snapshot_for(&view, sources);
    size_t left = page->limit;
    ChunkScan scan = {.query.sql = view.sql};
    for (size_t i = 0; i < sources->len && !page->has_more && sql_ok(view.sql); i++) {
        Source *source = &g_array_index(sources, Source, i);
        g_auto(Run) run = {0};
        if (needs_chunks(source) && source->chunks.count <= SHORT_SERIES) {
            chunk_scan_read(&scan, source->id, source->chunks.count);
            run_append(&run, run_between(scan.points, source->from, source->to), &view.sql->error);
        } else if (needs_chunks(source)) {
            chunks_read(view.sql, source->id, source->chunks, source->from, source->to, left + 1, &run);
        }
        run_overlay(&run, source->tail, &view.sql->error);
        page->has_more = run.count > left;
        run.count = MIN(run.count, left);
        left -= run.count;
        add_series(&view, snapshot, source, &run);
    }
    chunk_scan_end(&scan);
    return view_finish(&view, snapshot, error);
}

static void discard_page(Snapshot *snapshot)
{
    for (const Series *one = snapshot->series; one < snapshot->series + snapshot->series_count; one++)
        account_refund(series_bytes(one->item, one->field, one->count));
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

/* How many points of the tail stand in for one of a chunk. */
static size_t count_rewritten(Sql *sql, const Source *source)
{
    const Run *tail = &source->tail;
    g_auto(Run) run = {0};
    chunks_read(sql, source->id, source->chunks, tail->times[0], tail->times[tail->count - 1], SIZE_MAX,
                &run);
    size_t apart = run.count + tail->count;
    return run_overlay(&run, *tail, &sql->error) ? apart - run.count : 0;
}

Catalog *store_census(Store *store, const char *dataset, GError **error)
{
    View view;
    if (!view_open(&view, store, dataset, error))
        return NULL;
    const GPtrArray *all = view.dataset->series;
    g_autoptr(Catalog) catalog = catalog_of(store, view.dataset, all, &view.sql->error);
    g_autoptr(GArray) sources = sources_new();
    g_autoptr(GPtrArray) entries = g_ptr_array_new();
    for (size_t i = 0; catalog && i < all->len; i++) {
        const StoredSeries *series = all->pdata[i];
        Extent chunks = series->now.chunks;
        if (chunks.count && run_between(series->now.tail, chunks.first, chunks.last).count) {
            add_source(&view, sources, series, &(SeriesRange){.from = chunks.first, .to = chunks.last});
            g_ptr_array_add(entries, &catalog->entries[i]);
        }
    }
    view_unlock(&view);
    for (size_t i = 0; i < sources->len && sql_ok(view.sql); i++)
        ((CatalogEntry *)entries->pdata[i])->count -=
            count_rewritten(view.sql, &g_array_index(sources, Source, i));
    return view_close(&view, error) ? g_steal_pointer(&catalog) : NULL;
}
