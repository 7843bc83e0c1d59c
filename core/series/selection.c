#include "core/series/selection.h"

#include <stdlib.h>

static int compare_entries(const void *left, const void *right)
{
    const CatalogEntry *a = left, *b = right;
    return series_name_compare(a->item, a->field, b->item, b->field);
}

const CatalogEntry *catalog_find(const Catalog *catalog, const char *item, const char *field)
{
    CatalogEntry key = {.item = (char *)item, .field = (char *)field};
    return catalog->count ? bsearch(&key, catalog->entries, catalog->count, sizeof key, compare_entries)
                          : NULL;
}

int64_t catalog_newest(const Catalog *catalog, const char *const *fields)
{
    int64_t newest = TIME_EARLIEST;
    for (const CatalogEntry *entry = catalog->entries; entry < catalog->entries + catalog->count; entry++)
        if (entry->last > newest && g_strv_contains(fields, entry->field))
            newest = entry->last;
    return newest;
}

static void count_dictionary(void *field, void *dictionary, void *data)
{
    Catalog *catalog = data;
    size_t count = ((const Dictionary *)dictionary)->texts->len;
    category_counts_set(&catalog->categories, field, MAX(count, catalog_categories(catalog, field)));
}

void catalog_add_categories(Catalog *catalog, const Snapshot *snapshot)
{
    if (snapshot->dictionaries)
        g_hash_table_foreach(snapshot->dictionaries, count_dictionary, catalog);
}

void catalog_sort(Catalog *catalog)
{
    qsort(catalog->entries, catalog->count, sizeof *catalog->entries, compare_entries);
}

void catalog_free(Catalog *catalog)
{
    if (!catalog)
        return;
    for (size_t i = 0; i < catalog->count; i++) {
        g_free(catalog->entries[i].item);
        g_free(catalog->entries[i].field);
    }
    g_free(catalog->entries);
    g_clear_pointer(&catalog->categories, g_hash_table_unref);
    g_clear_pointer(&catalog->fed_fields, g_hash_table_unref);
    g_free(catalog);
}

void selection_free(Selection *selection)
{
    if (!selection)
        return;
    g_free(selection->ranges);
    g_free(selection);
}

Series series_within(const Series *series, const SeriesRange *range)
{
    size_t end = times_count_until(series->times, series->count, range->to);
    size_t start = range->from == TIME_EARLIEST ? 0 : times_count_until(series->times, end, range->from - 1);
    start = MIN(start, end - MIN(end, range->at_least));
    return (Series){series->item, series->field, end - start, series->times + start, series->values + start};
}
