#include "core/series/grid_labels.h"

#include <stdlib.h>

#include "core/series/local_clock.h"
#include "core/series/spacing.h"
#include "core/series/zone.h"

#define FIRST_MONDAY 4
/* How far a point may stray from its label across midnight, or across the end of a month. */
#define MIDNIGHT_MARGIN (3 * HOUR)
#define MONTH_MARGIN_DAYS 7

/* Where values lie on a circle. */
typedef struct {
    int64_t centre; /* their median, which is one of them */
    int64_t spread; /* from the first to the last decile; 0 if most are equal */
} Cluster;

/* Overwrites `values`. */
static Cluster find_cluster(int64_t *values, size_t count, int64_t circle)
{
    for (size_t i = 0; i < count; i++)
        values[i] = floor_modulo(values[i], circle);
    integers_sort(values, count);
    size_t start = 0, equal = 0;
    int64_t widest = values[0] + circle - values[count - 1];
    for (size_t i = 1; i < count; i++) {
        if (values[i] - values[i - 1] > widest) {
            widest = values[i] - values[i - 1];
            start = i;
        }
    }
    int64_t centre = values[(start + count / 2) % count];
    int64_t low = values[(start + count / 10) % count],
            high = values[(start + count - 1 - count / 10) % count];
    for (size_t i = 0; i < count; i++)
        equal += values[i] == centre;
    return (Cluster){centre, 2 * equal > count ? 0 : floor_modulo(high - low, circle)};
}

/* The shortest move from `label` to the cluster. Jitter does not move a label, nor give it a fraction. */
static int64_t move_to(Cluster cluster, int64_t label, int64_t circle)
{
    int64_t move = floor_modulo(cluster.centre - label + circle / 2, circle) - circle / 2;
    if (llabs(move) <= MIN(cluster.spread, circle / 8))
        return 0;
    int64_t grain = cluster.spread >= 10 * MINUTE             ? MINUTE
                    : cluster.spread && circle >= 10 * SECOND ? SECOND
                                                              : 1;
    return floor_divide(move + grain / 2, grain) * grain;
}

Grid grid_on_boundaries(const Timeline *timeline, Period period, int64_t time)
{
    Grid grid = {.timeline = *timeline, .period = period, .native = period, .day_of_month = 1};
    if (period.unit == PERIOD_MICROSECONDS)
        grid.phase = floor_modulo(-zone_offset(timeline->zone, time), period.count);
    else if (period.unit == PERIOD_DAYS && period.count % 7 == 0)
        grid.phase = FIRST_MONDAY;
    return grid;
}

static void place_time_of_day(Grid *grid, const int64_t *times, size_t count, int64_t *scratch)
{
    for (size_t i = 0; i < count; i++)
        scratch[i] = zone_clock(grid->timeline.zone, times[i]);
    Cluster cluster = find_cluster(scratch, count, DAY);
    /* Points at all hours belong to their own dates. */
    if (cluster.spread > 2 * MIDNIGHT_MARGIN) {
        grid->time_of_day = grid->day_start = 0;
        return;
    }
    grid->time_of_day = floor_modulo(grid->time_of_day + move_to(cluster, grid->time_of_day, DAY), DAY);
    /* A cell that began inside a repeated hour would begin twice. */
    int64_t hour = grid->time_of_day / HOUR * HOUR;
    grid->day_start = MIN(hour - MIDNIGHT_MARGIN, 0) + MAX(hour + HOUR + MIDNIGHT_MARGIN - DAY, 0);
}

/* The last day of a short month votes for the later ones too. */
static void vote_for_day(size_t votes[32], Date date)
{
    for (int day = date.day; day <= (date.day == month_length(date.year, date.month) ? 31 : date.day); day++)
        votes[day]++;
}

void grid_place_twice_a_month(Grid *grid, const int64_t *times, size_t count)
{
    size_t votes[32] = {0}, most = 0;
    for (size_t i = 0; i < count; i++)
        vote_for_day(votes, date_of_day(floor_divide(
                                zone_clock(grid->timeline.zone, times[i]) - grid->day_start, DAY)));
    for (int first = 1; first <= 16; first++) {
        for (int second = first + 14; second <= MIN(first + 16, 31); second++) {
            if (votes[first] + votes[second] >= most) {
                most = votes[first] + votes[second];
                grid->day_of_month = first;
                grid->second_day = second;
            }
        }
    }
}

static void place_day_of_month(Grid *grid, const int64_t *days, size_t count)
{
    size_t votes[32] = {0}, early = 0, late = 0;
    for (size_t i = 0; i < count; i++) {
        Date date = date_of_day(days[i]);
        int length = month_length(date.year, date.month);
        vote_for_day(votes, date);
        early += date.day <= MONTH_MARGIN_DAYS;
        late += date.day > length - MONTH_MARGIN_DAYS;
    }
    for (int day = 31; day >= 1; day--)
        if (votes[day] > votes[grid->day_of_month])
            grid->day_of_month = day;
    /* Readings around the turn of the month fall on either side of it. */
    bool straddles = early && late && early + late == count;
    grid->month_start = !straddles ? 0 : grid->day_of_month < 15 ? -MONTH_MARGIN_DAYS : MONTH_MARGIN_DAYS;
}

/* Turns times into numbers in the period's unit, placing the finer parts of the labels on the way. */
static void place_within_unit(Grid *grid, const int64_t *times, size_t count, int64_t *positions)
{
    place_time_of_day(grid, times, count, positions);
    for (size_t i = 0; i < count; i++)
        positions[i] = floor_divide(zone_clock(grid->timeline.zone, times[i]) - grid->day_start, DAY);
    if (grid->period.unit == PERIOD_MONTHS)
        place_day_of_month(grid, positions, count);
    for (size_t i = 0; grid->period.unit != PERIOD_DAYS && i < count; i++)
        positions[i] = grid->period.unit == PERIOD_MONTHS
                           ? date_to_month(date_of_day(positions[i] - grid->month_start))
                           : day_to_business_day(positions[i]);
}

void grid_place_labels(Grid *grid, const int64_t *times, size_t count, int64_t *scratch)
{
    PeriodUnit unit = grid->period.unit;
    bool is_local = grid_skips(grid) || local_clock_moves_labels(grid);
    if (unit == PERIOD_STEPS || unit == PERIOD_MICROSECONDS)
        for (size_t i = 0; i < count; i++)
            scratch[i] = is_local ? zone_clock(grid->timeline.zone, times[i]) : times[i];
    else
        place_within_unit(grid, times, count, scratch);
    Cluster cluster = find_cluster(scratch, count, grid->period.count);
    if (unit != PERIOD_MICROSECONDS)
        cluster.spread = 0;
    grid->phase = unit == PERIOD_MONTHS ? cluster.centre
                                        : grid->phase + move_to(cluster, grid->phase, grid->period.count);
}

Grid grid_align(const Grid *shared, const Series *series)
{
    Grid grid = *shared;
    int64_t scratch[GRID_LABEL_POINTS];
    size_t count = MIN(series->count, GRID_LABEL_POINTS);
    if (!grid.folds && count)
        grid_place_labels(&grid, series->times + series->count - count, count, scratch);
    return grid;
}
