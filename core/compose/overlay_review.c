#include "core/compose/overlay_review.h"

#include "core/base/text_hash.h"
#include "core/compose/explanation/documents.h"

#define NAMES_TO_LIST 8

typedef struct {
    const Version *version;
    const Catalog *catalog;
    GHashTable *channels;
    GPtrArray *warnings;
    int64_t targets_end; /* the time of the newest target point, stored or posted */
} Review;

#define WARN(review, ...) g_ptr_array_add((review)->warnings, g_strdup_printf(__VA_ARGS__))

static bool refuse_field(const Review *review, const char *key, const char *field, GError **error)
{
    const Layout *layout = &review->version->layout;
    g_autoptr(GString) fields = g_string_new(NULL);
    size_t c = 0;
    for (size_t listed = 0; c < layout->channel_count && listed < NAMES_TO_LIST;
         listed++, c = layout_next_field(layout, c))
        g_string_append_printf(fields, "%s\"%s\"", c ? ", " : "", layout->channels[c]);
    return FAIL(error, ERROR_NOT_FOUND, "%s: the model has no field \"%s\"; it has %s%s", key, field,
                fields->str, c < layout->channel_count ? " and more" : "");
}

static bool review_mask(const Review *review, const Overlay *overlay, GError **error)
{
    g_autoptr(GHashTable) items = g_hash_table_new(string_hash, g_str_equal);
    for (size_t e = 0; e < review->catalog->count; e++)
        g_hash_table_add(items, review->catalog->entries[e].item);
    for (size_t r = 0; r < overlay->mask_count; r++) {
        const MaskRule *rule = &overlay->mask[r];
        if (rule->field && layout_channel(review->channels, rule->field) == SIZE_MAX)
            return refuse_field(review, "mask", rule->field, error);
        if (rule->item && !g_hash_table_contains(items, rule->item))
            return FAIL(error, ERROR_NOT_FOUND, "mask: the dataset has no item \"%s\"", rule->item);
    }
    return true;
}

/* Whether any channel of the field that starts at this one is. */
static bool is_read_ahead(const Version *version, size_t first)
{
    bool is_read = false;
    for (size_t channel = first; channel < layout_next_field(&version->layout, first); channel++)
        is_read |=
            layout_is_known(&version->layout, channel) && model_reads_known(&version->main.model, channel);
    return is_read;
}

/* `newest` is the time of the field's newest point in the request. */
static void review_field(const Review *review, const char *field, int64_t newest)
{
    const Version *version = review->version;
    size_t channel = layout_channel(review->channels, field);
    unsigned reads = model_reads(&version->main.model);
    bool reads_ahead = channel != SIZE_MAX && is_read_ahead(version, channel);
    if (channel < version->layout.target_count || reads_ahead)
        return;
    if (channel == SIZE_MAX)
        WARN(review, "the field \"%s\" changes nothing: it is no target or covariate of the model", field);
    else if (layout_is_known(&version->layout, channel) &&
             (version->main.model.kind->uses & USES_KNOWN_COVARIATES))
        WARN(review, "the values of \"%s\" over the horizon change nothing: training found no effect of it",
             field);
    else if (!(reads & USES_PAST_COVARIATES))
        WARN(review, "the field \"%s\" changes nothing: this version (%s) reads no %scovariates", field,
             version_kind(version), reads & USES_KNOWN_COVARIATES ? "past " : "");
    else if (newest > review->targets_end)
        WARN(review, "the values of \"%s\" after the targets' newest point change nothing: %s", field,
             layout_is_known(&version->layout, channel)
                 ? "this kind does not read covariates ahead; GET /v1/kinds shows which do"
                 : "the spec does not have it in known");
}

/* A mistyped category would otherwise pass for one without any effect. */
static void review_categories(const Review *review, const char *field, const Dictionary *posted)
{
    const Layout *layout = &review->version->layout;
    size_t first = layout_channel(review->channels, field);
    if (!posted || first == SIZE_MAX)
        return;
    size_t end = layout_next_field(layout, first), unlearned = 0;
    const char *example = NULL;
    for (size_t code = 0; code < posted->texts->len; code++) {
        size_t c = first;
        while (c < end && g_strcmp0(layout_category(layout, c), posted->texts->pdata[code]) != 0)
            c++;
        if (c == end && !unlearned++)
            example = posted->texts->pdata[code];
    }
    if (example)
        WARN(review,
             "this version has learned no effect of the category \"%s\" of \"%s\"%s; its report lists those "
             "that it has",
             example, field, unlearned > 1 ? ", nor of others here" : "");
}

static bool review_fields(const Review *review, const Snapshot *points, GError **error)
{
    g_autoptr(GHashTable) newest = g_hash_table_new(string_hash, g_str_equal);
    bool is_read = points->series_count == 0;
    for (const Series *series = points->series; series < points->series + points->series_count; series++) {
        int64_t *time = &series->times[series->count - 1],
                *other = g_hash_table_lookup(newest, series->field);
        g_hash_table_insert(newest, series->field, other && *other > *time ? other : time);
        is_read |= layout_channel(review->channels, series->field) != SIZE_MAX;
    }
    if (!is_read)
        return refuse_field(review, "points", points->series->field, error);
    for (const Series *series = points->series; series < points->series + points->series_count; series++) {
        const int64_t *time = g_hash_table_lookup(newest, series->field);
        if (!g_hash_table_remove(newest, series->field))
            continue;
        review_field(review, series->field, *time);
        review_categories(review, series->field, snapshot_dictionary(points, series->field));
    }
    return true;
}

/* Of an item that the model forecasts, and to which nothing has happened so far. */
static bool is_first_event(const Review *review, const Series *series, size_t channel)
{
    const Layout *layout = &review->version->layout;
    return layout_holds_events(layout, channel) &&
           catalog_find(review->catalog, series->item, layout->channels[0]);
}

/* A mistyped or forgotten item starts a series of its own. One of a shared covariate would take the place of
 * all its values for that item, not only of those at the times given. */
static bool review_new_series(const Review *review, const Snapshot *points, GError **error)
{
    const Series *first = NULL;
    size_t count = 0;
    for (const Series *series = points->series; series < points->series + points->series_count; series++) {
        size_t channel = layout_channel(review->channels, series->field);
        if (channel == SIZE_MAX || catalog_find(review->catalog, series->item, series->field))
            continue;
        if (channel >= review->version->layout.target_count &&
            catalog_find(review->catalog, "", series->field))
            return FAIL(
                error, ERROR_UNPROCESSABLE,
                "points: all items share the field \"%s\", so \"%s\" has none of its own to change; give "
                "it in rows that name no item",
                series->field, series->item);
        if (!is_first_event(review, series, channel))
            first = count++ ? first : series;
    }
    if (first)
        WARN(review,
             "the dataset has no field \"%s\" of the item \"%s\", so these points start a new series%s",
             first->field, first->item, count > 1 ? ", and so do others" : "");
    return true;
}

static void review_documents(const Review *review, const Snapshot *documents)
{
    size_t bare = 0;
    for (size_t d = 0; d < documents->document_count; d++)
        bare += !documents->documents[d].embedding;
    g_autofree char *reason = version_documents_reason(review->version);
    if (documents->document_count && !review->version->reads_documents)
        WARN(review, "the documents change nothing, as this version does not use any: %s", reason);
    else if (bare)
        WARN(review, "documents without an embedding change nothing, and %zu of these have none", bare);
}

bool overlay_review(const Overlay *overlay, const Version *version, const Catalog *catalog, int64_t newest,
                    GPtrArray *warnings, GError **error)
{
    g_autoptr(GHashTable) channels = layout_index_channels(&version->layout);
    Review review = {version, catalog, channels, warnings,
                     overlay_newest(overlay, (const char *const *)version->targets, newest)};
    const Snapshot *points = overlay->points;
    if (!review_mask(&review, overlay, error) ||
        (points && !(review_fields(&review, points, error) && review_new_series(&review, points, error))))
        return false;
    if (overlay->documents)
        review_documents(&review, overlay->documents);
    return true;
}
