#include "core/models/local/jumps.h"

#include "core/models/local/stretch.h"

/* In widths of the bulk of the changes. */
#define JUMP_WIDTHS 4
/* A jump is this many times any other change within so many steps, and has held for some of them. */
#define JUMP_LEAD 3
#define JUMP_CALM 12
#define JUMP_HELD 3

double jumps_limit(Stretch series)
{
    g_autofree double *changes = g_new(double, series.count);
    for (size_t t = 0; t < series.count; t++)
        changes[t] = t > 0 ? series.values[t] - series.values[t - 1] : NAN;
    Bulk bulk = bulk_measure(changes, series.count);
    return bulk.high > bulk.low ? JUMP_WIDTHS * (bulk.high - bulk.low) : INFINITY;
}

/* Whether the change into any step within `reach` of `centre`, except into `t`, rivals the one into `t`. */
static bool has_rival(Stretch series, size_t t, ptrdiff_t centre, ptrdiff_t reach)
{
    const double *values = series.values;
    double least = fabs(values[t] - values[t - 1]) / JUMP_LEAD;
    for (ptrdiff_t u = MAX(centre - reach, 1); u <= centre + reach && u < (ptrdiff_t)series.count; u++)
        if (u != (ptrdiff_t)t && fabs(values[u] - values[u - 1]) > least)
            return true;
    return false;
}

static bool is_jump(const LocalSettings *settings, Stretch series, size_t t)
{
    for (size_t s = 0; s < settings->season_count; s++) {
        ptrdiff_t season = (ptrdiff_t)settings->seasons[s];
        if (has_rival(series, t, (ptrdiff_t)t - season, JUMP_CALM) ||
            has_rival(series, t, (ptrdiff_t)t + season, JUMP_CALM))
            return false;
    }
    return t + JUMP_HELD <= series.count && !has_rival(series, t, (ptrdiff_t)t, JUMP_CALM);
}

/* The change into the same step of the cycle before, which is no part of a jump; 0 if unknown. */
static double usual_change(const LocalSettings *settings, const double *values, size_t t)
{
    size_t season = settings->season_count ? settings->seasons[0] : t;
    double change = t > season ? values[t - season] - values[t - season - 1] : 0;
    return isnan(change) ? 0 : change;
}

double *jumps_remove(double limit, const LocalSettings *settings, Stretch series)
{
    g_autofree double *kept = spikes_remove(settings, series);
    series.values = kept;
    double *levelled = g_new(double, series.count), lift = 0;
    for (size_t t = series.count; t-- > 0;) {
        levelled[t] = kept[t] + lift;
        if (t > 0 && fabs(kept[t] - kept[t - 1]) > limit && is_jump(settings, series, t))
            lift += kept[t] - kept[t - 1] - usual_change(settings, kept, t);
    }
    return levelled;
}
