#include "service/catalogs.h"

#include "core/base/memory.h"
#include "storage/select.h"

Snapshot *service_read_attributes(Store *store, const char *dataset, const char *const *items, GError **error)
{
    return store_snapshot(store, dataset, &(Selection){.attributes = true, .attribute_items = items}, error);
}

Catalog *service_admitted_catalog(Store *store, const char *dataset, const Where *where,
                                  const Snapshot *attributes, GError **error)
{
    if (where->count == 0)
        return store_catalog(store, dataset, NULL, error);
    g_autofree const char **items = TRY_NEW(const char *, attributes->attribute_count + 1, error);
    if (!items)
        return NULL;
    const Attribute *all = attributes->attributes;
    for (size_t first = 0, count = 0, end = 1; end <= attributes->attribute_count; end++) {
        if (end < attributes->attribute_count && g_str_equal(all[end].item, all[first].item))
            continue;
        if (where_admits(where, (AttributeRow){&all[first], end - first}))
            items[count++] = all[first].item;
        first = end;
    }
    return store_catalog(store, dataset, items, error);
}

Catalog *service_spec_catalog(Store *store, const Spec *spec, bool is_new, GError **error)
{
    if (spec->where.count == 0)
        return store_catalog(store, spec->dataset, NULL, error);
    g_autoptr(Snapshot) attributes = service_read_attributes(store, spec->dataset, NULL, error);
    if (!attributes)
        return NULL;
    g_autoptr(GError) unknown = NULL;
    if (is_new && !where_check(&spec->where, attributes, &unknown))
        return FAIL_NULL(error, ERROR_UNPROCESSABLE, "%s", unknown->message);
    g_autoptr(Catalog) catalog =
        service_admitted_catalog(store, spec->dataset, &spec->where, attributes, error);
    if (!catalog)
        return NULL;
    /* An outcome can be learnt from attributes alone. */
    if (spec->task == SPEC_FORECAST && (catalog->count == 0 || !*catalog->entries[catalog->count - 1].item))
        return FAIL_NULL(error, ERROR_UNPROCESSABLE,
                         "where: no item of the dataset %s has both points and all of these attributes",
                         spec->dataset);
    return g_steal_pointer(&catalog);
}
