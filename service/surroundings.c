#include "service/surroundings.h"

#include <math.h>

#include "core/compose/forecast_since.h"
#include "core/series/overlay.h"
#include "service/catalogs.h"
#include "service/state.h"
#include "storage/select.h"

#define LEAST_STEPS_AROUND 24

bool service_reach_back(Service *service, const char *model, int64_t version, int64_t since,
                        ForecastQuery *query, GError **error)
{
    g_autoptr(Loaded) loaded = service_find_version(service, model, version, error);
    g_autoptr(Catalog) catalog =
        loaded ? store_catalog(service->store, loaded->dataset, query->items, error) : NULL;
    if (!catalog || (query->overlay && !overlay_catalog(query->overlay, catalog, error)))
        return false;
    const char *const *targets = forecast_targets(loaded->version);
    int64_t newest =
        MAX(store_newest(service->store, loaded->dataset, targets), catalog_newest(catalog, targets));
    size_t steps = forecast_steps_since(loaded->version, catalog, newest, query, since);
    query->history = CLAMP(steps, 1, FORECAST_MAX_HISTORY);
    return true;
}

/* They come from the history of a forecast made just after them, and so lie on the model's grid, as rates or
 * totals if it has those. */
static void surround_entry(Service *service, const char *model, const ForecastQuery *imputing,
                           const ServedForecast *imputed, ForecastEntry *entry)
{
    Period step = {0};
    period_parse(imputed->forecast->frequency, &step, NULL);
    int64_t first = entry->times[0], last = entry->times[entry->steps - 1];
    int64_t margin = MAX((last - first) / 2, (int64_t)(LEAST_STEPS_AROUND * period_length(step)));
    const char *const items[] = {entry->item, NULL}, *const fields[] = {entry->field, NULL};
    ForecastQuery query = {items,
                           fields,
                           .horizon = {PERIOD_STEPS, 1},
                           .has_as_of = true,
                           .as_of = MIN(last + margin, imputing->has_as_of ? imputing->as_of : TIME_LATEST),
                           .above = NAN,
                           .below = NAN,
                           .limit = 1,
                           .overlay = imputing->overlay};
    g_auto(ServedForecast) around = {0};
    if (!service_reach_back(service, model, imputed->version, first - margin, &query, NULL) ||
        !service_forecast(service, model, imputed->version, &query, &around, NULL) ||
        around.forecast->count == 0)
        return;
    ForecastEntry *found = &around.forecast->entries[0];
    entry->history_count = found->history_count;
    entry->history_times = g_steal_pointer(&found->history_times);
    entry->history_values = g_steal_pointer(&found->history_values);
    while (entry->history_count && isnan(entry->history_values[entry->history_count - 1]))
        entry->history_count--;
}

void service_surround_imputed(Service *service, const char *model, const ForecastQuery *query,
                              ServedForecast *served)
{
    for (size_t e = 0; e < served->forecast->count; e++)
        if (served->forecast->entries[e].steps)
            surround_entry(service, model, query, served, &served->forecast->entries[e]);
}

Snapshot *service_model_attributes(Service *service, const char *model, int64_t version,
                                   const char *const *items, GError **error)
{
    g_autoptr(Loaded) loaded = service_find_version(service, model, version, error);
    return loaded ? service_read_attributes(service->store, loaded->dataset, items, error) : NULL;
}
