#include "service/forecasts.h"

#include <inttypes.h>

#include "core/compose/explanation.h"
#include "core/compose/version_embedder.h"
#include "core/compose/what_if_documents.h"
#include "core/series/overlay.h"
#include "service/catalogs.h"
#include "service/lookup.h"
#include "storage/select.h"
#include "storage/vigils.h"

/* False if it takes a look at the documents: `due` is the time of the next one, which the version's latest
 * stamp tells only while the dataset is unchanged, and from when it was taken until that time. */
static bool stamp_at_hand(Service *service, Loaded *loaded, int64_t now, ForecastStamp *stamp)
{
    DatasetState state = {0};
    store_dataset_state(service->store, loaded->dataset, &state);
    *stamp = (ForecastStamp){.version_id = loaded->id,
                             .revision = state.revision,
                             .widenings = *service_widenings(service, loaded)};
    if (!forecast_reads_documents(loaded->version))
        return true;
    HOLD(&loaded->lock);
    stamp->due = loaded->stamp.due;
    return loaded->stamp.revision == stamp->revision && loaded->stamped <= now && now < stamp->due;
}

static bool take_stamp(Service *service, Loaded *loaded, int64_t now, ForecastStamp *stamp, GError **error)
{
    if (stamp_at_hand(service, loaded, now, stamp))
        return true;
    if (!store_next_document(service->store, loaded->dataset, now, &stamp->due, error))
        return false;
    HOLD(&loaded->lock);
    loaded->stamp = *stamp;
    loaded->stamped = now;
    return true;
}

bool service_forecast_stamp(Service *service, const char *model, int64_t version, ForecastStamp *stamp)
{
    g_autoptr(Loaded) loaded = registry_peek(service->registry, model, version);
    return loaded && stamp_at_hand(service, loaded, g_get_real_time(), stamp);
}

bool service_model_timeline(Service *service, const char *model, int64_t version, Timeline *timeline,
                            GError **error)
{
    g_autoptr(Loaded) loaded = service_find_version(service, model, version, error);
    g_autoptr(DatasetRecord) dataset = loaded ? store_dataset(service->store, loaded->dataset, error) : NULL;
    if (dataset)
        *timeline = dataset->state.timeline;
    return dataset;
}

/* What a query reads. The request borrows the version and the query. */
typedef struct {
    Catalog *catalog;
    ForecastRequest *request;
    Snapshot *attributes, *snapshot;
    bool wants_texts; /* of the documents */
    char *warning;
} Reading;

static void reading_clear(Reading *reading)
{
    g_clear_pointer(&reading->warning, g_free);
    g_clear_pointer(&reading->snapshot, snapshot_free);
    g_clear_pointer(&reading->request, forecast_request_free);
    g_clear_pointer(&reading->attributes, snapshot_free);
    g_clear_pointer(&reading->catalog, catalog_free);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Reading, reading_clear)

/* Reads the catalog of these items, or of all, and their attributes if the query needs any. */
static bool survey(Reading *reading, Store *store, const Loaded *loaded, const char *const *items,
                   ForecastQuery *query, GError **error)
{
    reading_clear(reading);
    const char *dataset = loaded->dataset;
    const Where *where = version_where(loaded->version);
    if (where->count && !(reading->attributes = service_read_attributes(store, dataset, items, error)))
        return false;
    reading->catalog = items ? store_catalog(store, dataset, items, error)
                             : service_admitted_catalog(store, dataset, where, reading->attributes, error);
    if (!reading->catalog || (query->overlay && !overlay_catalog(query->overlay, reading->catalog, error)))
        return false;
    query->attributes = NULL;
    if (where->count)
        where_narrow(where, reading->attributes, reading->catalog);
    else if (!query->where && !query->by &&
             !forecast_names_new_item(loaded->version, reading->catalog, query))
        return true;
    else
        reading->attributes = service_read_attributes(store, dataset, items, error);
    query->attributes = reading->attributes;
    return reading->attributes != NULL;
}

/* Whether a survey of some items falls short: one is to be forecast from the others, or one of those may
 * have the newest point of all that the model covers. */
static bool needs_the_others(const Reading *reading, const Version *version, const ForecastQuery *query,
                             int64_t newest)
{
    if (!reading->attributes || reading->attributes->attribute_count == 0)
        return false;
    return forecast_names_new_item(version, reading->catalog, query) ||
           catalog_newest(reading->catalog, forecast_targets(version)) < newest;
}

/* Takes away the embeddings that the version would misread. Returns a warning if it goes without any. */
static char *vet_documents(const Version *version, Snapshot *snapshot)
{
    if (!snapshot->document_count && !snapshot->documents_waiting)
        return NULL;
    if (!version_takes_embeddings(version, snapshot->embedder, snapshot->embedding_width)) {
        snapshot_drop_embeddings(snapshot);
        return g_strdup("this forecast uses no documents: its version was trained with another embedder than "
                        "the dataset now has, and only a newer version can read them");
    }
    if (!snapshot->documents_waiting)
        return NULL;
    return g_strdup_printf("this forecast lacks documents that wait for the embedding server: %zu",
                           snapshot->documents_waiting);
}

/* Gives the query its attributes and its widening. The overlay's documents are left to
 * forecast_compute_what_if. */
static bool read_for(Reading *reading, Store *store, const Loaded *loaded, ForecastQuery *query,
                     GError **error)
{
    const Version *version = loaded->version;
    g_autofree const char **items = forecast_items_read(version, query);
    if (!survey(reading, store, loaded, items, query, error))
        return false;
    const Overlay none = {0}, *overlay = query->overlay ? query->overlay : &none;
    const char *const *targets = forecast_targets(version);
    int64_t stored = store_newest(store, loaded->dataset, targets);
    if (!store_widening(store, loaded->id, query->has_as_of ? query->as_of : stored, &query->widening, error))
        return false;
    int64_t newest = overlay_newest(overlay, targets, stored);
    if (items && needs_the_others(reading, version, query, newest) &&
        !survey(reading, store, loaded, NULL, query, error))
        return false;
    newest = version_where(version)->count ? catalog_newest(reading->catalog, targets) : newest;
    reading->request = forecast_select(version, reading->catalog, newest, query, error);
    if (!reading->request)
        return false;
    Selection selection = *forecast_selection(reading->request);
    selection.document_texts = reading->wants_texts;
    reading->snapshot = store_snapshot(store, loaded->dataset, &selection, error);
    Overlay of_points = *overlay;
    of_points.documents = NULL;
    if (!reading->snapshot || !overlay_snapshot(&of_points, &selection, reading->snapshot, error))
        return false;
    reading->warning = vet_documents(version, reading->snapshot);
    return true;
}

bool service_forecast(Service *service, const char *model, int64_t version, const ForecastQuery *query,
                      ServedForecast *served, GError **error)
{
    *served = (ServedForecast){0};
    g_autoptr(Loaded) loaded = service_find_version(service, model, version, error);
    ForecastQuery timed = *query;
    timed.now = g_get_real_time();
    g_auto(Reading) reading = {0};
    if (!loaded || !take_stamp(service, loaded, timed.now, &served->stamp, error) ||
        !read_for(&reading, service->store, loaded, &timed, error))
        return false;
    served->what_if_warnings = g_ptr_array_new_with_free_func(g_free);
    served->forecast =
        timed.overlay && timed.overlay->documents
            ? forecast_compute_what_if(reading.request, reading.snapshot, served->what_if_warnings, error)
            : forecast_compute(reading.request, reading.snapshot, error);
    if (!served->forecast)
        return false;
    served->version = loaded->number;
    served->warning = g_steal_pointer(&reading.warning);
    served->kind = g_strdup(version_kind(loaded->version));
    return true;
}

void served_forecast_clear(ServedForecast *served)
{
    g_clear_pointer(&served->forecast, forecast_free);
    g_clear_pointer(&served->kind, g_free);
    g_clear_pointer(&served->warning, g_free);
    g_clear_pointer(&served->what_if_warnings, g_ptr_array_unref);
}

json_t *service_explain(Service *service, const char *model, int64_t version, const ForecastQuery *query,
                        size_t *next, GError **error)
{
    g_autoptr(Loaded) loaded = service_find_version(service, model, version, error);
    if (!loaded)
        return NULL;
    ForecastQuery paged = *query;
    paged.now = g_get_real_time();
    paged.limit = MIN(query->limit, explanation_page(loaded->version));
    g_auto(Reading) reading = {.wants_texts = true};
    if (!read_for(&reading, service->store, loaded, &paged, error))
        return NULL;
    bool more = false;
    json_t *explanation = explanation_compute(reading.request, reading.snapshot, &more, error);
    if (!explanation)
        return NULL;
    *next = more ? paged.offset + paged.limit : 0;
    json_t *reply = json_pack("{ss sI}", "model", model, "version", (json_int_t)loaded->number);
    if (reading.warning)
        json_object_set_new(reply, "warnings", json_pack("[s]", reading.warning));
    json_object_update_new(reply, explanation);
    return reply;
}
