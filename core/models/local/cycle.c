#include "core/models/local/cycle.h"

#include "core/base/integers.h"
#include "core/base/simd.h"
#include "core/base/statistics.h"
#include "core/models/local/lanes.h"
#include "core/models/local/stretch.h"

/* What a cycle weighs beside its neighbour nearer the end that counts. */
static const Lanes discounts = {1, 0.95, 0.9, 0.82, 0.74, 0.65, 0.55, 0.4};

typedef struct {
    Lanes mean, weight; /* under each discount */
    double sum, count;
} Phase;

bool cycle_is_possible(Stretch series, size_t period)
{
    return period > 1 && series.count >= 2 * period &&
           2 * count_present(series.values, series.count) >= 3 * period + 4;
}

/* Centred on each step from period / 2 to as many before the end. NaN where a window is empty. */
static void average_cycles(const double *values, size_t count, size_t period, double *trend)
{
    double sum = 0, present = 0, before = NAN;
    for (size_t t = 0; t < count; t++) {
        double entering = values[t], leaving = t >= period ? values[t - period] : NAN;
        sum += (isnan(entering) ? 0 : entering) - (isnan(leaving) ? 0 : leaving);
        present += !isnan(entering) - !isnan(leaving);
        double mean = present > 0 ? sum / present : NAN;
        if (t >= period / 2 * 2)
            trend[t - period / 2] = period % 2 ? mean : (mean + before) / 2;
        before = mean;
    }
}

/* Carries the trend on in a straight line for `steps` beyond `edge`, at its slope over the `span` before. */
static void extend_trend(double *edge, ptrdiff_t direction, size_t span, size_t steps, bool ratios)
{
    double slope = (*edge - edge[-direction * (ptrdiff_t)span]) / (double)span;
    if (ratios && slope * (double)steps < -*edge / 2)
        slope = -*edge / 2 / (double)steps;
    for (ptrdiff_t k = 1; k <= (ptrdiff_t)steps; k++)
        edge[direction * k] = *edge + slope * (double)k;
}

/* Deviations of the series from the moving average of `smoothed`. */
static void find_deviations(Stretch series, const double *smoothed, size_t period, bool ratios,
                            double *deviations)
{
    size_t half = period / 2, last = series.count - 1 - half, span = MIN(period, last - half);
    average_cycles(smoothed, series.count, period, deviations);
    extend_trend(deviations + half, -1, span, half, ratios);
    extend_trend(deviations + last, 1, span, half, ratios);
    for (size_t t = 0; t < series.count; t++)
        deviations[t] = ratios ? series.values[t] / deviations[t] - 1 : series.values[t] - deviations[t];
}

/* Walks toward `end`, and returns the lane whose means best foretold each next cycle. */
VECTORISED static size_t gather_phases(Stretch deviations, size_t period, CycleEnd end, Phase *phases)
{
    Lanes missed = {0};
    bool forward = end == CYCLE_LATEST;
    size_t p = (season_phase(deviations.first, period) + (forward ? 0 : deviations.count - 1)) % period;
    for (size_t k = 0; k < deviations.count; k++) {
        double value = deviations.values[forward ? k : deviations.count - 1 - k];
        Phase *phase = &phases[p];
        p += forward ? 1 : period - 1;
        p -= p >= period ? period : 0;
        if (!isfinite(value))
            continue;
        FOR_LANES
        {
            double miss = value - phase->mean[lane];
            missed[lane] += miss * miss;
            phase->weight[lane] = phase->weight[lane] * discounts[lane] + 1;
            phase->mean[lane] += miss / phase->weight[lane];
        }
        phase->sum += value;
        phase->count++;
    }
    size_t best = 0;
    for (size_t lane = 1; lane < LANES; lane++)
        best = missed[lane] < missed[best] ? lane : best;
    return best;
}

typedef struct {
    double ratio; /* F: the variance between phases over that within them */
    double evidence;
} Contrast;

static Contrast compare_phases(Stretch deviations, const Phase *phases, size_t period)
{
    double squares = 0, between = 0, sum = 0, count = 0, seen = 0;
    for (size_t t = 0; t < deviations.count; t++)
        squares += isfinite(deviations.values[t]) ? deviations.values[t] * deviations.values[t] : 0;
    for (const Phase *phase = phases; phase < phases + period; phase++) {
        between += phase->count > 0 ? phase->sum * phase->sum / phase->count : 0;
        seen += phase->count > 0;
        sum += phase->sum;
        count += phase->count;
    }
    double within = fmax(squares - between, 1e-12 * squares + 1e-24);
    double ratio = (between - sum * sum / count) / (seen - 1) / (within / (count - seen));
    if (seen < 2 || !(ratio > 1))
        return (Contrast){1, 0};
    return (Contrast){ratio, log(ratio) / sqrt(2 / (seen - 1) + 2 / (count - seen))};
}

static double summarise(Stretch deviations, size_t period, bool ratios, CycleEnd end, double *indices)
{
    g_autofree Phase *phases = g_new0(Phase, period);
    size_t lane = gather_phases(deviations, period, end, phases);
    Contrast contrast = compare_phases(deviations, phases, period);
    double kept = 1 - 1 / contrast.ratio, centre = 0;
    for (size_t p = 0; p < period; p++)
        centre += phases[p].mean[lane] / (double)period;
    for (size_t p = 0; p < period; p++) {
        double deviation = kept * (phases[p].mean[lane] - centre);
        indices[p] = ratios ? 1 + deviation / (1 + centre) : deviation;
    }
    return contrast.evidence;
}

double cycle_estimate(Stretch series, size_t period, bool ratios, CycleEnd end, double *indices)
{
    g_autofree double *deviations = g_new0(double, series.count);
    find_deviations(series, series.values, period, ratios, deviations);
    double evidence = summarise(stretch_with(series, deviations), period, ratios, end, indices);
    if (count_present(series.values, series.count) == series.count)
        return evidence;
    /* An average over a cycle with gaps keeps some of the season, so average again without it. */
    g_autofree double *adjusted = g_new0(double, series.count);
    cycle_remove(series, period, ratios, indices, adjusted);
    find_deviations(series, adjusted, period, ratios, deviations);
    return summarise(stretch_with(series, deviations), period, ratios, end, indices);
}

void cycle_remove(Stretch series, size_t period, bool ratios, const double *indices, double *adjusted)
{
    for (size_t t = 0, p = season_phase(series.first, period); t < series.count;
         t++, p = p + 1 < period ? p + 1 : 0)
        adjusted[t] = ratios ? series.values[t] / indices[p] : series.values[t] - indices[p];
}
