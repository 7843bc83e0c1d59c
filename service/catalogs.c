#include "service/catalogs.h"

#include "storage/select.h"

Snapshot *service_read_attributes(Store *store, const char *dataset, const char *const *items, GError **error)
{
    return store_snapshot(store, dataset, &(Selection){.attributes = true, .attribute_items = items}, error);
}

Catalog *service_spec_catalog(Store *store, const Spec *spec, bool is_new, GError **error)
{
    g_autoptr(Catalog) catalog = store_catalog(store, spec->dataset, NULL, error);
    if (!catalog || spec->where.count == 0)
        return g_steal_pointer(&catalog);
    g_autoptr(Snapshot) attributes = service_read_attributes(store, spec->dataset, NULL, error);
    if (!attributes)
        return NULL;
    g_autoptr(GError) unknown = NULL;
    if (is_new && !where_check(&spec->where, attributes, &unknown))
        return FAIL_NULL(error, ERROR_UNPROCESSABLE, "%s", unknown->message);
    where_narrow(&spec->where, attributes, catalog);
    /* An outcome can be learnt from attributes alone. */
    if (spec->task == SPEC_FORECAST && (catalog->count == 0 || !*catalog->entries[catalog->count - 1].item))
        return FAIL_NULL(error, ERROR_UNPROCESSABLE,
                         "where: no item of the dataset %s has both points and all of these attributes",
                         spec->dataset);
    return g_steal_pointer(&catalog);
}
