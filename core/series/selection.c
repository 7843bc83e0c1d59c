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

Series series_within(const Series *series, const SeriesRange *range)
{
    size_t end = times_count_until(series->times, series->count, range->to);
    size_t start = range->from == TIME_EARLIEST ? 0 : times_count_until(series->times, end, range->from - 1);
    start = MIN(start, end - MIN(end, range->at_least));
    return (Series){series->item, series->field, end - start, series->times + start, series->values + start};
}
