/* Whether series follow the local clock, as people do, or ignore it, as the sun and many machines do. */
#include <math.h>

#include "core/series/local_clock.h"
#include "core/series/seasons.h"
#include "core/series/zone.h"

#define HOURS 24
#define MOST_SERIES 32
#define MOST_HOURS (INT64_C(400) * HOURS)
/* The days on either side of a change of the clocks that are compared. */
#define HOURS_COMPARED (INT64_C(14) * HOURS)
/* No kind looks for a day among finer steps, and a skipped hour would be a long gap. */
#define SHORTEST_PERIOD (10 * SECOND)
#define DAILY_EVIDENCE 2.5
#define FAIR_SHARE 0.15
/* The mean preference below which series plainly ignore the clock. */
#define PLAINLY_NOT (-0.15)

/* Whether the clocks change, in the series' time or the year after it, and always by whole `unit`s. */
static bool changes_by(GTimeZone *zone, const Series *series, int64_t unit)
{
    int64_t newest = series->times[series->count - 1], offset = zone_offset(zone, newest);
    bool changes = false;
    for (int64_t time = newest + 12 * MEAN_MONTH; time > series->times[0] - 14 * DAY; time -= 14 * DAY) {
        int64_t change = zone_offset(zone, time) - offset;
        if (change % unit)
            return false;
        changes |= change != 0;
    }
    return changes;
}

typedef struct {
    int64_t first, count; /* hours since 1970 */
    double *values;       /* [count] the mean of each; NaN where it has no point */
} Hourly;

static Hourly hourly_of(const Series *series)
{
    int64_t last = floor_divide(series->times[series->count - 1], HOUR);
    int64_t first = MAX(floor_divide(series->times[0], HOUR), last + 1 - MOST_HOURS);
    Hourly hourly = {first, last + 1 - first, g_new(double, last + 1 - first)};
    size_t point = times_count_until(series->times, series->count, first * HOUR - 1);
    for (int64_t hour = first; hour <= last; hour++) {
        double sum = 0, count = 0;
        for (; point < series->count && series->times[point] < (hour + 1) * HOUR; point++, count++)
            sum += series->values[point];
        hourly.values[hour - first] = count > 0 ? sum / count : NAN;
    }
    return hourly;
}

/* The mean of values[from..end) at each position in the day; NaN where there is none. */
static void mean_day(const double *values, int64_t from, int64_t end, double day[HOURS])
{
    for (int64_t start = from; start < from + HOURS; start++) {
        double sum = 0, count = 0;
        for (int64_t k = start; k < end; k += HOURS) {
            sum += isnan(values[k]) ? 0 : values[k];
            count += !isnan(values[k]);
        }
        day[start % HOURS] = count > 0 ? sum / count : NAN;
    }
}

/* Whether the season moves at 2:00, when clocks change, nearly as fast as it ever does. Those of people rest.
 */
static bool moves_at_night(GTimeZone *zone, const Hourly *hourly, const double *rest)
{
    double day[HOURS], fastest = 0;
    mean_day(rest, MAX(hourly->count - HOURS_COMPARED, 0), hourly->count, day);
    for (size_t hour = 0; hour < HOURS; hour++)
        fastest = fmax(fastest, fabs(day[(hour + 1) % HOURS] - day[hour]));
    int64_t offset = zone_offset(zone, (hourly->first + hourly->count) * HOUR) / HOUR;
    int64_t night = floor_modulo(2 - offset - hourly->first, HOURS);
    return fabs(day[(night + 1) % HOURS] - day[night]) > fastest / 3;
}

/* From 1 if the days after each change are those before it by the clock, to -1 if they are so by UTC. With no
 * change to go by, the clock gets the benefit of the doubt, unless its jump would swamp a `brief` forecast.
 */
static double preference(GTimeZone *zone, const Hourly *hourly, bool brief)
{
    g_autofree double *rest = g_new(double, hourly->count);
    season_detrend(hourly->values, (size_t)hourly->count, HOURS, rest);
    double by_utc = 0, by_clock = 0, before[HOURS], after[HOURS];
    for (int64_t k = HOURS; k + HOURS <= hourly->count; k++) {
        int64_t time = (hourly->first + k) * HOUR;
        int64_t shift = (zone_offset(zone, time) - zone_offset(zone, time - HOUR)) / HOUR;
        if (shift == 0)
            continue;
        mean_day(rest, MAX(k - HOURS_COMPARED, 0), k, before);
        mean_day(rest, k, MIN(k + HOURS_COMPARED, hourly->count), after);
        for (int64_t hour = 0; hour < HOURS; hour++) {
            double kept = after[hour] - before[hour];
            double moved = after[hour] - before[floor_modulo(hour + shift, HOURS)];
            by_utc += isnan(kept + moved) ? 0 : kept * kept;
            by_clock += isnan(kept + moved) ? 0 : moved * moved;
        }
    }
    if (by_utc + by_clock > 0)
        return (by_utc - by_clock) / (by_utc + by_clock);
    return brief && moves_at_night(zone, hourly, rest) ? -1 : 0;
}

static bool seasons_follow(GTimeZone *zone, const Series *const *series, size_t count, bool brief)
{
    double sampled = 0, seasonal = 0, preferences = 0;
    for (size_t s = 0; s < count; s += count / MOST_SERIES + 1) {
        Hourly hourly = hourly_of(series[s]);
        sampled++;
        if (season_evidence(hourly.values, (size_t)hourly.count, HOURS) >= DAILY_EVIDENCE) {
            seasonal++;
            preferences += preference(zone, &hourly, brief);
        }
        g_free(hourly.values);
    }
    return seasonal >= FAIR_SHARE * sampled && preferences > PLAINLY_NOT * seasonal;
}

/* Points that are hours apart tell by their own times. Until the clocks have changed, those on the round
 * hours of UTC and not of the zone are taken to keep to UTC. */
static bool times_follow(const Grid *grid, const Series *series)
{
    GTimeZone *zone = grid->timeline.zone;
    int64_t period = grid->period.count, lead = 0;
    for (size_t k = 1; k < series->count; k++) {
        int64_t gap = series->times[k] - series->times[k - 1];
        int64_t shift = zone_offset(zone, series->times[k]) - zone_offset(zone, series->times[k - 1]);
        if (shift != 0)
            lead += (int64_t)(fabs(remainder((double)gap, (double)period)) -
                              fabs(remainder((double)(gap + shift), (double)period)));
    }
    if (lead != 0)
        return lead > 0;
    return grid->phase % period != 0 || zone_offset(zone, series->times[series->count - 1]) % period == 0;
}

void local_clock_choose(Grid *grid, const Series *const *series, size_t count, Period horizon)
{
    GTimeZone *zone = grid->timeline.zone;
    int64_t period = grid->period.count;
    if (!zone || grid->period.unit != PERIOD_MICROSECONDS || period < SHORTEST_PERIOD || period >= DAY ||
        grid_skips(grid))
        return;
    const Series *longest = series[0];
    for (size_t s = 1; s < count; s++)
        longest = series[s]->count > longest->count ? series[s] : longest;
    if (HOUR % period == 0) {
        double reach = period_length(horizon) * (horizon.unit == PERIOD_STEPS ? (double)period : 1);
        bool brief = period < HOUR && reach <= 2 * HOUR;
        grid->on_clock = changes_by(zone, longest, period) && seasons_follow(zone, series, count, brief);
    } else if (period % HOUR == 0 && DAY % period == 0 && changes_by(zone, longest, MINUTE) &&
               (grid->folds || times_follow(grid, longest))) {
        grid->on_clock = true;
        grid->phase = 0;
        *grid = grid_align(grid, longest);
    }
}
