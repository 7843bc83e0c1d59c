#include "core/series/overlay.h"

#include <math.h>
#include <string.h>

#include "core/base/memory.h"
#include "core/base/order.h"
#include "core/base/text_hash.h"

static bool check_times(const Snapshot *posted, size_t count, const Catalog *catalog, GError **error)
{
    bool steps = catalog->timeline.counts_steps;
    return count == 0 || posted->timeline.counts_steps == steps ||
           FAIL(error, ERROR_INVALID, "the dataset's times are %s, and the request's are not",
                steps ? "integer steps" : "dates and times");
}

static bool catalog_add_points(Catalog *catalog, const Snapshot *points, GError **error)
{
    if (!check_times(points, points->series_count, catalog, error))
        return false;
    CatalogEntry *entries = TRY_NEW(CatalogEntry, catalog->count + points->series_count, error);
    if (!entries)
        return false;
    for (size_t i = 0; i < catalog->count; i++)
        entries[i] = catalog->entries[i];
    g_free(catalog->entries);
    catalog->entries = entries;
    const Catalog stored = *catalog;
    for (const Series *series = points->series; series < points->series + points->series_count; series++) {
        CatalogEntry *entry = (CatalogEntry *)catalog_find(&stored, series->item, series->field);
        if (!entry) {
            entry = &entries[catalog->count++];
            *entry = (CatalogEntry){g_strdup(series->item), g_strdup(series->field), TIME_LATEST,
                                    TIME_EARLIEST, 0};
        }
        entry->first = MIN(entry->first, series->times[0]);
        entry->last = MAX(entry->last, series->times[series->count - 1]);
        entry->count += series->count;
    }
    catalog_sort(catalog);
    catalog_add_categories(catalog, points);
    return true;
}

static bool catalog_add_documents(Catalog *catalog, const Snapshot *documents, GError **error)
{
    size_t width = documents->embedding_width;
    if (!check_times(documents, documents->document_count, catalog, error))
        return false;
    if (width && catalog->embedding_width && width != catalog->embedding_width)
        return FAIL(error, ERROR_INVALID, "these embeddings have %zu numbers, and the dataset's have %zu",
                    width, catalog->embedding_width);
    catalog->embedding_width = MAX(catalog->embedding_width, width);
    for (size_t d = 0; d < documents->document_count; d++)
        catalog->embedded_documents += documents->documents[d].embedding != NULL;
    return true;
}

bool overlay_catalog(const Overlay *overlay, Catalog *catalog, GError **error)
{
    return (!overlay->points || catalog_add_points(catalog, overlay->points, error)) &&
           (!overlay->documents || catalog_add_documents(catalog, overlay->documents, error));
}

int64_t overlay_newest(const Overlay *overlay, const char *const *fields, int64_t newest)
{
    for (size_t s = 0; overlay->points && s < overlay->points->series_count; s++) {
        const Series *series = &overlay->points->series[s];
        if (series->times[series->count - 1] > newest && g_strv_contains(fields, series->field))
            newest = series->times[series->count - 1];
    }
    return newest;
}

static bool name_matches(const char *wanted, const char *name)
{
    return !wanted || strcmp(wanted, name) == 0;
}

/* Hidden values become NaN, which no stored one is. */
static void hide(const Overlay *overlay, const Series *series)
{
    for (const MaskRule *rule = overlay->mask; rule < overlay->mask + overlay->mask_count; rule++) {
        if (!name_matches(rule->item, series->item) || !name_matches(rule->field, series->field))
            continue;
        size_t end = times_count_until(series->times, series->count, rule->to);
        for (; end > 0 && series->times[end - 1] >= rule->from; end--)
            series->values[end - 1] = NAN;
    }
}

/* The values of a posted series, with its categories in the codes of `snapshot`. For g_free. */
static double *recode(const Snapshot *points, const Series *posted, Snapshot *snapshot, GError **error)
{
    const Dictionary *from = posted->count ? snapshot_dictionary(points, posted->field) : NULL;
    Dictionary *to = from ? snapshot_add_dictionary(snapshot, posted->field) : NULL;
    double *values = TRY_NEW(double, posted->count, error);
    for (size_t k = 0; values && k < posted->count; k++)
        values[k] =
            from ? (double)dictionary_add(to, dictionary_text(from, posted->values[k])) : posted->values[k];
    return values;
}

/* Fills `merged`, which has room for both. */
static void merge(const Series *stored, const Series *posted, Series *merged)
{
    for (size_t s = 0, p = 0; s < stored->count || p < posted->count;) {
        bool is_posted = s == stored->count || (p < posted->count && posted->times[p] <= stored->times[s]);
        int64_t time = is_posted ? posted->times[p] : stored->times[s];
        double value = is_posted ? posted->values[p++] : stored->values[s];
        s += s < stored->count && stored->times[s] == time;
        if (isnan(value))
            continue;
        merged->times[merged->count] = time;
        merged->values[merged->count++] = value;
    }
}

static bool add_range(const Overlay *overlay, const SeriesRange *range, Snapshot *snapshot, Snapshot *laid,
                      GError **error)
{
    static const Series none;
    const Series *stored = snapshot_find(snapshot, range->item, range->field);
    const Series *posted = overlay->points ? snapshot_find(overlay->points, range->item, range->field) : NULL;
    if (stored)
        hide(overlay, stored);
    stored = stored ? stored : &none;
    Series part = posted ? series_within(posted, range) : none;
    g_autofree int64_t *times = TRY_NEW(int64_t, stored->count + part.count, error);
    g_autofree double *values = TRY_NEW(double, stored->count + part.count, error);
    g_autofree double *recoded = part.values = recode(overlay->points, &part, snapshot, error);
    if (!times || !values || !recoded)
        return false;
    Series merged = {.times = times, .values = values};
    merge(stored, &part, &merged);
    part = series_within(&merged, range);
    if (part.count == 0)
        return true;
    memmove(times, part.times, part.count * sizeof *times);
    memmove(values, part.values, part.count * sizeof *values);
    laid->series[laid->series_count++] = (Series){g_strdup(range->item), g_strdup(range->field), part.count,
                                                  g_steal_pointer(&times), g_steal_pointer(&values)};
    return true;
}

#define SWAP(a, b) \
    do { \
        __auto_type held = (a); \
        (a) = (b); \
        (b) = held; \
    } while (0)

static bool lay_points(const Overlay *overlay, const Selection *selection, Snapshot *snapshot, GError **error)
{
    g_autoptr(Snapshot) laid = snapshot_new(snapshot->timeline);
    laid->series = TRY_NEW(Series, selection->count, error);
    if (!laid->series)
        return false;
    for (size_t r = 0; r < selection->count; r++)
        if (!add_range(overlay, &selection->ranges[r], snapshot, laid, error))
            return false;
    SWAP(snapshot->series, laid->series);
    SWAP(snapshot->series_count, laid->series_count);
    return true;
}

static bool is_selected(const Document *document, const Selection *selection)
{
    return document->embedding && selection_takes_document(selection, document);
}

/* Posting a document again changes nothing. */
static bool is_stored(const Document *document, const Snapshot *snapshot)
{
    size_t size = snapshot->embedding_width * sizeof(float);
    for (size_t d = 0; !document->id && d < snapshot->document_count; d++) {
        const Document *other = &snapshot->documents[d];
        if (other->time == document->time && other->about == document->about && !other->id &&
            g_strcmp0(other->item, document->item) == 0 &&
            memcmp(other->embedding, document->embedding, size) == 0)
            return true;
    }
    return false;
}

static int compare_times(const void *left, const void *right)
{
    const Document *a = *(const Document *const *)left, *b = *(const Document *const *)right;
    return COMPARE(a->time, b->time);
}

/* Borrowed from both snapshots, by time. */
static GPtrArray *choose_documents(const Snapshot *posted, const Selection *selection, const Snapshot *stored)
{
    g_autoptr(GHashTable) by_id = g_hash_table_new(string_hash, g_str_equal);
    for (size_t d = 0; d < posted->document_count; d++)
        if (posted->documents[d].id)
            g_hash_table_insert(by_id, posted->documents[d].id, &posted->documents[d]);
    GPtrArray *chosen = g_ptr_array_new();
    for (size_t d = 0; d < stored->document_count; d++)
        if (!stored->documents[d].id || !g_hash_table_contains(by_id, stored->documents[d].id))
            g_ptr_array_add(chosen, &stored->documents[d]);
    for (size_t d = 0; d < posted->document_count; d++) {
        Document *document = &posted->documents[d];
        bool superseded = document->id && g_hash_table_lookup(by_id, document->id) != document;
        if (!superseded && is_selected(document, selection) && !is_stored(document, stored))
            g_ptr_array_add(chosen, document);
    }
    g_ptr_array_sort(chosen, compare_times);
    return chosen;
}

static Document copy_document(const Document *document, size_t width, bool with_text)
{
    Document copy = *document;
    copy.text = with_text ? g_strdup(document->text) : NULL;
    if (copy.box) {
        g_atomic_rc_box_acquire(copy.box);
        return copy;
    }
    copy.id = g_strdup(document->id);
    copy.item = g_strdup(document->item);
    copy.embedding = g_memdup2(document->embedding, width * sizeof(float));
    return copy;
}

static bool lay_documents(const Snapshot *posted, const Selection *selection, Snapshot *snapshot,
                          GError **error)
{
    if (snapshot->document_count && posted->embedding_width &&
        (posted->embedding_width != snapshot->embedding_width ||
         g_strcmp0(posted->embedder, snapshot->embedder)))
        return FAIL(error, ERROR_UNAVAILABLE, "the dataset's embedder has just changed: try again");
    if (posted->embedding_width)
        snapshot->embedder = posted->embedder;
    g_autoptr(GPtrArray) chosen = choose_documents(posted, selection, snapshot);
    size_t width = MAX(snapshot->embedding_width, posted->embedding_width);
    g_autoptr(Snapshot) laid = snapshot_new(snapshot->timeline);
    laid->documents = TRY_NEW(Document, chosen->len, error);
    if (!laid->documents)
        return false;
    for (size_t d = 0; d < chosen->len; d++)
        laid->documents[laid->document_count++] =
            copy_document(chosen->pdata[d], width, selection->document_texts);
    SWAP(snapshot->documents, laid->documents);
    SWAP(snapshot->document_count, laid->document_count);
    snapshot->embedding_width = snapshot->document_count ? width : snapshot->embedding_width;
    return true;
}

bool overlay_snapshot(const Overlay *overlay, const Selection *selection, Snapshot *snapshot, GError **error)
{
    if ((overlay->points || overlay->mask_count) && !lay_points(overlay, selection, snapshot, error))
        return false;
    return !overlay->documents || !selection->documents ||
           lay_documents(overlay->documents, selection, snapshot, error);
}

void snapshot_drop_embeddings(Snapshot *snapshot)
{
    for (size_t d = 0; d < snapshot->document_count; d++) {
        float *embedding = g_steal_pointer(&snapshot->documents[d].embedding);
        if (!snapshot->documents[d].box)
            g_free(embedding);
    }
    snapshot->embedding_width = 0;
}
