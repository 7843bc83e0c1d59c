#include "core/models/mstl/stl.h"

#include <glib.h>
#include <math.h>
#include <stdbool.h>
#include <string.h>

#include "core/base/integers.h"
#include "core/base/simd.h"
#include "core/models/mstl/loess.h"

#define PASSES 2
#define ROUNDS 2
/* Fitting this often within a window changes little, and makes the work independent of the window. */
#define FITS_PER_WINDOW 10

static void smooth_line(const double *values, size_t count, size_t window, double *out)
{
    Loess loess = {window, .degree = 1, .jump = ceil_divide(window, FITS_PER_WINDOW)};
    loess_smooth(&loess, (Lanes){values, count, 1, 1}, out);
}

static bool have_same_gaps(const double *values, size_t count, size_t period, size_t phase, size_t other)
{
    for (; phase < count; phase += period, other += period)
        if (other >= count || !isnan(values[phase]) != !isnan(values[other]))
            return false;
    return true;
}

/* Fills ends[period]: for the first of each run of phases that lack the same cycles, where the run ends. */
static void group_phases(const double *values, size_t count, size_t period, size_t *ends)
{
    for (size_t phase = 0, end = 1; phase < period; phase = end++) {
        while (end < period && have_same_gaps(values, count, period, phase, end))
            end++;
        ends[phase] = end;
    }
}

/* Smooths each phase across the cycles. Fills cycles[period + count + period]. */
static void smooth_phases(const double *values, size_t count, StlSeason season, const size_t *ends,
                          double *cycles)
{
    size_t period = season.period;
    Loess loess = {season.window, .jump = 1, .margin = 1};
    bool has_unseen_phase = false;
    for (size_t phase = 0; phase < period; phase = ends[phase]) {
        Lanes lanes = {values + phase, ceil_divide(count - phase, period), ends[phase] - phase, period};
        loess_smooth(&loess, lanes, cycles + phase);
        has_unseen_phase |= isnan(cycles[phase]);
    }
    if (!has_unseen_phase)
        return;
    /* A phase that never has a value, such as a shop's night, takes after its neighbours. */
    size_t length = count + 2 * period;
    g_autofree double *bridged = g_new(double, length);
    loess_smooth(&(Loess){3, .jump = 1}, (Lanes){cycles, length, 1, 1}, bridged);
    for (size_t t = 0; t < length; t++)
        cycles[t] = isnan(cycles[t]) ? bridged[t] : cycles[t];
}

/* Fills out[count], from values[count + width - 1]. `out` may be `values`. */
static void moving_average(const double *values, size_t count, size_t width, double *out)
{
    double sum = 0, share = 1 / (double)width, leaving = 0;
    for (size_t t = 0; t + 1 < width; t++)
        sum += values[t];
    for (size_t t = 0; t < count; t++) {
        sum += values[t + width - 1] - leaving;
        leaving = values[t];
        out[t] = sum * share;
    }
}

VECTORISED static void subtract(const double *from, const double *part, size_t count, double *out)
{
#pragma omp simd
    for (size_t t = 0; t < count; t++)
        out[t] = from[t] - part[t];
}

void stl_decompose(const double *values, size_t count, StlSeason season, double *seasonal, double *trend)
{
    size_t period = season.period, length = count + 2 * period;
    size_t trend_window = (size_t)ceil(1.5 * (double)period / (1 - 1.5 / (double)season.window)) | 1;
    g_autofree double *cycles = g_new(double, length), *rest = g_new(double, length);
    g_autofree size_t *ends = g_new(size_t, period);
    group_phases(values, count, period, ends);
    memset(trend, 0, count * sizeof *trend);
    for (int pass = 0; pass < PASSES; pass++) {
        subtract(values, trend, count, rest);
        smooth_phases(rest, count, season, ends, cycles);
        /* What varies slowly in the smoothed cycles belongs to the trend. */
        moving_average(cycles, count + period + 1, period, rest);
        moving_average(rest, count + 2, period, rest);
        moving_average(rest, count, 3, rest);
        smooth_line(rest, count, (period + 1) | 1, seasonal);
        subtract(cycles + period, seasonal, count, seasonal);
        subtract(values, seasonal, count, rest);
        smooth_line(rest, count, trend_window, trend);
    }
}

void stl_remove_seasons(double *values, size_t count, const StlSeason *seasons, size_t season_count,
                        double *seasonal, double *trend)
{
    for (int round = 0; round < (season_count > 1 ? ROUNDS : 1); round++)
        for (size_t s = 0; s < season_count; s++) {
            double *own = seasonal + s * count;
            for (size_t t = 0; t < count && round > 0; t++)
                values[t] += own[t];
            stl_decompose(values, count, seasons[s], own, trend);
            subtract(values, own, count, values);
        }
}
