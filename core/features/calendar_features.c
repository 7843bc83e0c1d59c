#include "core/features/calendar_features.h"

#include "core/series/zone.h"

static bool has_days(const Grid *grid)
{
    return grid->period.unit != PERIOD_STEPS && grid->period.unit != PERIOD_MONTHS;
}

size_t calendar_width(const Grid *grid)
{
    double length = period_length(grid->period);
    return !has_days(grid) ? 1 : length >= DAY && length < 7 * DAY ? 3 : 2;
}

float *calendar_features(const Grid *grid, int64_t index, size_t season, float *out)
{
    if (!has_days(grid)) {
        bool in_months = grid->period.unit == PERIOD_MONTHS;
        *out++ = (float)(in_months ? floor_modulo(index * grid->period.count, 12)
                                   : floor_modulo(index, (int64_t)season));
        return out;
    }
    int64_t clock = zone_clock(grid->timeline.zone, grid_time(grid, index)), day = floor_divide(clock, DAY);
    double length = period_length(grid->period);
    if (length < 7 * DAY)
        *out++ = (float)day_to_weekday(day);
    if (length < DAY) {
        *out++ = (float)((double)(clock - day * DAY) / HOUR);
        return out;
    }
    Date date = date_of_day(day);
    *out++ = (float)date.day;
    *out++ = (float)(day - date_to_day((Date){date.year, 1, 1}));
    return out;
}

const char *calendar_name(const Grid *grid, size_t column)
{
    static const char *const of_days[] = {"weekday", "day of the month", "day of the year"};
    if (!has_days(grid))
        return grid->period.unit == PERIOD_MONTHS ? "month" : "place in the season";
    double length = period_length(grid->period);
    return length < DAY && column > 0 ? "time of day" : of_days[MIN(column + (length >= 7 * DAY), 2)];
}
