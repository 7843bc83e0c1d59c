#include "api/formats/chart_axis.h"

#include <inttypes.h>
#include <math.h>

#include "core/series/zone.h"

/* Values closer together than this share of their size count as one. */
#define FLAT 1e-9
/* Leaves room to round up and to subtract. */
#define LARGEST 1e306
#define SMALLEST 1e-290
#define WEEK (7 * DAY)
/* Of 1970-01-05. */
#define FIRST_MONDAY (4 * DAY)

/* The least of 1, 2 and 5 times a power of ten that is at least `size`. */
static double round_up(double size)
{
    double power = pow(10, floor(log10(size))), share = size / power;
    return power * (share <= 1 ? 1 : share <= 2 ? 2 : share <= 5 ? 5 : 10);
}

static void label_value(char label[AXIS_LABEL_SIZE], double value, double step, double size)
{
    static const char *const suffixes[] = {"", "k", "M", "G", "T"};
    int digits = (int)(floor(log10(size)) - floor(log10(step) + FLAT)) + 1;
    if (value == 0 || size >= 1e15 || size < 1e-4) {
        g_snprintf(label, AXIS_LABEL_SIZE, "%.*g", digits, value == 0 ? 0 : value);
        return;
    }
    int thousands = size < 1e4 || digits > 4 ? 0 : (int)(log10(size) / 3);
    double unit = pow(1000, thousands);
    g_snprintf(label, AXIS_LABEL_SIZE, "%.*f%s", (int)fmax(0, -floor(log10(step / unit) + FLAT)),
               value / unit, suffixes[thousands]);
}

void value_axis_make(ValueAxis *axis, double least, double most, int parts)
{
    least = CLAMP(least, -LARGEST, LARGEST);
    most = CLAMP(most, -LARGEST, LARGEST);
    double size = fmax(fabs(least), fabs(most));
    if (most - least <= fmax(FLAT * size, SMALLEST)) {
        least -= size / 10;
        most += size > SMALLEST ? size / 10 : 1;
    }
    double step = round_up((most - least) / parts), first = floor(least / step), last = ceil(most / step);
    *axis = (ValueAxis){first * step, last * step, .count = (size_t)(last - first) + 1};
    for (size_t t = 0; t < axis->count; t++) {
        axis->ticks[t] = (first + (double)t) * step;
        label_value(axis->labels[t], axis->ticks[t], step, fmax(fabs(axis->low), fabs(axis->high)));
    }
}

/* Months count as MEAN_MONTH. */
static int64_t round_interval(double least)
{
    static const int64_t intervals[] = {SECOND,         2 * SECOND,     5 * SECOND,     15 * SECOND,
                                        30 * SECOND,    MINUTE,         2 * MINUTE,     5 * MINUTE,
                                        15 * MINUTE,    30 * MINUTE,    HOUR,           2 * HOUR,
                                        3 * HOUR,       6 * HOUR,       12 * HOUR,      DAY,
                                        2 * DAY,        WEEK,           2 * WEEK,       MEAN_MONTH,
                                        2 * MEAN_MONTH, 3 * MEAN_MONTH, 6 * MEAN_MONTH, 12 * MEAN_MONTH};
    if (least < SECOND)
        return llround(round_up(fmax(least, MILLISECOND)));
    for (size_t i = 0; i < G_N_ELEMENTS(intervals); i++)
        if ((double)intervals[i] >= least)
            return intervals[i];
    return llround(round_up(least / (12 * MEAN_MONTH))) * 12 * MEAN_MONTH;
}

/* The clock of the tick that comes `later` ticks after the last one at or before `clock`. */
static int64_t tick_clock(int64_t clock, int64_t interval, int64_t later)
{
    if (interval < MEAN_MONTH)
        return (floor_divide(clock - FIRST_MONDAY, interval) + later) * interval + FIRST_MONDAY;
    int64_t months = interval / MEAN_MONTH, month = date_to_month(date_of_day(floor_divide(clock, DAY)));
    return month_to_day((floor_divide(month, months) + later) * months, 1) * DAY;
}

static void label_time(TimeTick *tick, int64_t clock, int64_t interval)
{
    static const char months[][4] = {"Jan", "Feb", "Mar", "Apr", "May", "Jun",
                                     "Jul", "Aug", "Sep", "Oct", "Nov", "Dec"};
    Date date = date_of_day(floor_divide(clock, DAY));
    const char *month = months[date.month - 1];
    int millisecond = (int)(floor_modulo(clock, DAY) / MILLISECOND), second = millisecond / 1000;
    if (interval >= 12 * MEAN_MONTH) {
        g_snprintf(tick->label, AXIS_LABEL_SIZE, "%d", date.year);
    } else if (interval >= DAY) {
        g_snprintf(tick->label, AXIS_LABEL_SIZE, interval < MEAN_MONTH ? "%s %d" : "%s", month, date.day);
        g_snprintf(tick->context, AXIS_LABEL_SIZE, "%d", date.year);
    } else {
        g_snprintf(tick->label, AXIS_LABEL_SIZE, "%02d:%02d:%02d.%03d", second / 3600, second / 60 % 60,
                   second % 60, millisecond % 1000);
        if (interval >= SECOND)
            *strrchr(tick->label, interval >= MINUTE ? ':' : '.') = '\0';
        g_snprintf(tick->context, AXIS_LABEL_SIZE, "%s %d, %d", month, date.day, date.year);
    }
}

static size_t step_ticks(TimeTick ticks[AXIS_MAX_TICKS], int64_t first, int64_t last, double least)
{
    int64_t interval = llround(round_up(fmax(least, 1)));
    size_t count = 0;
    for (int64_t step = -floor_divide(-first, interval) * interval; step <= last && count < AXIS_MAX_TICKS;
         step += interval) {
        ticks[count] = (TimeTick){.time = step};
        g_snprintf(ticks[count++].label, AXIS_LABEL_SIZE, "%" PRId64, step);
    }
    return count;
}

size_t time_axis_make(TimeTick ticks[AXIS_MAX_TICKS], const Timeline *timeline, int64_t first, int64_t last,
                      int parts)
{
    double least = (double)(last - first) / parts;
    if (timeline->counts_steps)
        return step_ticks(ticks, first, last, least);
    int64_t interval = round_interval(least), start = zone_clock(timeline->zone, first);
    size_t count = 0;
    for (int64_t later = 0; later < AXIS_MAX_TICKS; later++) {
        int64_t time = zone_first_instant(timeline->zone, tick_clock(start, interval, later));
        if (time > last)
            break;
        /* Times that the clocks skip all come to the same instant. */
        if (time < first || (count && time == ticks[count - 1].time))
            continue;
        ticks[count] = (TimeTick){.time = time};
        label_time(&ticks[count++], zone_clock(timeline->zone, time), interval);
    }
    for (size_t t = count; t-- > 1;)
        if (g_str_equal(ticks[t].context, ticks[t - 1].context))
            ticks[t].context[0] = '\0';
    return count;
}
