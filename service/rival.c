#include "service/rival.h"

#include "service/stored.h"

static bool is_fed_alike(const Loaded *rival, EmbeddingsSeen seen)
{
    if (!seen.embedder && !seen.width) /* there are no documents to feed it */
        return true;
    return version_takes_embeddings(rival->version, seen.embedder, seen.width) &&
           (embeddings_seen_fall_short(seen) || !version_missed_documents(rival->version));
}

Loaded *rival_find(Service *service, const char *model, int64_t active, const Spec *spec, EmbeddingsSeen seen,
                   const char **why_none)
{
    if (!active)
        return NULL;
    g_autoptr(VersionRecord) record = store_version(service->store, model, active, NULL);
    if (record && !stored_version_follows(record, spec)) {
        *why_none = "the active version was trained on another spec";
        return NULL;
    }
    if (record && record->provisional) {
        *why_none = "the active version was provisional";
        return NULL;
    }
    Loaded *rival = registry_get(service->registry, model, active, NULL, NULL);
    if (!rival)
        *why_none = "the active version does not load";
    if (rival && !is_fed_alike(rival, seen)) {
        *why_none = "the active version was trained on other embeddings";
        g_clear_pointer(&rival, loaded_unref);
    }
    return rival;
}
