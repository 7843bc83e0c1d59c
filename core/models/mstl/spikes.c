#include "core/models/mstl/spikes.h"

#include "core/base/statistics.h"

/* A prime, so that the sample seldom falls in step with a season. */
#define SAMPLE 127
#define TAIL 0.05
#define RANGES 4
/* A value a season away that misses a spike by less than this share of its height is the same event. */
#define LIKENESS 0.75

double spikes_limit(Stretch series)
{
    double sample[SAMPLE];
    size_t taken = 0, picks = MIN(series.count, SAMPLE);
    for (size_t k = 0; k < picks; k++) {
        sample[taken] = series.values[k * series.count / picks];
        taken += !isnan(sample[taken]);
    }
    sort_doubles(sample, taken);
    size_t cut = (size_t)ceil(TAIL * (double)taken);
    double range = taken > 4 * cut ? sample[taken - 1 - cut] - sample[cut] : 0;
    return range > 0 ? RANGES * range : INFINITY;
}

static bool recurs(const double *values, size_t count, size_t t, double height, size_t season)
{
    return (t >= season && fabs(values[t - season] - values[t]) < LIKENESS * height) ||
           (t + season < count && fabs(values[t + season] - values[t]) < LIKENESS * height);
}

double *spikes_drop(const LocalSettings *settings, Stretch series, double limit)
{
    size_t count = series.count;
    double *values = g_memdup2(series.values, count * sizeof *values);
    double before = values[0];
    for (size_t t = 1; t + 1 < count; t++) {
        double rise = values[t] - before;
        if (fabs(rise) > limit) {
            size_t next = t + 1;
            while (next + 1 < count && isnan(values[next]))
                next++;
            bool is_spike = (values[t] - values[next]) * copysign(1, rise) > limit;
            for (size_t s = 0; s < settings->season_count; s++)
                is_spike &= !recurs(values, count, t, fabs(rise), settings->seasons[s]);
            values[t] = is_spike ? NAN : values[t];
        }
        before = isnan(values[t]) ? before : values[t];
    }
    return values;
}
