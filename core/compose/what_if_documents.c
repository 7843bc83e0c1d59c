#include "core/compose/what_if_documents.h"

#include "core/base/text_hash.h"
#include "core/compose/forecast/request.h"
#include "core/compose/version_embedder.h"
#include "core/series/overlay.h"

typedef enum {
    REACH_WITHIN,
    REACH_UNPUBLISHED,
    REACH_TOO_OLD,
    REACH_TOO_FAR,
    REACH_OTHER_ITEM,
    REACH_UNFAMILIAR,
    REACH_COUNT
} DocumentReach;

static const char *const why_unreached[REACH_COUNT] = {
    [REACH_UNPUBLISHED] = "published after this forecast is made; `time` is when it became known",
    [REACH_TOO_OLD] = "older than the steps that the model reads",
    [REACH_TOO_FAR] = "about a time long after the steps that are forecast; give `about` as one of those",
    [REACH_OTHER_ITEM] = "of an item that this forecast does not read",
    [REACH_UNFAMILIAR] = "unlike any that it was trained on",
};

static DocumentReach reach_of(const Document *document, const Selection *selection, GHashTable *items)
{
    if (document->time > selection->documents_to)
        return REACH_UNPUBLISHED;
    if (MAX(document->time, document->about) < selection->documents_from)
        return REACH_TOO_OLD;
    if (!selection_takes_document(selection, document))
        return REACH_TOO_FAR;
    bool is_shared = !document->item || !*document->item;
    return is_shared || g_hash_table_contains(items, document->item) ? REACH_WITHIN : REACH_OTHER_ITEM;
}

static void warn_of_unreached(const Version *version, const Snapshot *posted, const Selection *selection,
                              bool moved, GPtrArray *warnings)
{
    g_autoptr(GHashTable) items = g_hash_table_new(string_hash, g_str_equal);
    for (size_t r = 0; r < selection->count; r++)
        g_hash_table_add(items, (char *)selection->ranges[r].item);
    size_t counts[REACH_COUNT] = {0};
    for (size_t d = 0; d < posted->document_count; d++) {
        const Document *document = &posted->documents[d];
        if (!repertoire_admits(&version->repertoire, document, posted->embedding_width))
            counts[REACH_UNFAMILIAR]++;
        else if (document->embedding)
            counts[reach_of(document, selection, items)]++;
    }
    for (DocumentReach reach = REACH_WITHIN + 1; reach < REACH_COUNT; reach++)
        if (counts[reach])
            g_ptr_array_add(warnings, g_strdup_printf("%zu of the documents %s out of the model's reach: %s",
                                                      counts[reach], counts[reach] == 1 ? "is" : "are",
                                                      why_unreached[reach]));
    if (counts[REACH_WITHIN] && !moved)
        g_ptr_array_add(warnings,
                        g_strdup("the documents change nothing: they are stored already, or the model "
                                 "has learned no effect at their distance from the forecast"));
}

/* Both have the same entries, as documents never decide which series are forecast. Returns whether any moved.
 */
static bool note_means_without(Forecast *forecast, const Forecast *without)
{
    bool moved = false;
    for (size_t e = 0; e < forecast->count; e++) {
        ForecastEntry *entry = &forecast->entries[e];
        entry->mean_without = g_memdup2(without->entries[e].mean, entry->steps * sizeof *entry->mean);
        for (size_t step = 0; step < entry->steps; step++)
            moved |= entry->mean[step] != entry->mean_without[step];
    }
    return moved;
}

Forecast *forecast_compute_what_if(const ForecastRequest *request, Snapshot *snapshot, GPtrArray *warnings,
                                   GError **error)
{
    g_autoptr(Forecast) without = forecast_compute(request, snapshot, error);
    if (!without)
        return NULL;
    const Version *version = request->version;
    Overlay posted = {.documents = request->query->overlay->documents};
    bool is_misread =
        posted.documents->embedding_width &&
        !version_takes_embeddings(version, posted.documents->embedder, posted.documents->embedding_width);
    if (version->reads_documents && is_misread)
        g_ptr_array_add(
            warnings,
            g_strdup("the documents change nothing: this version was trained with another embedder"));
    if (!version->reads_documents || is_misread) {
        note_means_without(without, without);
        return g_steal_pointer(&without);
    }
    Forecast *forecast = overlay_snapshot(&posted, request->selection, snapshot, error)
                             ? forecast_compute(request, snapshot, error)
                             : NULL;
    if (forecast)
        warn_of_unreached(version, posted.documents, request->selection,
                          note_means_without(forecast, without), warnings);
    return forecast;
}
