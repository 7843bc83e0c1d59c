#include "core/models/arima/fourier.h"

#include <stdlib.h>

#include "core/base/order.h"
#include "core/base/simd.h"
#include "core/base/statistics.h"

#define MOST_HARMONICS 84
/* How many times the power of the noise at its frequency a wave must have. */
#define LEAST_POWER 2.5
/* Few cycles tell little of the noise, so it is pooled over this many harmonics on each side. */
#define NEIGHBOURS 2

/* What is filled so far is rotated forward, which costs far less than a sine for each step. */
VECTORISED static void fill_wave(size_t period, size_t harmonic, int64_t first, size_t count,
                                 double *restrict cosines, double *restrict sines)
{
    double angle = 2 * M_PI * (double)harmonic / (double)period,
           start = angle * (double)(first % (int64_t)period);
    double across = cos(angle), up = sin(angle);
    cosines[0] = cos(start);
    sines[0] = sin(start);
    for (size_t filled = 1; filled < count; filled *= 2) {
        size_t more = MIN(filled, count - filled);
#pragma omp simd
        for (size_t t = 0; t < more; t++) {
            cosines[filled + t] = cosines[t] * across - sines[t] * up;
            sines[filled + t] = sines[t] * across + cosines[t] * up;
        }
        double doubled = across * across - up * up;
        up *= 2 * across;
        across = doubled;
    }
}

void fourier_columns(const Fourier *fourier, int64_t first, size_t count, double *columns)
{
    for (size_t w = 0; w < fourier->count; w++, columns += 2 * count)
        fill_wave(fourier->waves[w].period, fourier->waves[w].harmonic, first, count, columns,
                  columns + count);
}

VECTORISED void fourier_add(const Fourier *fourier, double sign, int64_t first, size_t count, double *values)
{
    g_autofree double *cosines = g_new(double, 2 * count);
    double *sines = cosines + count;
    for (size_t w = 0; w < fourier->count; w++) {
        fill_wave(MAX(fourier->waves[w].period, 1), fourier->waves[w].harmonic, first, count, cosines, sines);
        double a = sign * fourier->coefficients[2 * w], b = sign * fourier->coefficients[2 * w + 1];
        for (size_t t = 0; t < count; t++)
            values[t] += a * cosines[t] + b * sines[t];
    }
}

typedef struct {
    size_t period, harmonic;
    double signal, noise; /* the power of the mean over cycles, and what chance would give it */
} Wave;

static Wave measure_wave(const double *changes, size_t cycles, size_t period, size_t harmonic)
{
    g_autofree double *basis = g_new(double, 2 * period);
    fill_wave(period, harmonic, 0, period, basis, basis + period);
    double signal = 0, total = 0;
    for (size_t part = 0; part < 2; part++) {
        double sum = 0;
        for (size_t c = 0; c < cycles; c++) {
            double amplitude =
                dot_product(changes + c * period, basis + part * period, period) / (double)period;
            sum += amplitude;
            total += amplitude * amplitude;
        }
        signal += sum * sum / (double)cycles;
    }
    return (Wave){period, harmonic, signal, (total - signal) / (double)(cycles - 1) + 1e-18};
}

static bool is_covered(const Wave *wave, const size_t *periods, size_t count)
{
    for (size_t p = 0; p < count; p++)
        if (wave->harmonic * periods[p] % wave->period == 0 &&
            wave->harmonic * periods[p] / wave->period <= MOST_HARMONICS)
            return true;
    return false;
}

/* Appends the waves of one period that stand out, and returns how many. Differencing takes out the trend. */
static size_t find_waves(Stretch series, size_t period, const size_t *covered, size_t covered_count,
                         Wave *out)
{
    size_t cycles = series.count / period, harmonics = 0, found = 0;
    if (cycles < 2)
        return 0;
    g_autofree double *changes = g_new0(double, cycles *period);
    for (size_t k = 0, t = series.count - cycles * period; t < series.count; k++, t++)
        changes[k] = t ? series.values[t] - series.values[t - 1] : 0;
    Wave waves[MOST_HARMONICS];
    for (size_t h = 1; h <= MIN(period / 2, MOST_HARMONICS); h++)
        if (!is_covered(&(Wave){period, h, 0, 0}, covered, covered_count))
            waves[harmonics++] = measure_wave(changes, cycles, period, h);
    for (size_t h = 0; h < harmonics; h++) {
        size_t from = h - MIN(h, NEIGHBOURS), to = MIN(h + NEIGHBOURS + 1, harmonics);
        out[found] = waves[h];
        out[found].noise = 0;
        for (size_t k = from; k < to; k++)
            out[found].noise += waves[k].noise / (double)(to - from);
        found += out[found].signal > LEAST_POWER * out[found].noise;
    }
    return found;
}

/* The size of the wave in the undifferenced series. */
static double wave_size(const Wave *wave)
{
    return sqrt(wave->signal - wave->noise) / sin(M_PI * (double)wave->harmonic / (double)wave->period);
}

static int compare_sizes(const void *left, const void *right)
{
    double a = wave_size(left), b = wave_size(right);
    return COMPARE(b, a);
}

Fourier fourier_choose(const LocalSettings *settings, Stretch series, size_t covered)
{
    Wave waves[GRID_MAX_SEASONS * MOST_HARMONICS];
    size_t periods[GRID_MAX_SEASONS + 1] = {covered}, found = 0;
    for (size_t s = 0; s < settings->season_count; s++) {
        periods[s + 1] = settings->seasons[s];
        if (settings->seasons[s] > covered)
            found += find_waves(series, settings->seasons[s], periods, s + 1, waves + found);
    }
    qsort(waves, found, sizeof *waves, compare_sizes);
    Fourier fourier = {.count = MIN(found, FOURIER_MAX_WAVES)};
    for (size_t w = 0; w < fourier.count; w++) {
        fourier.waves[w].period = waves[w].period;
        fourier.waves[w].harmonic = waves[w].harmonic;
    }
    return fourier;
}
