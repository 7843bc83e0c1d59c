#include "core/models/mstl/parts.h"

#include "core/base/simd.h"
#include "core/base/statistics.h"

/* A season is fitted to the very remainders whose correlation is measured, which makes that too low. */
#define ECHO_BIAS 0.3

static void remove_echo(Parts *parts)
{
    size_t period = parts->recipe.seasons[0].period;
    for (size_t t = period; t < parts->count; t++)
        parts->adjusted[t] -= parts->recipe.echo * parts->remainder[t - period];
}

/* The mean change a step, measured across whole cycles; 0 if gaps hide it. */
VECTORISED static double mean_slope(const double *values, size_t count, size_t period)
{
    double sum = 0, pairs = 0;
#pragma omp simd reduction(+ : sum, pairs)
    for (size_t t = period; t < count; t++) {
        double change = values[t] - values[t - period];
        sum += isnan(change) ? 0 : change;
        pairs += isnan(change) ? 0 : 1;
    }
    return pairs > 0 ? sum / pairs / (double)period : 0;
}

VECTORISED static void add_slope(double *values, size_t count, double slope)
{
    for (int t = 0; t < (int)count; t++)
        values[t] += slope * t;
}

/* STL starts from a flat trend, and would leave some of a steep one in the seasons as a sawtooth. */
static void remove_seasons(Parts *parts)
{
    const Recipe *recipe = &parts->recipe;
    double *values = parts->adjusted, *trend = parts->remainder;
    double slope = mean_slope(values, parts->count, recipe->seasons[recipe->season_count - 1].period);
    add_slope(values, parts->count, -slope);
    stl_remove_seasons(values, parts->count, recipe->seasons, recipe->season_count, parts->seasonal, trend);
    for (size_t t = 0; t < parts->count; t++)
        parts->remainder[t] = isnan(values[t]) ? 0 : values[t] - trend[t];
    add_slope(values, parts->count, slope);
}

Parts parts_new(const Recipe *recipe, Stretch series)
{
    const double *values = series.values;
    size_t count = series.count;
    double *adjusted = g_new(double, (2 + recipe->season_count) * count);
    Parts parts = {*recipe, count, series.first, adjusted, adjusted + count, adjusted + 2 * count};
    for (size_t t = 0; t < count; t++)
        adjusted[t] = !recipe->takes_logs ? values[t] : values[t] > 0 ? log(values[t]) : NAN;
    for (size_t o = 0; o < recipe->outline_count; o++)
        outline_add(recipe->outlines[o].knots, recipe->outlines[o].period, -1, series.first, count, adjusted);
    while (parts.recipe.season_count && count < 2 * recipe->seasons[parts.recipe.season_count - 1].period)
        parts.recipe.season_count--;
    if (parts.recipe.season_count == 0)
        return parts;
    remove_seasons(&parts);
    remove_echo(&parts);
    return parts;
}

void parts_clear(Parts *parts)
{
    g_free(parts->adjusted);
}

void parts_fit_echo(Parts *parts)
{
    if (parts->recipe.season_count == 0)
        return;
    size_t period = parts->recipe.seasons[0].period, pairs = parts->count - period;
    double squares = dot_product(parts->remainder, parts->remainder, pairs);
    double crossed = dot_product(parts->remainder, parts->remainder + period, pairs);
    parts->recipe.echo = squares > 0 ? CLAMP(crossed / squares + ECHO_BIAS, 0, 1) : 0;
    remove_echo(parts);
}

/* A trend in logarithms explodes, so it may leave the range that it has shown only by as much again. */
static void bound_growth(const Parts *parts, size_t steps, double *mean)
{
    double low = INFINITY, high = -INFINITY;
    for (size_t t = 0; t < parts->count; t++) {
        low = parts->adjusted[t] < low ? parts->adjusted[t] : low;
        high = parts->adjusted[t] > high ? parts->adjusted[t] : high;
    }
    double most = high + fmax(high - low, M_LN2);
    for (size_t step = 0; step < steps; step++)
        mean[step] = mean[step] > most ? most : mean[step];
}

/* Adds the last cycle of a component over and over, times `fading` once more in each cycle. */
static void repeat_cycle(const double *end, size_t period, double fading, size_t steps, double *mean)
{
    const double *cycle = end - period;
    double share = 1;
    for (size_t start = 0; start < steps; start += period) {
        share *= fading;
        for (size_t k = 0; k < MIN(period, steps - start); k++)
            mean[start + k] += share * cycle[k];
    }
}

void parts_restore(const Parts *parts, size_t steps, double *mean)
{
    const Recipe *recipe = &parts->recipe;
    if (recipe->takes_logs)
        bound_growth(parts, steps, mean);
    for (size_t s = 0; s < recipe->season_count; s++)
        repeat_cycle(parts->seasonal + (s + 1) * parts->count, recipe->seasons[s].period, 1, steps, mean);
    for (size_t o = 0; o < recipe->outline_count; o++)
        outline_add(recipe->outlines[o].knots, recipe->outlines[o].period, 1,
                    parts->first + (int64_t)parts->count, steps, mean);
    if (recipe->season_count)
        repeat_cycle(parts->remainder + parts->count, recipe->seasons[0].period, recipe->echo, steps, mean);
    for (size_t step = 0; step < steps && recipe->takes_logs; step++)
        mean[step] = exp(mean[step]);
}
