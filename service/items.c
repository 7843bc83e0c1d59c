#include "service/items.h"

#include <stdlib.h>
#include <string.h>

#include "core/base/memory.h"
#include "core/base/order.h"
#include "core/base/text_hash.h"
#include "core/series/cases.h"
#include "service/catalogs.h"
#include "storage/select.h"

#define HOLDERS_OF_A_FIELD 20

/* Who is in a dataset, without their points. */
typedef struct {
    Catalog *catalog;
    Snapshot *attributes;
    const char **items; /* [count] borrowed from those, in strcmp order */
    size_t count;
} Roll;

static void roll_clear(Roll *roll)
{
    catalog_free(roll->catalog);
    snapshot_free(roll->attributes);
    g_free(roll->items);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Roll, roll_clear)

static bool roll_call(Roll *roll, Store *store, const char *dataset, const char *const *items, GError **error)
{
    if (!(roll->catalog = store_catalog(store, dataset, items, error)) ||
        !(roll->attributes = service_read_attributes(store, dataset, items, error)))
        return false;
    Snapshot names = *roll->attributes;
    names.series_count = roll->catalog->count;
    g_autofree Series *series = names.series = TRY_NEW(Series, names.series_count, error);
    for (size_t s = 0; series && s < names.series_count; s++)
        series[s].item = roll->catalog->entries[s].item;
    roll->items = series ? cases_items(&names, error) : NULL;
    roll->count = roll->items ? g_strv_length((char **)roll->items) : 0;
    return roll->items != NULL;
}

static bool roll_has(const Roll *roll, const char *item)
{
    return bsearch(&item, roll->items, roll->count, sizeof item, order_strings) != NULL;
}

/* Reads the items that are left on the roll. */
static bool read_page(ItemPage *page, Store *store, const char *dataset, Roll *roll, GError **error)
{
    roll->items[roll->count] = NULL;
    page->items = g_strdupv((char **)roll->items);
    g_autofree SeriesRange *ranges = TRY_NEW(SeriesRange, roll->catalog->count, error);
    if (!ranges)
        return false;
    Selection selection = {ranges, .attributes = true, .attribute_items = roll->items};
    for (size_t e = 0; e < roll->catalog->count; e++) {
        const CatalogEntry *entry = &roll->catalog->entries[e];
        if (!*entry->item || roll_has(roll, entry->item))
            ranges[selection.count++] =
                (SeriesRange){entry->item, entry->field, TIME_EARLIEST, TIME_LATEST, 0};
    }
    page->snapshot = store_snapshot(store, dataset, &selection, error);
    return page->snapshot != NULL;
}

static bool is_in_scope(const Roll *roll, const ItemQuery *query, const char *item)
{
    return !query->scope || where_admits(query->scope, snapshot_attributes(roll->attributes, item));
}

static bool check_named(const Roll *roll, const char *dataset, const ItemQuery *query, GError **error)
{
    for (const char *const *item = query->items; item && *item; item++) {
        if (!roll_has(roll, *item))
            return FAIL(error, ERROR_NOT_FOUND,
                        "the dataset %s has no item \"%s\"; post its points or its attributes first", dataset,
                        *item);
        if (!is_in_scope(roll, query, *item))
            return FAIL(error, ERROR_NOT_FOUND,
                        "the item \"%s\" does not have the attributes that the model's where asks for",
                        *item);
    }
    return true;
}

bool item_page_read(ItemPage *page, Store *store, const char *dataset, const ItemQuery *query, GError **error)
{
    g_auto(Roll) roll = {0};
    g_auto(Where) where = {0};
    if (!roll_call(&roll, store, dataset, query->items, error) ||
        !check_named(&roll, dataset, query, error) ||
        !where_read(&where, query->where, roll.attributes, error))
        return false;
    size_t kept = 0;
    for (size_t i = 0; i < roll.count && !page->more; i++) {
        const char *item = roll.items[i];
        AttributeRow row = snapshot_attributes(roll.attributes, item);
        if ((query->after && strcmp(item, query->after) <= 0) || !where_admits(&where, row) ||
            !is_in_scope(&roll, query, item) ||
            (!query->items && query->lacking && attribute_find(row, query->lacking)))
            continue;
        page->more = kept == query->limit;
        if (!page->more)
            roll.items[kept++] = item;
    }
    roll.count = kept;
    return read_page(page, store, dataset, &roll, error);
}

/* A new set of items. */
static GHashTable *holders_of_fields(const Catalog *catalog)
{
    GHashTable *items = g_hash_table_new(string_hash, g_str_equal);
    g_autoptr(GHashTable) counts = g_hash_table_new(string_hash, g_str_equal);
    for (const CatalogEntry *entry = catalog->entries; entry < catalog->entries + catalog->count; entry++) {
        size_t seen = GPOINTER_TO_SIZE(g_hash_table_lookup(counts, entry->field));
        if (seen == HOLDERS_OF_A_FIELD)
            continue;
        g_hash_table_insert(counts, entry->field, GSIZE_TO_POINTER(seen + 1));
        g_hash_table_add(items, entry->item);
    }
    return items;
}

bool item_page_sample(ItemPage *page, Store *store, const char *dataset, size_t count, GError **error)
{
    g_auto(Roll) roll = {0};
    if (!roll_call(&roll, store, dataset, NULL, error))
        return false;
    g_autoptr(GHashTable) chosen = holders_of_fields(roll.catalog);
    for (size_t k = 0; k < count && roll.count > 0; k++)
        g_hash_table_add(chosen, (char *)roll.items[k * roll.count / count]);
    size_t kept = 0;
    for (size_t i = 0; i < roll.count; i++)
        if (g_hash_table_contains(chosen, roll.items[i]))
            roll.items[kept++] = roll.items[i];
    roll.count = kept;
    return read_page(page, store, dataset, &roll, error);
}

void item_page_clear(ItemPage *page)
{
    g_strfreev(page->items);
    snapshot_free(page->snapshot);
}
