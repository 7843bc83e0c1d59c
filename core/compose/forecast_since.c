#include "core/compose/forecast_since.h"

#include "core/compose/version/parts.h"

/* For a cell that is not full at either end. */
#define SPARE_STEPS 2

size_t forecast_steps_since(const Version *version, const Catalog *catalog, int64_t newest,
                            const ForecastQuery *query, int64_t since)
{
    const Grid *grid = &version->layout.grid;
    int64_t until = query->has_as_of ? query->as_of : newest;
    double most = 0;
    for (const CatalogEntry *entry = catalog->entries; entry < catalog->entries + catalog->count; entry++) {
        int64_t first = MAX(since, entry->first);
        if (first > until ||
            !g_strv_contains(query->fields ? query->fields : forecast_targets(version), entry->field))
            continue;
        /* Uneven points may crowd anywhere, and closed hours make steps fewer than the time between. */
        double steps = grid_skips(grid) ? (double)(grid_index(grid, until) - grid_index(grid, first))
                                        : (double)(until - first) / grid_step_length(grid);
        most = fmax(most, fmax(steps + SPARE_STEPS, version->layout.irregular ? (double)entry->count : 0));
    }
    return (size_t)fmin(ceil(most), INT32_MAX);
}
