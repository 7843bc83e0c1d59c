#include "core/compose/forecast_history.h"

#include "core/base/memory.h"

static bool make_room(ForecastEntry *entry, size_t count, GError **error)
{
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
static void add_steps(ForecastEntry *entry, const Scope *scope, size_t position, double *actuals)
{
    const Origin *origin = &scope->origins[position];
    origin_history(scope->panel, origin, origin->track->channel, entry->history_count, actuals);
    for (size_t k = 0; k < entry->history_count; k++) {
        double *total = &entry->history_values[k], value = actuals[k];
        if (scope->panel->layout->irregular)
            *total += value;
        else
            *total = isnan(*total) ? value : *total + (isnan(value) ? 0 : value);
    }
}

/* A total is not known yet at the steps that one of its series has still to report. */
static void blank_awaited_steps(ForecastEntry *entry, const Scope *scope, size_t position)
{
    const Origin *origin = &scope->origins[position];
    int64_t awaited = MIN(origin->index + 1 - track_end(origin->track), (int64_t)entry->history_count);
    if (awaited > 0 && !scope_has_ended(scope, position))
        for (size_t k = entry->history_count - (size_t)awaited; k < entry->history_count; k++)
            entry->history_values[k] = NAN;
}

bool forecast_add_history(ForecastEntry *entry, const Scope *scope, size_t first, size_t end, GError **error)
{
    size_t most = scope->request->query->history, count = 0;
    const Origin *origin = &scope->origins[first];
    bool irregular = scope->panel->layout->irregular;
    if (most == 0)
        return true;
    if (irregular && end - first == 1)
        return add_raw_points(entry, origin->track->series, most, error);
    for (size_t o = first; o < end; o++)
        count = MAX(count, MIN(most, (size_t)(origin->index + 1 - scope->origins[o].track->first)));
    g_autofree double *actuals = TRY_NEW(double, count, error);
    if (!actuals || !make_room(entry, count, error))
        return false;
    for (size_t k = 0; k < count; k++) {
        entry->history_times[k] =
            grid_time(scope_grid(scope, first), origin->index - (int64_t)(count - 1 - k));
        entry->history_values[k] = irregular ? 0 : NAN;
    }
    for (size_t o = first; o < end; o++)
        add_steps(entry, scope, o, actuals);
    for (size_t o = first; o < end; o++)
        blank_awaited_steps(entry, scope, o);
    return true;
}
