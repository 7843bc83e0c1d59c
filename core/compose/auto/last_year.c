#include "core/compose/auto/last_year.h"

#include "core/base/memory.h"
#include "core/base/statistics.h"
#include "core/series/calendar.h"

#define YEAR_DAYS 365.2425
#define LONGEST_YEAR 400
#define LEAST_ITEMS 10
/* In a series' mean changes. */
#define FURTHEST 4
/* On either side of a step. Single days, such as holidays, do not fall alike in the next year. */
#define SMOOTHED_DAYS 3

/* Adds the series' distances from its own seasonal means to sums[length], and counts them. */
static void add_series(const LastYear *last_year, const Track *track, int64_t split, size_t season,
                       double *sums, double *counts)
{
    int64_t first = MAX(track->first, last_year->first);
    size_t count = (size_t)MAX(split - first, 0);
    const double *values = count ? track->values + (first - track->first) : track->values;
    double unit = mean_change(values, count, season, NULL);
    g_autofree double *means = g_new0(double, season), *seen = g_new0(double, season);
    for (size_t t = 0; t < count; t++)
        if (!isnan(values[t]))
            means[t % season] += (values[t] - means[t % season]) / ++seen[t % season];
    for (size_t t = 0, at = (size_t)(first - last_year->first); t < count && isnormal(unit); t++, at++) {
        if (isnan(values[t]))
            continue;
        sums[at] += CLAMP((values[t] - means[t % season]) / unit, -FURTHEST, FURTHEST);
        counts[at]++;
    }
}

/* A running median of the steps' means. */
static void smooth(const double *sums, const double *counts, size_t length, size_t reach, float *course)
{
    for (size_t t = 0; t < length; t++) {
        double near[2 * SMOOTHED_DAYS + 1];
        size_t count = 0;
        for (size_t k = t - MIN(t, reach); k < MIN(t + reach + 1, length); k++)
            if (counts[k] >= LEAST_ITEMS)
                near[count++] = sums[k] / counts[k];
        course[t] = (float)quantile_of(near, count, 0.5);
    }
}

bool last_year_learn(LastYear *last_year, const FitTask *task, GError **error)
{
    const Panel *panel = task->panel;
    Period period = panel->layout->grid.period;
    double days = grid_step_length(&panel->layout->grid) / (double)DAY;
    size_t season = task_season(task), fields = panel->layout->target_count;
    if (period.unit == PERIOD_STEPS || days < 1 || panel->item_count < LEAST_ITEMS)
        return true;
    size_t year = (size_t)round(YEAR_DAYS / days / (double)season) * season, length = 2 * year;
    if (year <= MAX(season, task->shape.horizon) || year > LONGEST_YEAR)
        return true;
    int64_t end = INT64_MIN;
    for (size_t t = 0; t < panel->track_count; t++)
        end = panel_is_target(panel, &panel->tracks[t]) ? MAX(end, task->splits[t]) : end;
    *last_year =
        (LastYear){year, fields, length, end - (int64_t)length, TRY_NEW(float, (fields * length), error)};
    g_autofree double *sums = TRY_NEW(double, (2 * fields * length), error);
    if (!last_year->course || !sums)
        return false;
    double *counts = sums + fields * length;
    for (size_t t = 0; t < panel->track_count; t++) {
        const Track *track = &panel->tracks[t];
        if (panel_is_target(panel, track))
            add_series(last_year, track, task->splits[t], season, sums + track->channel * length,
                       counts + track->channel * length);
    }
    for (size_t at = 0; at < fields * length; at += length)
        smooth(sums + at, counts + at, length, (size_t)(SMOOTHED_DAYS / days), last_year->course + at);
    return true;
}

static double a_year_before(const LastYear *last_year, size_t field, int64_t index)
{
    int64_t at = index - (int64_t)last_year->year - last_year->first;
    bool is_held = field < last_year->fields && at >= 0 && at < (int64_t)last_year->length;
    return is_held ? last_year->course[field * last_year->length + (size_t)at] : NAN;
}

void last_year_rise(const LastYear *last_year, const Origin *origin, size_t recent, size_t horizon,
                    double *out)
{
    size_t field = origin->track->channel;
    double sum = 0, seen = 0;
    for (size_t back = 0; back < recent; back++) {
        double value = a_year_before(last_year, field, origin->index - (int64_t)back);
        sum += isnan(value) ? 0 : value;
        seen += !isnan(value);
    }
    for (size_t step = 0; step < horizon; step++) {
        double rise = a_year_before(last_year, field, origin->index + 1 + (int64_t)step) - sum / seen;
        out[step] = isnan(rise) ? 0 : rise;
    }
}

void last_year_transfer(Archive *archive, LastYear *last_year)
{
    archive_size(archive, &last_year->year, LONGEST_YEAR);
    archive_size(archive, &last_year->fields, UINT32_MAX);
    archive_size(archive, &last_year->length, (size_t)2 * LONGEST_YEAR);
    ARCHIVE_VALUE(archive, last_year->first);
    if (last_year->year > 0)
        ARCHIVE_ARRAY(archive, last_year->course, last_year->fields * last_year->length);
    archive_require(archive, last_year->year > 0 || last_year->length == 0);
    archive_require(archive, archive_time_fits(last_year->first));
}

void last_year_clear(LastYear *last_year)
{
    g_free(last_year->course);
    *last_year = (LastYear){0};
}
