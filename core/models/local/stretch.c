#include "core/models/local/stretch.h"

bool values_are_positive(Stretch series)
{
    for (size_t t = 0; t < series.count; t++)
        if (series.values[t] <= 0)
            return false;
    return true;
}

/* For the value at one end, the one a season `inward` (1 or -1), or else the nearest. */
static void stand_in(const LocalSettings *settings, double *end, size_t count, ptrdiff_t inward)
{
    if (isnan(*end) && settings->season_count > 0 && settings->seasons[0] < count)
        *end = end[inward * (ptrdiff_t)settings->seasons[0]];
    for (ptrdiff_t away = 1; isnan(*end) && away < (ptrdiff_t)count; away++)
        *end = end[inward * away];
}

double *spikes_remove(const LocalSettings *settings, Stretch series)
{
    double *kept = g_memdup2(series.values, series.count * sizeof *kept);
    spikes_blank(kept, series.count, settings->seasons, settings->season_count);
    stand_in(settings, kept, series.count, 1);
    stand_in(settings, kept + series.count - 1, series.count, -1);
    return kept;
}
