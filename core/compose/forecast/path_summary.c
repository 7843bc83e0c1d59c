#include "core/compose/forecast/path_summary.h"

#include <math.h>

#include "core/base/memory.h"
#include "core/base/statistics.h"

void summarise_samples(ForecastEntry *entry, const ForecastQuery *query, const double *paths, size_t count)
{
    for (size_t k = 0; k < query->samples; k++)
        for (size_t step = 0; step < entry->steps; step++)
            entry->samples[k * entry->steps + step] = paths[step * count + k];
}

bool summarise_event(ForecastEntry *entry, const ForecastQuery *query, const double *paths, size_t count,
                     GError **error)
{
    g_autofree bool *has_held = TRY_NEW(bool, count, error);
    entry->probability = TRY_NEW(double, entry->steps, error);
    entry->probability_by = TRY_NEW(double, entry->steps, error);
    if (!has_held || !entry->probability || !entry->probability_by)
        return false;
    /* A comparison with NaN is false, so a threshold that was not given drops out. */
    bool between = query->above <= query->below;
    entry->first_crossing = entry->steps;
    for (size_t step = 0; step < entry->steps; step++) {
        size_t now = 0, by_now = 0;
        for (size_t k = 0; k < count; k++) {
            double value = paths[step * count + k];
            bool holds = (value >= query->above) + (value <= query->below) > between;
            has_held[k] |= holds;
            now += holds;
            by_now += has_held[k];
        }
        entry->probability[step] = (double)now / (double)count;
        entry->probability_by[step] = (double)by_now / (double)count;
        if (2 * by_now >= count)
            entry->first_crossing = MIN(entry->first_crossing, step);
    }
    return true;
}

void summarise_quantiles(ForecastEntry *entry, const ForecastQuery *query, double *paths, size_t count)
{
    for (size_t step = 0; step < entry->steps; step++) {
        sort_doubles(paths + step * count, count);
        for (size_t level = 0; level < query->level_count; level++)
            entry->quantiles[level * entry->steps + step] =
                sorted_quantile(paths + step * count, count, query->levels[level]);
    }
}
