#include "core/series/spikes.h"

#include <glib.h>
#include <math.h>
#include <stdbool.h>

#include "core/base/integers.h"
#include "core/base/statistics.h"

/* A prime, so that the sample seldom falls in step with a season. */
#define SAMPLE 127
#define FEWEST_VALUES 12
#define ONE_IN 20 /* lies in each tail */
/* How far outside the bulk a spike lies, in its widths. */
#define SPIKE_WIDTHS 4
#define LONGEST_SPIKE 3
/* A value a season away that misses a spike by less than this share of its height is the same event. */
#define LIKENESS 0.75

Bulk bulk_measure(const double *values, size_t count)
{
    size_t present = count_present(values, count);
    size_t picks = MIN(present, SAMPLE);
    if (present < FEWEST_VALUES)
        return (Bulk){-INFINITY, INFINITY};
    size_t tail = ceil_divide(picks, ONE_IN);
    double sample[SAMPLE];
    for (size_t t = 0, seen = 0, taken = 0; taken < picks; t++) {
        sample[taken] = values[t];
        taken += !isnan(values[t]) && seen++ * picks >= taken * present;
    }
    sort_doubles(sample, picks);
    return (Bulk){sample[tail], sample[picks - 1 - tail]};
}

/* Where the bulk is all zeros, the exceptions are all there is to forecast. */
static double spike_distance(Bulk bulk)
{
    double width = bulk.high > bulk.low ? bulk.high - bulk.low : fabs(bulk.high);
    return width > 0 ? SPIKE_WIDTHS * width : INFINITY;
}

/* How far outside the bulk a value lies; 0 for NaN. */
static double height(Bulk bulk, double value)
{
    return value > bulk.high ? value - bulk.high : value < bulk.low ? bulk.low - value : 0;
}

typedef struct {
    const double *values;
    size_t count;
    const size_t *seasons;
    size_t season_count;
} Suspect;

static bool recurs(Suspect series, Bulk bulk, size_t t)
{
    const double *values = series.values;
    double near = LIKENESS * height(bulk, values[t]);
    for (size_t s = 0; s < series.season_count; s++) {
        size_t season = series.seasons[s];
        if ((t >= season && fabs(values[t - season] - values[t]) < near) ||
            (t + season < series.count && fabs(values[t + season] - values[t]) < near))
            return true;
    }
    return false;
}

/* Whether the steps from `start` to before `end`, all far outside or missing, come out of the blue. */
static bool is_spike(Suspect series, Bulk bulk, size_t start, size_t end)
{
    size_t length = 0;
    double highest = 0;
    for (size_t t = start; t < end; t++) {
        length += !isnan(series.values[t]);
        highest = fmax(highest, height(bulk, series.values[t]));
        if (recurs(series, bulk, t))
            return false;
    }
    while (start > 0 && isnan(series.values[start - 1]))
        start--;
    double before = start > 0 ? height(bulk, series.values[start - 1]) : 0;
    double after = end < series.count ? height(bulk, series.values[end]) : 0;
    return length <= (end < series.count ? LONGEST_SPIKE : 1) && highest > 2 * fmax(before, after);
}

size_t spikes_blank(double *values, size_t count, const size_t *seasons, size_t season_count)
{
    Bulk bulk = bulk_measure(values, count);
    double distance = spike_distance(bulk);
    size_t newest_end = 0;
    for (size_t t = 0; t < count; t++) {
        if (!(height(bulk, values[t]) > distance))
            continue;
        size_t end = t + 1;
        while (end < count && (isnan(values[end]) || height(bulk, values[end]) > distance))
            end++;
        if (is_spike((Suspect){values, count, seasons, season_count}, bulk, t, end))
            for (newest_end = end; t < end; t++)
                values[t] = NAN;
        t = end;
    }
    return newest_end;
}
