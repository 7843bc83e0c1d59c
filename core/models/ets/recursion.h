/* The recursions of one ETS form (Hyndman, Koehler, Ord and Snyder 2008). Over a missing value the states
 * move on as forecast, and the likelihood has no term. */
#pragma once

#include "core/models/local/cycle.h"
#include "core/models/local/lanes.h"
#include "core/models/local/local.h"

typedef enum { ERROR_ADDED, ERROR_MULTIPLIED, ERROR_FORMS } ErrorForm;
typedef enum { TREND_NONE, TREND_STRAIGHT, TREND_DAMPED, TREND_FORMS } TrendForm;

typedef struct {
    ErrorForm error;
    TrendForm trend;
    SeasonForm season;
    size_t period;         /* 1 without a season */
    const double *indices; /* [period] the season before the first step, by grid index modulo the period */
} Form;

/* The gains of level, trend and season; the damping; and the level and trend before the first step. Without a
 * trend beta and the slope are 0. */
enum { ETS_ALPHA, ETS_BETA, ETS_GAMMA, ETS_PHI, ETS_LEVEL, ETS_SLOPE, ETS_PARAMS };

/* Errors are one step ahead, and relative to the forecast if the form multiplies them. */
typedef struct {
    double count;
    Lanes squares;
    /* The sum of the forecasts' logarithms if errors are multiplied, or else 0. Infinite if one was negative.
     */
    Lanes log_sizes;
    /* Sums of products, where lane 0 holds its errors, and each other lane its errors minus those. */
    Lanes products[1 + ETS_PARAMS];
} Errors;

/* Runs one set of parameters in each lane. `seasons` is room for form->period. */
void recursion_measure(const Form *form, const Lanes params[ETS_PARAMS], Stretch series, Lanes *seasons,
                       Errors *errors);
/* Minus twice the Gaussian log-likelihood at the best variance, less count * log(2 pi e). */
double errors_deviance(const Errors *errors, size_t lane);

/* Adds `weight` times the forecasts to mean[steps]. Unless `is_from_start`, the series starts elsewhere than
 * where the parameters' level holds, and the level is found from its first values. */
void recursion_forecast(const Form *form, const double params[ETS_PARAMS], Stretch series, bool is_from_start,
                        double weight, size_t steps, double *mean);
