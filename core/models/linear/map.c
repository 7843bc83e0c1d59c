#include "core/models/linear/map.h"

#include <cblas.h>

#include "core/base/memory.h"
#include "core/base/statistics.h"
#include "core/series/gaps.h"

/* Added before taking logarithms, so that a zero is a low value rather than an infinite one. */
static double log_offset(const Track *track)
{
    return 0.01 * fmax(fabs(track->centre), track->scale);
}

/* False if a value is too far below 0 to pass for it. */
static bool to_logs(const Track *track, double *values, size_t count)
{
    double offset = log_offset(track);
    bool fits = true;
    for (size_t t = 0; t < count; t++) {
        fits &= !(values[t] < -offset);
        values[t] = log((values[t] < 0 ? 0 : values[t]) + offset);
    }
    return fits;
}

/* Subtracts the mean and returns it. */
static double centre(double *values, size_t count)
{
    double first = values[0], mean = 0;
    for (size_t t = 0; t < count; t++)
        mean += values[t] - first;
    mean /= (double)count;
    for (size_t t = 0; t < count; t++)
        values[t] = values[t] - first - mean;
    return first + mean;
}

bool linear_inputs_read(LinearInputs *inputs, const LinearMap *map, const Panel *panel, const Origin *origins,
                        size_t count, GError **error)
{
    size_t lookback = map->lookback;
    *inputs = (LinearInputs){.origins = origins, .count = count};
    inputs->features = TRY_NEW(double, (count * (lookback + 1)), error);
    inputs->means = TRY_NEW(double, count, error);
    inputs->present = TRY_NEW(size_t, count, error);
    if (!inputs->features || !inputs->means || !inputs->present)
        return false;
    for (size_t o = 0; o < count; o++) {
        double *row = inputs->features + o * (lookback + 1);
        origin_history(panel, &origins[o], origins[o].track->channel, lookback, row);
        bool fits = !map->logs || to_logs(origins[o].track, row, lookback);
        inputs->present[o] = fits ? gaps_fill(row, lookback, map->season) : 0;
        inputs->means[o] = centre(row, lookback);
        row[lookback] = sqrt(dot_product(row, row, lookback) / (double)lookback);
    }
    return true;
}

void linear_inputs_clear(LinearInputs *inputs)
{
    g_free(inputs->features);
    g_free(inputs->means);
    g_free(inputs->present);
    *inputs = (LinearInputs){0};
}

void linear_map_apply(const LinearMap *map, const LinearInputs *inputs, double *mean)
{
    int size = (int)map->lookback + 1, horizon = (int)map->horizon;
    cblas_dgemm(CblasRowMajor, CblasNoTrans, CblasNoTrans, (int)inputs->count, horizon, size, 1,
                inputs->features, size, map->weights, horizon, 0, mean, horizon);
    for (size_t o = 0; o < inputs->count; o++) {
        double offset = log_offset(inputs->origins[o].track);
        for (double *value = mean + o * horizon; value < mean + (o + 1) * horizon; value++)
            *value = map->logs ? exp(*value + inputs->means[o]) - offset : *value + inputs->means[o];
    }
}

/* The root mean square of the changes over `lag` steps; 0 if there are none. */
static double change_size(const double *values, size_t count, size_t lag)
{
    double squares = 0, pairs = 0;
    for (size_t t = lag; t < count; t++) {
        double change = values[t] - values[t - lag];
        squares += isnan(change) ? 0 : change * change;
        pairs += !isnan(change);
    }
    return pairs > 0 ? sqrt(squares / pairs) : 0;
}

/* The length of the stretch at the start of `values` that ends before a gap longer than `longest_gap`. */
static size_t stretch_length(const double *values, size_t count, size_t longest_gap)
{
    size_t length = 0;
    for (size_t t = 0; t < count && t - length <= longest_gap; t++)
        if (!isnan(values[t]))
            length = t + 1;
    return length;
}

static void add_series(const LinearMap *map, double *values, size_t count, double *scratch, Moments *moments)
{
    /* A series that repeats exactly would weigh infinitely by its seasonal changes alone. */
    double size = fmax(change_size(values, count, map->season), 0.05 * change_size(values, count, 1));
    if (!isnormal(size))
        return;
    size_t longest_gap = MAX(map->season, map->lookback / 2);
    for (size_t start = 0; start < count; start++) {
        if (isnan(values[start]))
            continue;
        double *stretch = values + start;
        size_t length = stretch_length(stretch, count - start, longest_gap);
        gaps_fill(stretch, length, map->season);
        centre(stretch, length);
        cblas_dscal((int)length, 1 / size, stretch, 1);
        moments_add(moments, stretch, length, scratch);
        start += length;
    }
}

bool linear_map_moments(const LinearMap *map, const FitTask *task, Moments *moments, GError **error)
{
    const Panel *panel = task->panel;
    size_t longest = 0;
    for (size_t t = 0; t < panel->track_count; t++)
        longest = MAX(longest, panel->tracks[t].length);
    g_autofree double *values = TRY_NEW(double, 2 * longest, error);
    if (!values || !moments_start(moments, map->lookback, map->horizon, error))
        return false;
    for (size_t t = 0; t < panel->track_count && work_signal(&task->work) != WORK_CANCELLED; t++) {
        const Track *track = &panel->tracks[t];
        if (!panel_is_target(panel, track))
            continue;
        size_t count = (size_t)(task->splits[t] - track->first);
        track_copy(track, track->first, count, values);
        if (map->logs)
            to_logs(track, values, count);
        add_series(map, values, count, values + longest, moments);
    }
    moments_finish(moments);
    return true;
}
