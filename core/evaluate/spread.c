#include "core/evaluate/spread.h"

#include <cblas.h>
#include <lapacke.h>
#include <math.h>
#include <string.h>

#include "core/base/simd.h"
#include "core/base/statistics.h"
#include "core/evaluate/lone_jump.h"

enum {
    CONSTANT,
    LEAD,
    RECENT,
    STEP,
    RECENT_STEP,
    NOISE,
    RELATIVE,
    SIZE,
    FORECAST_SIZE,
    DOUBT,
    STEP_BY_LEAD,
    RECENT_BY_LEAD
};

#define CLIPPING_ROUNDS 60
#define LARGEST_CHANGE 6
#define USUAL_WEIGHT 0.7
#define WANDERING_LEAD 0.35
#define ROUNDS 40
#define SLOPE_DOUBT 0.25
/* An error many times the expected one is an outlier, and says little more than a large one. */
#define LARGEST_RATIO 8

size_t volatility_window(size_t horizon, size_t season)
{
    return MAX(MAX(4 * season, 2 * horizon), 128) + season;
}

static double log_ratio(double measure, double unit)
{
    return isnan(measure) ? 0 : fmin(log(measure / unit + 0.05), 3);
}

/* mean_change, but a spike or a jump counts as a few ordinary changes. In a series that mostly stands still,
 * every change is a jump, and all count in full. */
VECTORISED static double usual_change(const double *values, size_t count, size_t lag, size_t *pairs)
{
    size_t found;
    double mean = mean_change(values, count, lag, &found);
    for (size_t round = 0; round < CLIPPING_ROUNDS && mean > 0; round++) {
        double sum = 0, moves = 0, most = LARGEST_CHANGE * mean;
#pragma omp simd reduction(+ : sum, moves)
        for (size_t t = lag; t < count; t++) {
            double change = fabs(values[t] - values[t - lag]);
            sum += change > most ? most : change > 0 ? change : 0;
            moves += change > 0 ? 1 : 0;
        }
        bool settled = sum > 0.9 * mean * (double)found;
        if (2 * moves < (double)found || settled)
            break;
        mean = sum / (double)found;
    }
    if (pairs)
        *pairs = found;
    return mean;
}

/* The mean change over a season as a share of the level at the time; NaN if there is none. */
static double relative_change(const double *values, size_t count, size_t season)
{
    double sum = 0, pairs = 0, level = NAN, smoothing = 1 / (double)MAX(season, 4);
    for (size_t t = 0; t < count; t++) {
        if (!isnan(values[t]))
            level = isnan(level) ? fabs(values[t]) : level + smoothing * (fabs(values[t]) - level);
        double share = t >= season ? fabs(values[t] - values[t - season]) / level : NAN;
        sum += isfinite(share) ? share : 0;
        pairs += isfinite(share) != 0;
    }
    return sum / pairs;
}

/* Moves the values that are present to the front, and returns their number. */
static size_t squeeze(double *values, size_t count)
{
    size_t present = 0;
    for (size_t t = 0; t < count; t++)
        if (!isnan(values[t]))
            values[present++] = values[t];
    return present;
}

/* A window's mean change is itself noisy. Where it differs from the usual one by no more than chance, the
 * usual one, from more values, is the better guess. */
static double steadied(double unit, double usual, size_t pairs)
{
    double gap = usual > 0 ? log(usual / unit) : 0, surprise = gap * gap * (double)pairs / 8;
    return pairs < VOLATILITY_FEW_VALUES ? unit : unit * exp(USUAL_WEIGHT * gap * exp(-surprise));
}

/* Takes a share of the median change over a season out of the values, and leaves the last one as it is. */
static void remove_trend(double *values, size_t count, size_t season, double share, double *changes)
{
    for (size_t t = season; t < count; t++)
        changes[t - season] = values[t] - values[t - season];
    size_t pairs = squeeze(changes, count - season);
    if (pairs < VOLATILITY_FEW_VALUES)
        return;
    double slope = share * quantile_of(changes, pairs, 0.5) / (double)season;
    for (size_t t = 0; t < count; t++)
        values[t] += slope * (double)(count - 1 - t);
}

Volatility volatility_measure(const Panel *panel, const Origin *origin, size_t horizon, size_t season,
                              VolatilityHints hints, double *scratch)
{
    Origin last;
    if (!origin_rewind(origin, &last))
        return (Volatility){0};
    size_t window = volatility_window(horizon, season), late = MAX(season, 8), pairs;
    double *values = scratch, *changes = scratch + window;
    origin_history(panel, &last, last.track->channel, window, values);
    if (hints.shrinks_jumps)
        lone_jump_shrink(values, window);
    if (hints.foreseen > 0)
        remove_trend(values, window, season, hints.foreseen, changes);
    double seasonal = usual_change(values, window, season, &pairs);
    double recent = usual_change(values + window - late - season, late + season, season, NULL);
    for (size_t t = season; t < window; t++)
        changes[t - season] = values[t] - values[t - season];
    double noise = usual_change(changes, window - season, 1, NULL);

    double relative = relative_change(values, window, season);

    size_t present = squeeze(values, window);
    late = MIN(late, present);
    Volatility volatility = {
        .last = values[present - 1], .count = present, .gap = (size_t)(origin->index - last.index)};
    for (size_t t = present - late; t < present; t++)
        volatility.level += fabs(values[t]) / (double)late;
    /* One value tells nothing of change, so its size stands in. Few seasonal changes lean on the others. */
    double step = present > 1 ? usual_change(values, present, 1, NULL) : volatility.level / 4;
    double unit = (step + (pairs ? seasonal * (double)pairs : 0)) / (double)(pairs + 1);
    if (hints.usual > unit && present < VOLATILITY_FEW_VALUES)
        unit += (hints.usual - unit) * (1 - (double)present / VOLATILITY_FEW_VALUES);
    if (!isnormal(unit))
        return volatility;
    unit = steadied(unit, hints.usual, pairs);
    volatility.unit = unit * (1 + 1.3 / (double)MAX(present - 1, 1));
    volatility.recent = log_ratio(recent, unit);
    volatility.step = log_ratio(step, unit);
    volatility.recent_step =
        log_ratio(usual_change(values + present - late, late, 1, NULL), unit) - volatility.step;
    volatility.noise = log_ratio(noise, unit);
    volatility.relative = log_ratio(relative * volatility.level, unit);
    volatility.size = fmin(log(volatility.level / unit + 1), 5) - 2;
    return volatility;
}

void spread_features(const Volatility *volatility, size_t step, double mean, double doubt,
                     double features[SPREAD_FEATURES])
{
    double lead = log((double)(volatility->gap + step + 1)), unit = volatility->unit;
    double relative_size = log((fabs(mean) + unit / 4) / (volatility->level + unit / 4));
    features[CONSTANT] = 1;
    features[LEAD] = lead;
    features[RECENT] = volatility->recent;
    features[STEP] = volatility->step;
    features[RECENT_STEP] = volatility->recent_step;
    features[NOISE] = volatility->noise;
    features[RELATIVE] = volatility->relative;
    features[SIZE] = volatility->size;
    features[FORECAST_SIZE] = CLAMP(relative_size, -3, 3);
    features[DOUBT] = doubt > 0 ? fmin(log(doubt / unit + 0.03), 2) + 1.5 : 0;
    features[STEP_BY_LEAD] = volatility->step * fmin(lead, 5) / 2;
    features[RECENT_BY_LEAD] = volatility->recent * fmin(lead, 5) / 2;
}

double spread_expect(const double *weights, const Volatility *volatility, const double *features)
{
    double fitted = spread_log(weights, features), wandering = WANDERING_LEAD * features[LEAD];
    if (volatility->count >= VOLATILITY_FEW_VALUES)
        return fitted;
    return fitted + fmax(wandering - fitted, 0) * (1 - (double)volatility->count / VOLATILITY_FEW_VALUES);
}

/* Fisher's information does not depend on the weights here, so it is factored once. */
static void factor_information(const double *features, size_t count, double worth, const double *precision,
                               double information[SPREAD_FEATURES][SPREAD_FEATURES])
{
    cblas_dsyrk(CblasColMajor, CblasLower, CblasNoTrans, SPREAD_FEATURES, (int)count, worth, features,
                SPREAD_FEATURES, 0, information[0], SPREAD_FEATURES);
    for (size_t i = 0; i < SPREAD_FEATURES; i++)
        information[i][i] += precision[i];
    LAPACKE_dpotrf_work(LAPACK_COL_MAJOR, 'L', SPREAD_FEATURES, information[0], SPREAD_FEATURES);
}

void spread_fit(const double *features, const double *errors, size_t count, double independent, size_t season,
                double weights[SPREAD_FEATURES])
{
    double prior[SPREAD_FEATURES] = {[LEAD] = season > 1 ? 0.15 : WANDERING_LEAD, [DOUBT] = 0.2},
           precision[SPREAD_FEATURES];
    /* However many errors there are, they come from one stretch of time, whose quirks the slopes must not
     * learn. */
    for (size_t i = 0; i < SPREAD_FEATURES; i++)
        precision[i] = i == CONSTANT ? 2 : i == LEAD ? 12 : 50 + SLOPE_DOUBT * independent;
    memcpy(weights, prior, sizeof prior);
    if (count == 0)
        return;
    double worth = fmin(independent / (double)count, 1), information[SPREAD_FEATURES][SPREAD_FEATURES] = {0};
    factor_information(features, count, worth, precision, information);

    for (size_t round = 0; round < ROUNDS; round++) {
        double change[SPREAD_FEATURES];
        for (size_t i = 0; i < SPREAD_FEATURES; i++)
            change[i] = precision[i] * (prior[i] - weights[i]);
        for (size_t n = 0; n < count; n++) {
            const double *row = features + n * SPREAD_FEATURES;
            double surprise = fmin(errors[n] * exp(-spread_log(weights, row)), LARGEST_RATIO) - 1;
            for (size_t i = 0; i < SPREAD_FEATURES; i++)
                change[i] += worth * surprise * row[i];
        }
        LAPACKE_dpotrs_work(LAPACK_COL_MAJOR, 'L', SPREAD_FEATURES, 1, information[0], SPREAD_FEATURES,
                            change, SPREAD_FEATURES);
        for (size_t i = 0; i < SPREAD_FEATURES; i++)
            weights[i] += change[i];
        if (dot_product(change, change, SPREAD_FEATURES) < 1e-6)
            break;
    }
}
