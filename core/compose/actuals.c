#include "core/compose/actuals.h"

#include "core/base/memory.h"
#include "core/base/order.h"
#include "core/base/random.h"
#include "core/compose/forecast/history.h"
#include "core/series/local_clock.h"

ForecastFrame version_frame(const Version *version)
{
    return (ForecastFrame){version->layout.irregular, local_clock_steps(&version->layout.grid),
                           version->horizon, version->newest};
}

SeriesPast version_series_past(const Version *version, const char *item, const char *field)
{
    size_t channel = 0;
    while (version->targets[channel] && !g_str_equal(version->targets[channel], field))
        channel++;
    const KnownSeries *known = version_find_series(version, item, channel);
    if (!known)
        return (SeriesPast){TIME_EARLIEST, 0};
    const Calibration *calibration = &version->main.calibration;
    size_t id = (size_t)(known - version->series);
    return (SeriesPast){known->newest, id < calibration->track_count ? calibration->usual_changes[id] : 0};
}

typedef struct {
    const CatalogEntry *entry;
    bool ended;
    uint64_t item_rank, field_rank;
} RankedEntry;

static int compare_ranks(const void *left, const void *right)
{
    const RankedEntry *a = left, *b = right;
    int by_name = COMPARE(a->item_rank, b->item_rank) ?: COMPARE(a->field_rank, b->field_rank);
    return COMPARE(a->ended, b->ended) ?: by_name;
}

/* g_str_hash alone would keep names that are numbered in order together. */
static uint64_t rank(const char *name)
{
    return random_stream(0, g_str_hash(name)).state;
}

GPtrArray *actuals_sample(const Version *version, const Catalog *catalog, size_t most, size_t *all)
{
    g_autoptr(GHashTable) channels = layout_index_channels(&version->layout);
    g_autoptr(GArray) ranked = g_array_new(false, false, sizeof(RankedEntry));
    int64_t newest = catalog_newest(catalog, forecast_targets(version));
    for (const CatalogEntry *entry = catalog->entries; entry < catalog->entries + catalog->count; entry++) {
        if (layout_channel(channels, entry->field) >= version->layout.target_count)
            continue;
        RankedEntry next = {entry,
                            forecast_has_ended(version, entry->first, entry->last, entry->count, newest),
                            rank(entry->item), rank(entry->field)};
        g_array_append_val(ranked, next);
    }
    g_array_sort(ranked, compare_ranks);
    GPtrArray *sample = g_ptr_array_new();
    for (size_t r = 0; r < MIN(most, ranked->len); r++)
        g_ptr_array_add(sample, (void *)g_array_index(ranked, RankedEntry, r).entry);
    *all = ranked->len;
    return sample;
}

Forecast *actuals_compute(const ForecastRequest *request, const Snapshot *snapshot, GError **error)
{
    Scope scope;
    g_autoptr(Forecast) actuals = g_new0(Forecast, 1);
    bool ok = scope_start(&scope, request, snapshot, error) &&
              (actuals->entries = TRY_NEW(ForecastEntry, scope.count, error));
    for (size_t o = 0; ok && o < scope.count; o++) {
        ForecastEntry *entry = &actuals->entries[actuals->count++];
        *entry =
            (ForecastEntry){.item = g_strdup(scope.wanted[o]->entry->item),
                            .field = g_strdup(scope.wanted[o]->entry->field),
                            .is_rate = layout_is_rate(&request->version->layout, scope.wanted[o]->channel),
                            .ended = scope_has_ended(&scope, o)};
        ok = forecast_add_history(entry, &scope, o, o + 1, error);
    }
    scope_clear(&scope);
    return ok ? g_steal_pointer(&actuals) : NULL;
}
