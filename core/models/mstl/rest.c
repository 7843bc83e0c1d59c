#include "core/models/mstl/rest.h"

#define MOST_STEPS 1000
#define MOST_CYCLES 256
#define LEAST_CYCLES 6
/* The two are compared from this many origins, up to this many cycles ahead. */
#define TRIALS 8
#define TRIAL_CYCLES 1.5
/* The odds on the step-wise forecast where both did equally well, and how sharply errors shift them. */
#define STEP_ODDS 1.3
#define SHARPNESS 1.5
/* In cycles: how far ahead the means have gained 63% of their share. */
#define HANDOVER 0.6

/* At most the newest `most` steps, from a present value on. */
static Stretch newest(Stretch series, size_t most)
{
    size_t skipped = series.count - MIN(series.count, most);
    while (isnan(series.values[skipped]))
        skipped++;
    return (Stretch){series.values + skipped, .count = series.count - skipped};
}

/* The means of the whole cycles that end with the series, of which there must be one. */
static Stretch cycle_means(Stretch series, size_t cycle, double means[MOST_CYCLES])
{
    size_t count = MIN(series.count / cycle, MOST_CYCLES), skipped = series.count - count * cycle;
    const double *values = series.values + skipped;
    for (size_t c = 0; c < count; c++, values += cycle) {
        double sum = 0, present = 0;
#pragma omp simd reduction(+ : sum, present)
        for (size_t t = 0; t < cycle; t++) {
            sum += isnan(values[t]) ? 0 : values[t];
            present += isnan(values[t]) ? 0 : 1;
        }
        means[c] = sum / present;
    }

    return newest((Stretch){means, .count = count}, count);
}

/* Each decomposition gives other values, which the fit's first states need not suit. Starting later than the
 * fit did makes smoothing find its own. */
static void smooth_ahead(const double *record, Stretch recent, size_t steps, double *mean)
{
    recent.first = 1;
    smoothing_forecast(record, recent, steps, mean);
}

/* Fills out[steps] with straight lines through the forecast means, each in the middle of its cycle. */
static void forecast_by_cycle(const Rest *rest, Stretch recent, size_t cycle, size_t steps, double *out)
{
    double means[MOST_CYCLES] = {0};
    size_t cycles = steps / cycle + 2;
    g_autofree double *ahead = g_new(double, cycles);
    smooth_ahead(rest->by_cycle, cycle_means(recent, cycle, means), cycles, ahead);
    for (size_t step = 0; step < steps; step++) {
        double place = ((double)step + 0.5) / (double)cycle - 0.5;
        size_t before = place > 0 ? (size_t)place : 0;
        out[step] = ahead[before] + (place - (double)before) * (ahead[before + 1] - ahead[before]);
    }
}

static double find_cycle_share(const Rest *rest, Stretch series, size_t cycle)
{
    size_t steps = (size_t)(TRIAL_CYCLES * (double)cycle);
    size_t stride = CLAMP(series.count / 2 / TRIALS, 1, 3 * cycle);
    stride -= stride % cycle == 0; /* so that the origins differ in phase */
    g_autofree double *by_step = g_new(double, steps), *by_cycle = g_new(double, steps);
    double step_errors = 0, cycle_errors = 0;
    for (size_t trial = 0; trial < TRIALS && steps + trial * stride + 2 * cycle <= series.count; trial++) {
        Stretch seen = series;
        seen.count -= steps + trial * stride;
        if (isnan(seen.values[seen.count - 1]))
            continue;
        smooth_ahead(rest->by_step, newest(seen, MOST_STEPS), steps, by_step);
        forecast_by_cycle(rest, seen, cycle, steps, by_cycle);
        for (size_t step = steps / 4; step < steps; step++) {
            double actual = series.values[seen.count + step];
            step_errors += isnan(actual) ? 0 : fabs(by_step[step] - actual);
            cycle_errors += isnan(actual) ? 0 : fabs(by_cycle[step] - actual);
        }
    }
    return step_errors > 0 ? 1 / (1 + STEP_ODDS * pow(cycle_errors / step_errors, SHARPNESS)) : 0;
}

bool rest_fit(Rest *rest, Stretch series, size_t cycle)
{
    double means[MOST_CYCLES] = {0};
    rest->cycle_share = 0;
    if (!smoothing_fit(newest(series, MOST_STEPS), rest->by_step))
        return false;
    if (cycle > 1 && series.count >= LEAST_CYCLES * cycle &&
        smoothing_fit(cycle_means(series, cycle, means), rest->by_cycle))
        rest->cycle_share = find_cycle_share(rest, series, cycle);
    return true;
}

void rest_forecast(const Rest *rest, Stretch recent, size_t cycle, size_t steps, double *mean)
{
    smooth_ahead(rest->by_step, newest(recent, MOST_STEPS), steps, mean);
    if (!(rest->cycle_share > 0) || cycle == 0 || recent.count < 2 * cycle)
        return;
    g_autofree double *by_cycle = g_new(double, steps);
    forecast_by_cycle(rest, recent, cycle, steps, by_cycle);
    double fading = exp(-1 / (HANDOVER * (double)cycle)), lacking = 1;
    for (size_t step = 0; step < steps; step++) {
        lacking *= fading;
        mean[step] += rest->cycle_share * (1 - lacking) * (by_cycle[step] - mean[step]);
    }
}
