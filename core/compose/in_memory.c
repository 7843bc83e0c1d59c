#include "core/compose/in_memory.h"

#include "core/base/memory.h"

/* A snapshot that owns only its list of series. */
typedef Snapshot Excerpt;

static void excerpt_clear(Excerpt *excerpt)
{
    g_free(excerpt->series);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Excerpt, excerpt_clear)

static bool excerpt_take(Excerpt *excerpt, const Snapshot *whole, const Selection *selection, GError **error)
{
    *excerpt = *whole;
    excerpt->document_count = selection->documents ? whole->document_count : 0;
    excerpt->attribute_count = selection->attributes ? whole->attribute_count : 0;
    excerpt->series_count = 0;
    excerpt->series = TRY_NEW(Series, selection->count, error);
    for (size_t i = 0; excerpt->series && i < selection->count; i++) {
        const SeriesRange *range = &selection->ranges[i];
        Series part = series_within(snapshot_find(whole, range->item, range->field), range);
        if (part.count)
            excerpt->series[excerpt->series_count++] = part;
    }
    return excerpt->series;
}

Catalog *in_memory_catalog(const Snapshot *whole, GError **error)
{
    g_autoptr(Catalog) catalog = g_new(Catalog, 1);
    *catalog = (Catalog){.timeline = whole->timeline,
                         .entries = TRY_NEW(CatalogEntry, whole->series_count, error),
                         .embedding_width = whole->embedding_width,
                         .attributes = whole->attribute_count};
    if (!catalog->entries)
        return NULL;
    for (size_t i = 0; i < whole->series_count; i++) {
        const Series *series = &whole->series[i];
        catalog->entries[catalog->count++] =
            (CatalogEntry){g_strdup(series->item), g_strdup(series->field), series->times[0],
                           series->times[series->count - 1], series->count};
    }
    catalog_add_categories(catalog, whole);
    for (size_t i = 0; i < whole->document_count; i++)
        catalog->embedded_documents += whole->documents[i].embedding != NULL;
    return g_steal_pointer(&catalog);
}

Version *in_memory_train(const Spec *spec, const Snapshot *whole, const Selection *selection,
                         const Work *work, GError **error)
{
    g_auto(Excerpt) excerpt = {0};
    g_auto(Trained) trained = {0};
    if (!excerpt_take(&excerpt, whole, selection, error) ||
        !train(spec, &excerpt, NULL, work, &trained, error))
        return NULL;
    return version_ref(trained.version);
}

Forecast *in_memory_forecast(const Version *version, const Snapshot *whole, const ForecastQuery *query,
                             GError **error)
{
    g_autoptr(Catalog) catalog = in_memory_catalog(whole, error);
    if (!catalog)
        return NULL;
    ForecastQuery described = *query;
    described.attributes = whole;
    where_narrow(version_where(version), whole, catalog);
    int64_t newest = catalog_newest(catalog, forecast_targets(version));
    g_autoptr(ForecastRequest) request = forecast_select(version, catalog, newest, &described, error);
    g_auto(Excerpt) excerpt = {0};
    if (!request || !excerpt_take(&excerpt, whole, forecast_selection(request), error))
        return NULL;
    return forecast_compute(request, &excerpt, error);
}
