#include "core/features/decomposition.h"

#include <glib.h>
#include <math.h>
#include <string.h>

/* What a cycle counts for beside the one after it. */
#define CYCLE_FADING 0.85
/* Shares of the level are unsteady where values come closer to 0 than this share of the largest. */
#define LEAST_SHARE 0.02

static const double rates[DECOMPOSITION_LEVELS] = {1, 0.6, 0.35, 0.2, 0.1, 0.04};

static bool stays_positive(const double *values, size_t count)
{
    double low = values[0], high = values[0];
#pragma omp simd reduction(min : low) reduction(max : high)
    for (size_t t = 0; t < count; t++) {
        low = values[t] < low ? values[t] : low;
        high = values[t] > high ? values[t] : high;
    }
    return low > LEAST_SHARE * high && low > 0;
}

/* Each value against the mean of the cycle around it. Near the ends the nearest whole cycle stands in. */
static void remove_trend(const Decomposition *parts, const double *values, size_t count, double *out)
{
    size_t season = parts->season, half = season / 2;
    double sum = 0, share = 1 / (double)season;
    for (size_t t = 0; t < season; t++)
        sum += values[t] - values[0];
    for (size_t t = 0; t < count; t++) {
        double change =
            t >= half && t - half + season < count ? values[t - half + season] - values[t - half] : 0;
        double trend = values[0] + (season % 2 ? sum : sum + change / 2) * share;
        out[t] = parts->multiplies ? values[t] / trend - 1 : values[t] - trend;
        sum += change;
    }
}

/* Averages each phase, and shrinks the profile by the share of its variance that noise explains. */
static void fit_profile(Decomposition *parts, const double *effects, size_t count)
{
    size_t season = parts->season;
    double signal = 0, noise = 0, centre = 0;
    for (size_t phase = 0; phase < season; phase++) {
        double sum = 0, squares = 0, weights = 0, weight_squares = 0, weight = 1;
        for (size_t back = season - phase; back <= count; back += season) {
            double effect = effects[count - back];
            sum += weight * effect;
            squares += weight * effect * effect;
            weights += weight;
            weight_squares += weight * weight;
            weight *= CYCLE_FADING;
        }
        double mean = sum / weights, cycles = weights * weights / weight_squares;
        parts->profile[phase] = mean;
        centre += mean / (double)season;
        signal += mean * mean;
        noise += (squares / weights - mean * mean) / (cycles - 1);
    }
    parts->strength = signal > noise && signal > 0 ? fmin(1 - noise / signal, 1) : 0;
    for (size_t phase = 0; phase < season; phase++)
        parts->profile[phase] = parts->strength * (parts->profile[phase] - centre);
    for (size_t phase = 0; phase < season && parts->multiplies; phase++)
        parts->profile[phase] = MAX(parts->profile[phase], LEAST_SHARE - 1);
}

static void remove_season(const Decomposition *parts, const double *values, size_t count, double *out)
{
    size_t phase = (parts->season - count % parts->season) % parts->season;
    for (size_t t = 0; t < count; t++) {
        double effect = parts->profile[phase];
        out[t] = parts->multiplies ? values[t] / (1 + effect) : values[t] - effect;
        phase = phase + 1 == parts->season ? 0 : phase + 1;
    }
}

static void smooth(Decomposition *parts, const double *values, size_t count)
{
    double levels[DECOMPOSITION_LEVELS], misses[DECOMPOSITION_LEVELS] = {0};
    for (size_t k = 0; k < DECOMPOSITION_LEVELS; k++)
        levels[k] = values[0];
    for (size_t t = 1; t < count; t++) {
        /* At first a slow level is the plain mean, so that it does not cling to the first value. */
        double least_rate = 1 / (double)(t + 1);
        for (size_t k = 0; k < DECOMPOSITION_LEVELS; k++) {
            double miss = values[t] - levels[k];
            misses[k] += fabs(miss);
            levels[k] += MAX(rates[k], least_rate) * miss;
        }
    }
    parts->best = 0;
    for (size_t k = 0; k < DECOMPOSITION_LEVELS; k++) {
        parts->levels[k] = levels[k];
        parts->misses[k] = misses[k] / (double)count;
        parts->best = misses[k] < misses[parts->best] ? k : parts->best;
    }
}

/* By least squares, over the last `steps` values. */
static double slope_of(const double *values, size_t count, size_t steps)
{
    steps = MIN(steps, count);
    values += count - steps;
    double size = (double)steps, middle = (size - 1) / 2, sum = 0;
#pragma omp simd reduction(+ : sum)
    for (int t = 0; t < (int)steps; t++)
        sum += (t - middle) * (values[t] - values[0]);
    return steps > 2 ? 12 * sum / (size * (size * size - 1)) : 0;
}

void decomposition_fit(Decomposition *parts, const double *values, size_t count, double *scratch)
{
    parts->multiplies = stays_positive(values, count);
    parts->strength = 0;
    memset(parts->profile, 0, parts->season * sizeof *parts->profile);
    if (parts->season > 1 && count >= 2 * parts->season) {
        remove_trend(parts, values, count, scratch);
        fit_profile(parts, scratch, count);
    }
    remove_season(parts, values, count, scratch);
    smooth(parts, scratch, count);
    size_t stretch = MAX(parts->season, 5);
    parts->slopes[0] = slope_of(scratch, count, stretch);
    parts->slopes[1] = slope_of(scratch, count, 3 * stretch);
    parts->slopes[2] = slope_of(scratch, count, count);
}

double decomposition_forecast(const Decomposition *parts, size_t step)
{
    double ahead = (double)step + 1 / rates[parts->best];
    double level = parts->levels[parts->best] + ahead * parts->slopes[DECOMPOSITION_SLOPES - 1] / 2;
    return decomposition_at(parts, level, step);
}
