/* Durations and seasons in steps of a grid. */
#include <math.h>

#include "core/series/grid.h"

double grid_step_length(const Grid *grid)
{
    if (grid->second_day)
        return MEAN_MONTH / 2.0;
    return grid_skips(grid) ? (double)WEEK / grid->timetable.open : period_length(grid->period);
}

double grid_steps_in(const Grid *grid, Period duration)
{
    double length = period_length(duration);
    if (grid_skips(grid) && duration.unit == PERIOD_BUSINESS_DAYS)
        length = (double)((business_day_to_day(duration.count) - business_day_to_day(0)) * DAY);
    double slots =
        ceil(length / (grid->second_day ? grid_step_length(grid) : period_length(grid->period)) * (1 - 1e-9));
    return grid_skips(grid) ? (double)timetable_most_open(&grid->timetable, (int64_t)slots) : slots;
}

/* The day is a season only if the open days are equally long. */
static size_t open_seasons(const Timetable *timetable, size_t seasons[GRID_MAX_SEASONS])
{
    size_t day = (size_t)timetable_most_open(timetable, timetable->slots / 7), week = timetable->open,
           count = 0;
    if (day > 1 && day < week && week % day == 0)
        seasons[count++] = day;
    if (week > 1)
        seasons[count++] = week;
    seasons[count++] = (size_t)round((double)week * 12 * MEAN_MONTH / WEEK);
    return count;
}

size_t grid_seasons(const Grid *grid, size_t seasons[GRID_MAX_SEASONS])
{
    if (grid_skips(grid))
        return open_seasons(&grid->timetable, seasons);
    if (grid->second_day) {
        seasons[0] = 2;
        seasons[1] = 24;
        return 2;
    }
    /* An hour is a season only of points that are a minute apart or closer. */
    static const struct {
        double length, least_steps;
    } cycles[] = {{HOUR, 60}, {DAY, 2}, {7 * DAY, 2}, {12 * MEAN_MONTH, 2}};
    size_t count = 0;
    for (size_t i = 0; grid->period.unit != PERIOD_STEPS && i < G_N_ELEMENTS(cycles); i++) {
        double steps = cycles[i].length / period_length(grid->period);
        bool is_year = i + 1 == G_N_ELEMENTS(cycles);
        bool fits = fabs(steps - round(steps)) < 1e-6 || (is_year && grid->period.unit != PERIOD_MONTHS);
        if (fits && steps >= cycles[i].least_steps && count < GRID_MAX_SEASONS)
            seasons[count++] = (size_t)round(steps);
    }
    return count;
}
