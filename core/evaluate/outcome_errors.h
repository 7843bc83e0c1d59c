/* The quantiles of a regression, from its out-of-fold errors. Where these grow or shrink with the prediction,
 * so do the quantiles. An OutcomeErrors is a value. */
#pragma once

#include "core/base/archive.h"

#define OUTCOME_ERROR_KNOTS 499

typedef struct {
    double low, high;               /* the predictions between which the spread changes */
    double spread_low, spread_high; /* the mean size of an error at each */
    size_t count;
    double knots[OUTCOME_ERROR_KNOTS]; /* [count] errors over their spread; knot k is the level (k + 1) /
                                          (count + 1) */
} OutcomeErrors;

/* Learns from the cases outside the fold `without`, or from all if there is no such fold. */
OutcomeErrors outcome_errors_learn(const double *predictions, const double *labels, const uint8_t *folds,
                                   size_t count, size_t without);
double outcome_errors_quantile(const OutcomeErrors *errors, double prediction, double level);
/* Whether the label lies between the quantiles 0.1 and 0.9. */
bool outcome_errors_cover(const OutcomeErrors *errors, double prediction, double label);
void outcome_errors_transfer(Archive *archive, OutcomeErrors *errors);
