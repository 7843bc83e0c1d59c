#include "core/compose/version_embedder.h"

#include "core/compose/version/parts.h"

void embeddings_seen_report(EmbeddingsSeen seen, json_t *report)
{
    if (seen.embedder)
        json_object_set_new(report, "embedder", json_string(seen.embedder));
    if (seen.waiting)
        json_object_set_new(report, "documents_waiting", json_integer((json_int_t)seen.waiting));
}

void version_note_embeddings(Version *version, EmbeddingsSeen seen)
{
    version->embedder = g_strdup(seen.embedder);
    version->embedding_width = seen.width;
    version->missed_documents = embeddings_seen_fall_short(seen);
    json_t *spec = version_resolved_spec(version), *report = version_report(version);
    embeddings_seen_report(seen, report);
    g_free(version->resolved_spec);
    g_free(version->report);
    version_describe(version, spec, report);
}

/* Before format 3 a version recorded nothing, and could only have read users' own embeddings. */
bool version_takes_embeddings(const Version *version, const char *embedder, size_t width)
{
    if (!version->reads_documents && !version->embedder && !version->embedding_width)
        return true;
    return g_strcmp0(version->embedder, embedder) == 0 &&
           (!width || !version->embedding_width || width == version->embedding_width);
}

bool version_missed_documents(const Version *version)
{
    return version->missed_documents;
}

bool version_saw_embedded_text(const Version *version)
{
    return version->embedder != NULL;
}
