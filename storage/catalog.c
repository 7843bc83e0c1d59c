/* Which series a dataset has, mostly from the mirror alone. */
#include "core/base/account.h"
#include "core/base/haste.h"
#include "core/base/memory.h"
#include "storage/points.h"
#include "storage/select.h"
#include "storage/sources.h"

/* What an entry takes beside its names, up to the reply. */
#define BYTES_PER_ENTRY 160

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
                         .fed_fields = dataset_share_fed_fields(dataset)};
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
            sources_add(&view, sources, series, &(SeriesRange){.from = chunks.first, .to = chunks.last});
            g_ptr_array_add(entries, &catalog->entries[i]);
        }
    }
    view_unlock(&view);
    for (size_t i = 0; i < sources->len && sql_ok(view.sql); i++)
        ((CatalogEntry *)entries->pdata[i])->count -=
            count_rewritten(view.sql, &g_array_index(sources, Source, i));
    return view_close(&view, error) ? g_steal_pointer(&catalog) : NULL;
}
