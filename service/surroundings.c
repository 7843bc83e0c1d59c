#include "service/surroundings.h"

#include "core/compose/forecast_since.h"
#include "core/series/overlay.h"
#include "service/catalogs.h"
#include "service/state.h"
#include "storage/select.h"

bool service_steps_since(Service *service, const char *model, int64_t version, const ForecastQuery *query,
                         int64_t since, size_t *steps, GError **error)
{
    g_autoptr(Loaded) loaded = service_find_version(service, model, version, error);
    g_autoptr(Catalog) catalog = loaded ? store_catalog(service->store, loaded->dataset, query->items, error) : NULL;
    if (!catalog || (query->overlay && !overlay_catalog(query->overlay, catalog, error)))
        return false;
    const char *const *targets = forecast_targets(loaded->version);
    int64_t newest = MAX(store_newest(service->store, loaded->dataset, targets), catalog_newest(catalog, targets));
    *steps = forecast_steps_since(loaded->version, catalog, newest, query, since);
    return true;
}

Snapshot *service_model_attributes(Service *service, const char *model, int64_t version,
                                   const char *const *items, GError **error)
{
    g_autoptr(Loaded) loaded = service_find_version(service, model, version, error);
    return loaded ? service_read_attributes(service->store, loaded->dataset, items, error) : NULL;
}
