#include "core/models/mstl/shocks.h"

#include "core/base/statistics.h"

/* A prime, so that the sample seldom falls in step with a season. */
#define SAMPLE 127
#define TAIL 0.05
/* In ranges of the bulk of the values, and of their changes. */
#define SPIKE_RANGES 4
#define JUMP_RANGES 4
/* A value a season away that misses a spike by less than this share of its height is the same event. */
#define LIKENESS 0.75
/* A jump is this many times any other change within so many steps, and has held for some of them. */
#define JUMP_LEAD 3
#define JUMP_CALM 12
#define JUMP_HELD 3

/* The range without the tails, of the values or else of their changes; infinite instead of 0. */
static double bulk_range(Stretch series, bool of_changes)
{
    double sample[SAMPLE];
    size_t count = series.count - of_changes, taken = 0, picks = MIN(count, SAMPLE);
    for (size_t k = 0; k < picks; k++) {
        const double *value = series.values + k * count / picks;
        sample[taken] = of_changes ? value[1] - value[0] : value[0];
        taken += !isnan(sample[taken]);
    }
    sort_doubles(sample, taken);
    size_t cut = (size_t)ceil(TAIL * (double)taken);
    double range = taken > 4 * cut ? sample[taken - 1 - cut] - sample[cut] : 0;
    return range > 0 ? range : INFINITY;
}

Shocks shocks_measure(Stretch series)
{
    return (Shocks){SPIKE_RANGES * bulk_range(series, false), JUMP_RANGES * bulk_range(series, true)};
}

static bool is_spike(const LocalSettings *settings, Stretch series, size_t t, double rise, double limit)
{
    const double *values = series.values;
    size_t next = t + 1;
    while (isnan(values[next]))
        next++;
    double near = LIKENESS * fabs(rise);
    for (size_t s = 0; s < settings->season_count; s++) {
        size_t season = settings->seasons[s];
        if ((t >= season && fabs(values[t - season] - values[t]) < near) ||
            (t + season < series.count && fabs(values[t + season] - values[t]) < near))
            return false;
    }
    return (values[t] - values[next]) * copysign(1, rise) > limit;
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

static void drop_spikes(double limit, const LocalSettings *settings, Stretch series, double *out)
{
    double before = out[0];
    for (size_t t = 1; t + 1 < series.count; t++) {
        double rise = out[t] - before;
        if (fabs(rise) > limit && is_spike(settings, series, t, rise, limit))
            out[t] = NAN;
        before = isnan(out[t]) ? before : out[t];
    }
}

double *shocks_remove(Shocks limits, const LocalSettings *settings, Stretch series)
{
    g_autofree double *kept = g_memdup2(series.values, series.count * sizeof *kept);
    drop_spikes(limits.spike, settings, series, kept);
    series.values = kept;
    double *levelled = g_new(double, series.count), lift = 0;
    for (size_t t = series.count; t-- > 0;) {
        levelled[t] = kept[t] + lift;
        if (t > 0 && fabs(kept[t] - kept[t - 1]) > limits.jump && is_jump(settings, series, t))
            lift += kept[t] - kept[t - 1] - usual_change(settings, kept, t);
    }
    return levelled;
}
