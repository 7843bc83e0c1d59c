#include "core/evaluate/held_points.h"

static int64_t end_of_step(const Origin *origin, size_t steps_ahead)
{
    return grid_cell_start(&origin->track->grid, origin->index + 1 + (int64_t)steps_ahead) - 1;
}

size_t held_points(const Panel *panel, const Origin *origin, size_t horizon, int64_t *places, double *values)
{
    if (!panel->layout->irregular) {
        if (values)
            track_copy(origin->track, origin->index + 1, horizon, values);
        return places_after(origin, horizon, places);
    }
    const Series *series = origin->track->series;
    size_t first = times_count_until(series->times, series->count, end_of_step(origin, 0));
    size_t held = times_count_until(series->times, series->count, end_of_step(origin, horizon)) - first;
    size_t count = MIN(held, held_points_most(horizon));
    for (size_t k = 0; k < count; k++) {
        size_t point = first + k * held / count;
        if (places)
            places[k] = series->times[point];
        if (values)
            values[k] = series->values[point];
    }
    return count;
}

static size_t places_of(const void *context, size_t position, int64_t *out)
{
    const Backtest *backtest = context;
    return held_points(backtest->panel, &backtest->origins[position], backtest->horizon, out, NULL);
}

static int64_t until_of(const void *context, size_t position)
{
    const Backtest *backtest = context;
    const Origin *origin = &backtest->origins[position];
    return backtest->panel->layout->irregular ? end_of_step(origin, 0) : origin->index;
}

Asking held_points_asking(const Backtest *backtest)
{
    return (Asking){places_of, until_of, .context = backtest};
}
