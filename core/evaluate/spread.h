/* How large an error to expect, told from how the series moved before the origin and from the forecast
 * itself:
 *
 *     expected |error| = unit x exp(weights . features)
 *
 * The unit is the series' mean change over a season, less any trend that the model follows. Every feature is
 * a logarithm of a ratio, so one set of weights serves series of any size. */
#pragma once

#include "core/series/panel.h"

#define VOLATILITY_FEW_VALUES 12
#define SPREAD_FEATURES 12

/* What the steps up to an origin show. */
typedef struct {
    double unit;                                             /* 0 for a series that has not moved */
    double last;                                             /* the newest value */
    double level;                                            /* the mean absolute value of late */
    size_t count;                                            /* of values in the window */
    size_t gap;                                              /* steps from the last value to the origin */
    double recent, step, recent_step, noise, relative, size; /* logarithms of other measures over `unit` */
} Volatility;

/* What training found out about a series. */
typedef struct {
    double usual;    /* its mean change, or 0; it counts where the window agrees with it or has few values */
    double foreseen; /* the share of a steady trend that is no sign of error, since the model follows it */
    bool shrinks_jumps; /* whether the spread was fitted with lone_jump_shrink */
} VolatilityHints;

/* How many steps volatility_measure reads, ending at the last value. */
size_t volatility_window(size_t horizon, size_t season);
/* `scratch` has room for two windows. */
Volatility volatility_measure(const Panel *panel, const Origin *origin, size_t horizon, size_t season,
                              VolatilityHints hints, double *scratch);

/* `step` counts from 0, and `mean` and `doubt` are its forecast. Needs a unit above 0. */
void spread_features(const Volatility *volatility, size_t step, double mean, double doubt,
                     double features[SPREAD_FEATURES]);

/* Fits weights by Laplace likelihood to errors[count], absolute and in units, with features[count][..]. They
 * are worth `independent` errors; with few, the weights stay near those of a wandering series. */
void spread_fit(const double *features, const double *errors, size_t count, double independent, size_t season,
                double weights[SPREAD_FEATURES]);

static inline double spread_log(const double *weights, const double *features)
{
    double sum = 0;
    for (size_t i = 0; i < SPREAD_FEATURES; i++)
        sum += weights[i] * features[i];
    return CLAMP(sum, -30, 10);
}

/* spread_log, but no less than a wandering series' where the history is too short for any kind to learn from.
 */
double spread_expect(const double *weights, const Volatility *volatility, const double *features);
