/* Which other series a forecast reads, where its model reads them together. */
#include <string.h>

#include "core/base/memory.h"
#include "core/base/order.h"
#include "core/base/text_hash.h"
#include "core/compose/forecast/request.h"
#include "core/series/overlay.h"

/* `met` holds the first series of each cohort that is in `items` already. */
static void add_cohorts_of(const Version *version, const char *item, GHashTable *met, GHashTable *items)
{
    const Fitted *model = &version->main.model;
    KnownSeries *series = version->series;
    size_t count = version->series_count, id = COUNT_LEADING(k, count, strcmp(series[k].item, item) < 0);
    for (; id < count && strcmp(series[id].item, item) == 0; id++) {
        if (series[id].channel >= version->layout.target_count)
            break;
        TrackIds cohort = model->kind->trained_cohort(model->state, id);
        if (!g_hash_table_add(met, GSIZE_TO_POINTER(cohort.first)))
            continue;
        for (size_t member = cohort.first; member < MIN(cohort.end, count); member++)
            g_hash_table_add(items, series[member].item);
    }
}

const char **forecast_items_read(const Version *version, const ForecastQuery *query)
{
    const Fitted *model = &version->main.model;
    bool together = model_reads(model) & USES_ALL_SERIES;
    if (!query->items || query->where || query->by || (together && !model->kind->trained_cohort))
        return NULL;
    g_autoptr(GHashTable) items = g_hash_table_new(string_hash, g_str_equal);
    g_autoptr(GHashTable) met = g_hash_table_new(NULL, NULL);
    for (const char *const *item = query->items; *item; item++) {
        g_hash_table_add(items, (char *)*item);
        if (together)
            add_cohorts_of(version, *item, met, items);
    }
    return (const char **)g_hash_table_get_keys_as_array(items, NULL);
}

/* Whether each target that has been there for a few steps is sure to have a track, in the catalog's order, so
 * that its rank in the panel can be told before anything is read. */
static bool has_plain_targets(const ForecastRequest *request)
{
    const Layout *layout = &request->version->layout;
    const ForecastQuery *query = request->query;
    bool is_plain =
        !layout->grid.folds && !query->has_as_of && !(query->overlay && query->overlay->mask_count);
    for (size_t channel = 0; channel < layout->target_count; channel++)
        is_plain &= !layout_is_rate(layout, channel) &&
                    (channel == 0 || strcmp(layout->channels[channel - 1], layout->channels[channel]) < 0);
    return is_plain;
}

/* Fills ranks[catalog->count], with SIZE_MAX for a covariate. Returns the newest target, or NULL if one began
 * after `settled`. */
static const CatalogEntry *rank_targets(const Layout *layout, const Catalog *catalog, GHashTable *channels,
                                        int64_t settled, size_t *ranks)
{
    const CatalogEntry *newest = NULL;
    for (size_t e = 0, rank = 0; e < catalog->count; e++) {
        const CatalogEntry *entry = &catalog->entries[e];
        ranks[e] = layout_channel(channels, entry->field) < layout->target_count ? rank++ : SIZE_MAX;
        if (ranks[e] == SIZE_MAX)
            continue;
        if (entry->first > settled)
            return NULL;
        newest = !newest || entry->last > newest->last ? entry : newest;
    }
    return newest;
}

bool forecast_skip_cohorts(const ForecastRequest *request, const Catalog *catalog, GHashTable *channels,
                           int64_t settled, bool *skipped, GError **error)
{
    const Fitted *model = &request->version->main.model;
    const ForecastQuery *query = request->query;
    if (!model->kind->cohort_size || query->samples || query->sum || forecast_asks_event(query) ||
        request->newcomer_count || !has_plain_targets(request))
        return true;
    size_t size = model->kind->cohort_size(model->state);
    g_autofree size_t *ranks = TRY_NEW(size_t, catalog->count, error);
    g_autofree bool *is_read = TRY_NEW(bool, catalog->count / size + 1, error);
    if (!ranks || !is_read)
        return false;
    const CatalogEntry *newest = rank_targets(&request->version->layout, catalog, channels, settled, ranks);
    if (!newest)
        return true;
    for (size_t w = 0; w < request->wanted_count; w++) {
        const CatalogEntry *entry = request->wanted[w].entry;
        is_read[ranks[entry - catalog->entries] / size] = true;
        newest = entry->last == newest->last ? entry : newest;
    }
    /* It tells the model how far the others trail. */
    is_read[ranks[newest - catalog->entries] / size] = true;
    for (size_t e = 0; e < catalog->count; e++)
        skipped[e] = ranks[e] != SIZE_MAX && !is_read[ranks[e] / size];
    return true;
}
