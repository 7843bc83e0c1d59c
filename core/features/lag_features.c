#include "core/features/lag_features.h"

#include "core/base/memory.h"
#include "core/base/statistics.h"
#include "core/features/feature.h"
#include "core/series/gaps.h"
#include "core/series/spikes.h"

#define LEAST_LOOKBACK 64
#define LONGEST_LOOKBACK 6000
#define LONGEST_SEASON 2100
#define RECENT_LAGS 3
/* Relative to the values' size. */
#define ROUNDING 1e-14

/* How many cycles of each season the window holds, and how many of them are features by themselves. */
static const size_t cycles_seen[LAGS_SEASONS] = {9, 4}, cycles_listed[LAGS_SEASONS] = {7, 3};

LagsShape lags_shape(const size_t *seasons, size_t season_count, size_t horizon, size_t lookback)
{
    LagsShape shape = {MAX(LEAST_LOOKBACK, 4 * horizon), {1, 1}};
    for (size_t s = 0; s < MIN(season_count, LAGS_SEASONS) && seasons[s] <= LONGEST_SEASON; s++) {
        /* 364 days rather than 365, so that the weekday is kept. */
        shape.seasons[s] = seasons[s] - (s > 0 && seasons[s] % seasons[0] == 1);
        shape.lookback = MAX(shape.lookback, cycles_seen[s] * shape.seasons[s]);
    }
    shape.lookback = lookback ? lookback : MIN(shape.lookback, LONGEST_LOOKBACK);
    return shape;
}

static size_t count_seasons(LagsShape shape)
{
    return shape.seasons[1] > 1 ? 2 : 1;
}

bool lags_start(Lags *lags, LagsShape shape, GError **error)
{
    *lags = (Lags){.shape = shape};
    lags->buffer = TRY_NEW(double, 2 * shape.lookback + shape.seasons[0] + shape.seasons[1], error);
    if (!lags->buffer)
        return false;
    double *profiles = lags->buffer + 2 * shape.lookback;
    lags->parts[0] = (Decomposition){.season = shape.seasons[0], .profile = profiles};
    lags->parts[1] = (Decomposition){.season = shape.seasons[1], .profile = profiles + shape.seasons[0]};
    return true;
}

void lags_clear(Lags *lags)
{
    g_clear_pointer(&lags->buffer, g_free);
}

/* The value `back` steps before the origin. */
static double value_at(const Lags *lags, size_t back)
{
    return back < lags->count ? lags->values[lags->count - 1 - back] : NAN;
}

/* The mean of `steps` values that end `back` steps before the origin. */
static double mean_at(const Lags *lags, size_t back, size_t steps)
{
    if (back + steps > lags->count)
        return NAN;
    const double *values = lags->values + lags->count - back - steps;
    double sum = 0;
#pragma omp simd reduction(+ : sum)
    for (size_t t = 0; t < steps; t++)
        sum += values[t] - values[0];
    return values[0] + sum / (double)steps;
}

/* The mean absolute change over `lag` steps, among the last `steps` values. */
static double change_within(const Lags *lags, size_t steps, size_t lag)
{
    size_t count = MIN(steps + lag, lags->count);
    return mean_change(lags->values + lags->count - count, count, lag, NULL);
}

static void measure(Lags *lags)
{
    double low = lags->values[0], high = low;
#pragma omp simd reduction(min : low) reduction(max : high)
    for (size_t t = 0; t < lags->count; t++) {
        low = lags->values[t] < low ? lags->values[t] : low;
        high = lags->values[t] > high ? lags->values[t] : high;
    }
    lags->low = low;
    lags->high = high;
    size_t season = lags->shape.seasons[0];
    double stepwise = change_within(lags, lags->count, 1);
    double seasonal = lags->count >= season + 3 ? change_within(lags, lags->count, season) : stepwise;
    /* A series that repeats exactly has no seasonal changes to be measured by. */
    double scale = fmax(seasonal, 0.02 * stepwise);
    lags->scale = isnormal(scale) && scale > ROUNDING * fmax(high, -low) ? scale : 0;
}

bool lags_read(Lags *lags, const Panel *panel, const Origin *origin)
{
    LagsShape shape = lags->shape;
    size_t count = (size_t)CLAMP(origin->index + 1 - origin->track->first, 0, (int64_t)shape.lookback);
    double *values = lags->buffer;
    origin_history(panel, origin, origin->track->channel, count, values);
    size_t seasons = shape.seasons[0] > 1 ? count_seasons(shape) : 0,
           spike = spikes_blank(values, count, shape.seasons, seasons);
    lags->calm = spike ? count - spike : SIZE_MAX;
    for (; count > 0 && isnan(*values); count--)
        values++;
    if (count == 0)
        return false;
    for (lags->stale = 0; isnan(values[count - 1 - lags->stale]);)
        lags->stale++;
    lags->present = gaps_fill(values, count, shape.seasons[0]);
    lags->values = values;
    lags->count = count;
    measure(lags);
    for (size_t s = 0; s < count_seasons(shape); s++) {
        decomposition_fit(&lags->parts[s], values, count, lags->buffer + shape.lookback);
        for (size_t k = 0; k < G_N_ELEMENTS(lags->cycle_means[s]); k++)
            lags->cycle_means[s][k] = mean_at(lags, k * shape.seasons[s], shape.seasons[s]);
    }
    return true;
}

size_t lags_window_width(LagsShape shape)
{
    return 10 + RECENT_LAGS + 9 * count_seasons(shape);
}

/* How the newest values differ from those a cycle before, and how well that cycle has held. */
static float *season_features(const Lags *lags, size_t which, float *out)
{
    const Decomposition *parts = &lags->parts[which];
    size_t season = parts->season, stretch = MAX(lags->shape.seasons[0], 4);
    double unit = 1 / lags->scale;
    *out++ = feature_of((value_at(lags, 0) - value_at(lags, season)) * unit);
    *out++ = feature_of((value_at(lags, 1) - value_at(lags, season + 1)) * unit);
    *out++ = feature_of((mean_at(lags, 0, stretch / 4 + 2) - mean_at(lags, season, stretch / 4 + 2)) * unit);
    *out++ = feature_of((mean_at(lags, 0, stretch) - mean_at(lags, season, stretch)) * unit);
    *out++ = feature_of((mean_at(lags, stretch, stretch) - mean_at(lags, season + stretch, stretch)) * unit);
    *out++ = feature_of(change_within(lags, stretch, season) * unit);
    *out++ = feature_of(change_within(lags, lags->count, which ? season : 2 * season) * unit);
    *out++ = feature_of(parts->strength);
    *out++ = feature_of(parts->misses[parts->best] * unit);
    return out;
}

float *lags_window_features(const Lags *lags, float *out)
{
    const Decomposition *parts = &lags->parts[0];
    double unit = 1 / lags->scale, last = value_at(lags, 0), zeros = 0;
    for (size_t t = 0; t < lags->count; t++)
        zeros += lags->values[t] == 0;
    *out++ = feature_of(zeros / (double)lags->count);
    *out++ = feature_of((double)lags->stale);
    *out++ = feature_of(mean_at(lags, 0, lags->count) * unit);
    *out++ = feature_of((lags->high - lags->low) * unit);
    *out++ = feature_of(change_within(lags, lags->count, 1) * unit);
    *out++ = feature_of(parts->misses[2] / parts->misses[0]);
    *out++ = feature_of(parts->misses[4] / parts->misses[0]);
    *out++ = feature_of((parts->levels[0] - parts->levels[1]) * unit);
    *out++ = feature_of((parts->levels[1] - parts->levels[3]) * unit);
    *out++ = feature_of((parts->levels[3] - parts->levels[5]) * unit);
    for (size_t back = 1; back <= RECENT_LAGS; back++)
        *out++ = feature_of((last - value_at(lags, back)) * unit);
    for (size_t s = 0; s < count_seasons(lags->shape); s++)
        out = season_features(lags, s, out);
    return out;
}

size_t lags_step_width(LagsShape shape)
{
    size_t width = 2 + DECOMPOSITION_SLOPES;
    for (size_t s = 0; s < count_seasons(shape); s++)
        width += cycles_listed[s] + 9;
    return width;
}

static double median_of(double *values, size_t count)
{
    for (size_t i = 1; i < count; i++)
        for (size_t k = i; k > 0 && values[k] < values[k - 1]; k--) {
            double lower = values[k];
            values[k] = values[k - 1];
            values[k - 1] = lower;
        }
    return count ? (values[count / 2] + values[(count - 1) / 2]) / 2 : NAN;
}

/* The step's phase in earlier cycles: as it was, and moved by what has changed since. */
static float *cycle_features(const Lags *lags, size_t which, size_t step, double base, float *out)
{
    const Decomposition *parts = &lags->parts[which];
    const double *means = lags->cycle_means[which];
    size_t season = parts->season, back = season - 1 - step % season, span = step + 1 + back, known = 0;
    double unit = 1 / lags->scale, plain[8], moved[8];
    for (size_t k = 0; k < cycles_listed[which]; k++) {
        double value = value_at(lags, back + k * season);
        *out++ = feature_of((value - base) * unit);
        if (isnan(means[k]))
            continue;
        plain[known] = value;
        moved[known++] = value - means[k] + means[0];
    }
    double newest = value_at(lags, back);
    *out++ = feature_of((median_of(plain, known) - base) * unit);
    *out++ = feature_of((median_of(moved, known) - base) * unit);
    *out++ = feature_of((newest + value_at(lags, 0) - value_at(lags, span) - base) * unit);
    *out++ = feature_of((2 * newest - value_at(lags, back + span) - base) * unit);
    *out++ = feature_of((newest - value_at(lags, back + season)) * unit);
    *out++ = feature_of((decomposition_forecast(parts, step) - base) * unit);
    for (size_t k = 0; k < DECOMPOSITION_LEVELS; k += 2)
        *out++ = feature_of((decomposition_at(parts, parts->levels[k + k / 4], step) - base) * unit);
    return out;
}

float *lags_step_features(const Lags *lags, size_t step, double base, float *out)
{
    double unit = 1 / lags->scale;
    *out++ = feature_of((value_at(lags, 0) - base) * unit);
    *out++ = feature_of((lags->cycle_means[0][0] - base) * unit);
    for (size_t k = 0; k < DECOMPOSITION_SLOPES; k++)
        *out++ = feature_of(lags->parts[0].slopes[k] * (double)(step + 1) * unit);
    for (size_t s = 0; s < count_seasons(lags->shape); s++)
        out = cycle_features(lags, s, step, base, out);
    return out;
}

static void name_group(GPtrArray *names, size_t columns, const char *name, size_t season)
{
    for (size_t k = 0; k < columns; k++)
        g_ptr_array_add(names,
                        season > 1 ? g_strdup_printf("%s of %zu steps", name, season) : g_strdup(name));
}

void lags_name_columns(LagsShape shape, GPtrArray *names)
{
    name_group(names, 2, "zeros and gaps in the window", 0);
    name_group(names, 5, "size and roughness of the window", 0);
    name_group(names, 3, "recent level against the earlier one", 0);
    name_group(names, RECENT_LAGS, "newest changes", 0);
    for (size_t s = 0; s < count_seasons(shape); s++)
        name_group(names, 9, "change since the last cycle", shape.seasons[s]);
    name_group(names, 2, "newest values against the starting forecast", 0);
    name_group(names, DECOMPOSITION_SLOPES, "slope of the window", 0);
    for (size_t s = 0; s < count_seasons(shape); s++)
        name_group(names, cycles_listed[s] + 9, "same point in earlier cycles", shape.seasons[s]);
}
