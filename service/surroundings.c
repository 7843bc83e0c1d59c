#include "service/surroundings.h"

#include <math.h>

#include "core/compose/forecast_since.h"
#include "core/series/overlay.h"
#include "service/catalogs.h"
#include "service/lookup.h"
#include "storage/select.h"

#define LEAST_STEPS_AROUND 24

static Catalog *read_catalog(Service *service, const Loaded *loaded, const ForecastQuery *query,
                             GError **error)
{
    g_autoptr(Catalog) catalog = store_catalog(service->store, loaded->dataset, query->items, error);
    if (!catalog || (query->overlay && !overlay_catalog(query->overlay, catalog, error)))
        return NULL;
    return g_steal_pointer(&catalog);
}

bool service_reach_back(Service *service, const char *model, int64_t version, int64_t since,
                        ForecastQuery *query, GError **error)
{
    g_autoptr(Loaded) loaded = service_find_version(service, model, version, error);
    g_autoptr(Catalog) catalog = loaded ? read_catalog(service, loaded, query, error) : NULL;
    if (!catalog)
        return false;
    const char *const *targets = forecast_targets(loaded->version);
    int64_t newest =
        MAX(store_newest(service->store, loaded->dataset, targets), catalog_newest(catalog, targets));
    size_t steps = forecast_steps_since(loaded->version, catalog, newest, query, since);
    query->history = CLAMP(steps, 1, FORECAST_MAX_HISTORY);
    return true;
}

/* They come from the history of a forecast, and so lie on the model's grid, as rates or totals if it has
 * those. */
static bool take_actuals(Service *service, const char *model, int64_t version, ForecastQuery query,
                         int64_t since, ForecastEntry *entry)
{
    g_auto(ServedForecast) around = {0};
    if (!service_reach_back(service, model, version, since, &query, NULL) ||
        !service_forecast(service, model, version, &query, &around, NULL) || around.forecast->count == 0)
        return false;
    ForecastEntry *found = &around.forecast->entries[0];
    entry->history_count = found->history_count;
    entry->history_times = g_steal_pointer(&found->history_times);
    entry->history_values = g_steal_pointer(&found->history_values);
    return true;
}

void service_surround_imputed(Service *service, const char *model, const ForecastQuery *query,
                              ServedForecast *served)
{
    g_autoptr(Loaded) loaded = service_find_version(service, model, served->version, NULL);
    g_autoptr(Catalog) catalog = loaded ? read_catalog(service, loaded, query, NULL) : NULL;
    Period step = {0};
    period_parse(served->forecast->frequency, &step, NULL);
    for (size_t e = 0; catalog && e < served->forecast->count; e++) {
        ForecastEntry *entry = &served->forecast->entries[e];
        const CatalogEntry *series = catalog_find(catalog, entry->item, entry->field);
        if (!series || entry->steps == 0)
            continue;
        int64_t first = entry->times[0], last = entry->times[entry->steps - 1];
        int64_t margin = MAX((last - first) / 2, (int64_t)(LEAST_STEPS_AROUND * period_length(step)));
        int64_t seen = query->has_as_of ? MIN(query->as_of, series->last) : series->last;
        const char *const items[] = {entry->item, NULL}, *const fields[] = {entry->field, NULL};
        ForecastQuery around = {items,
                                fields,
                                .horizon = {PERIOD_STEPS, 1},
                                .has_as_of = true,
                                .as_of = MIN(last + margin, seen),
                                .above = NAN,
                                .below = NAN,
                                .limit = 1,
                                .overlay = query->overlay};
        if (take_actuals(service, model, served->version, around, first - margin, entry))
            continue;
        /* Known covariates may end with the series, and then nothing can be forecast from its last point. */
        around.as_of--;
        take_actuals(service, model, served->version, around, first - margin, entry);
    }
}

Snapshot *service_model_attributes(Service *service, const char *model, int64_t version,
                                   const char *const *items, GError **error)
{
    g_autoptr(Loaded) loaded = service_find_version(service, model, version, error);
    return loaded ? service_read_attributes(service->store, loaded->dataset, items, error) : NULL;
}
