#include "service/what_if.h"

#include "core/base/text_hash.h"
#include "core/compose/overlay_review.h"
#include "core/compose/version_embedder.h"
#include "service/lookup.h"
#include "storage/select.h"

char *service_model_dataset(Service *service, const char *model, int64_t version, GError **error)
{
    g_autoptr(Loaded) loaded = service_find_version(service, model, version, error);
    return loaded ? g_strdup(loaded->dataset) : NULL;
}

bool service_embeds_by_server(const Service *service)
{
    return embedder_has_server(service->embedder);
}

bool service_embed_overlay(Service *service, const char *model, int64_t version, Snapshot *documents,
                           GError **error)
{
    g_autoptr(Loaded) loaded = service_find_version(service, model, version, error);
    if (!loaded)
        return false;
    EmbeddingState state = store_embedding_state(service->store, loaded->dataset);
    /* Retention may have left the dataset without any document to tell by. */
    bool is_of_texts = state.embedder || (!state.embedded && version_saw_embedded_text(loaded->version));
    if (!is_of_texts || !documents->document_count)
        return true;
    if (!forecast_reads_documents(loaded->version)) {
        snapshot_drop_embeddings(documents);
        return true;
    }
    if (documents->embedding_width)
        return FAIL(error, ERROR_INVALID,
                    "documents: the daemon embeds the texts of dataset \"%s\", so give text and no embedding",
                    loaded->dataset);
    return embedder_embed_now(service->embedder, loaded->dataset, documents, error);
}

/* NULL-terminated, for g_free; the names are borrowed. */
static const char **items_named(const Overlay *overlay)
{
    g_autoptr(GHashTable) items = g_hash_table_new(string_hash, g_str_equal);
    for (size_t s = 0; overlay->points && s < overlay->points->series_count; s++)
        g_hash_table_add(items, overlay->points->series[s].item);
    for (size_t r = 0; r < overlay->mask_count; r++)
        if (overlay->mask[r].item)
            g_hash_table_add(items, (char *)overlay->mask[r].item);
    return (const char **)g_hash_table_get_keys_as_array(items, NULL);
}

bool service_review_overlay(Service *service, const char *model, int64_t version, const Overlay *overlay,
                            GPtrArray *warnings, GError **error)
{
    g_autoptr(Loaded) loaded = service_find_version(service, model, version, error);
    if (!loaded)
        return false;
    g_autofree const char **items = items_named(overlay);
    g_autoptr(Catalog) catalog = store_catalog(service->store, loaded->dataset, items, error);
    int64_t newest = store_newest(service->store, loaded->dataset, forecast_targets(loaded->version));
    return catalog && overlay_review(overlay, loaded->version, catalog, newest, warnings, error);
}
