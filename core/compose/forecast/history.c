#include "core/compose/forecast/history.h"

#include "core/base/account.h"
#include "core/base/memory.h"
#include "core/series/local_clock.h"
#include "core/series/track.h"

static bool make_room(ForecastEntry *entry, size_t count, GError **error)
{
    if (!account_charge(count * (sizeof(int64_t) + sizeof(double)), error))
        return false;
    entry->history_count = count;
    entry->history_times = TRY_NEW(int64_t, count, error);
    entry->history_values = TRY_NEW(double, count, error);
    return entry->history_times && entry->history_values;
}

static bool add_raw_points(ForecastEntry *entry, const Series *series, size_t most, GError **error)
{
    if (!make_room(entry, MIN(most, series->count), error))
        return false;
    for (size_t k = 0, point = series->count - entry->history_count; k < entry->history_count; k++, point++) {
        entry->history_times[k] = series->times[point];
        entry->history_values[k] = series->values[point];
    }
    return true;
}

/* A total's history adds up the values that are there. Series at times of their own have a total only at the
 * steps in which all of them have a point. */
static void add_actuals(ForecastEntry *entry, const double *actuals, bool irregular)
{
    for (size_t k = 0; k < entry->history_count; k++) {
        double *total = &entry->history_values[k], value = actuals[k];
        if (irregular)
            *total += value;
        else
            *total = isnan(*total) ? value : *total + (isnan(value) ? 0 : value);
    }
}

/* Fills actuals[count] up to the series' origin, and raises *awaited to the steps that it has still to
 * report. */
static bool read_actuals(const Scope *scope, size_t position, size_t count, double *actuals, int64_t *awaited,
                         GError **error)
{
    const Panel *panel = scope->panel;
    Track track = *scope->origins[position].track;
    g_autofree double *values = NULL;
    if (local_clock_has_steps(&track.grid)) {
        values = track_lay_steps(&track, track.series, panel->layout, panel->until, error);
        account_refund(track.length * sizeof *values);
        if (!values)
            return false;
    }
    int64_t end = scope_origin_step(scope, position) + 1;
    track_copy(&track, end - (int64_t)count, count, actuals);
    if (!scope_has_ended(scope, position))
        *awaited = MAX(*awaited, end - track_end(&track));
    return true;
}

bool forecast_add_history(ForecastEntry *entry, const Scope *scope, size_t first, size_t end, GError **error)
{
    size_t most = scope->request->query->history, count = 0;
    bool irregular = scope->panel->layout->irregular;
    if (most == 0)
        return true;
    if (irregular && end - first == 1)
        return add_raw_points(entry, scope->origins[first].track->series, most, error);
    const Grid *grid = scope_grid(scope, first);
    int64_t last = scope_origin_step(scope, first), awaited = 0;
    for (size_t o = first; o < end; o++)
        count = MAX(count,
                    MIN(most, (size_t)(last + 1 - local_clock_step(grid, scope->origins[o].track->first))));
    g_autofree double *actuals = TRY_NEW(double, count, error);
    if (!actuals || !make_room(entry, count, error))
        return false;
    Grid steps = local_clock_steps(grid);
    for (size_t k = 0; k < count; k++) {
        entry->history_times[k] = grid_time(&steps, last - (int64_t)(count - 1 - k));
        entry->history_values[k] = irregular ? 0 : NAN;
    }
    for (size_t o = first; o < end; o++) {
        if (!read_actuals(scope, o, count, actuals, &awaited, error))
            return false;
        add_actuals(entry, actuals, irregular);
    }
    /* A total is not known yet at the steps that one of its series has still to report. */
    for (size_t k = count - MIN((size_t)awaited, count); k < count; k++)
        entry->history_values[k] = NAN;
    return true;
}
