#include "core/series/selection.h"

void catalog_free(Catalog *catalog)
{
    if (!catalog)
        return;
    for (size_t i = 0; i < catalog->count; i++) {
        g_free(catalog->entries[i].item);
        g_free(catalog->entries[i].field);
    }
    g_free(catalog->entries);
    g_free(catalog);
}

void selection_free(Selection *selection)
{
    if (!selection)
        return;
    g_free(selection->ranges);
    g_free(selection);
}
