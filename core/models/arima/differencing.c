#include "core/models/arima/differencing.h"

#include <glib.h>
#include <math.h>

#include "core/base/statistics.h"

/* The 5% point, and for a second difference, which extrapolates boldly, the 1% point. */
#define KPSS_CRITICAL 0.463
#define KPSS_STRICT 0.739
/* The season at a step is the mean over this many cycles on each side. */
#define CYCLES_AROUND 5

double kpss_statistic(const double *values, size_t count, size_t lags)
{
    g_autofree double *rest = g_new(double, count);
    double mean = 0, sum = 0, wandering = 0;
    for (size_t t = 0; t < count; t++)
        mean += values[t];
    mean /= (double)count;
    for (size_t t = 0; t < count; t++) {
        rest[t] = values[t] - mean;
        sum += rest[t];
        wandering += sum * sum;
    }
    double long_run = dot_product(rest, rest, count);
    for (size_t lag = 1; lag <= lags && lag < count; lag++)
        long_run += 2 * (1 - (double)lag / (double)(lags + 1)) * dot_product(rest, rest + lag, count - lag);
    return long_run > 1e-20 * (double)count ? wandering / long_run / (double)count : 0;
}

size_t differences_needed(const double *values, size_t count, size_t most)
{
    g_autofree double *rest = g_memdup2(values, count * sizeof *values);
    size_t differences = 0;
    for (; differences < most && count > 3; differences++) {
        if (kpss_statistic(rest, count, (size_t)(3 * sqrt((double)count) / 13)) <=
            (differences ? KPSS_STRICT : KPSS_CRITICAL))
            break;
        count--;
        for (size_t t = 0; t < count; t++)
            rest[t] = rest[t + 1] - rest[t];
    }
    return differences;
}

double seasonal_strength(const double *values, size_t count, size_t period)
{
    if (period < 2 || count <= 2 * period)
        return 0;
    size_t half = period / 2, length = count - 2 * half;
    g_autofree double *detrended = g_new(double, length);
    double window = 0, total = 0, remainder = 0;
    for (size_t t = 0; t < 2 * half; t++)
        window += values[t];
    for (size_t t = 0; t < length; t++) {
        window += values[t + 2 * half];
        double ends = period % 2 ? 0 : (values[t] + values[t + 2 * half]) / 2;
        detrended[t] = values[t + half] - (window - ends) / (double)period;
        window -= values[t];
    }
    for (size_t t = 0; t < length; t++) {
        double sum = 0, cycles = 0;
        size_t reach = CYCLES_AROUND * period;
        for (size_t s = t >= reach ? t - reach : t % period; s < MIN(t + reach + 1, length); s += period) {
            sum += detrended[s];
            cycles++;
        }
        if (cycles < 2)
            continue;
        double miss = detrended[t] - sum / cycles;
        remainder += miss * miss * cycles / (cycles - 1);
        total += detrended[t] * detrended[t];
    }
    return total > 1e-20 * (double)count ? fmax(1 - remainder / total, 0) : 0;
}
