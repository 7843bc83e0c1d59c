/* Scores of predicted outcomes. */
#pragma once

#include <stddef.h>

/* The chance that a case whose label is `positive` has a higher score than another; ties count half. Case c
 * has scores[c * stride]. NaN if either side has no case. */
double outcome_auroc(const double *scores, size_t stride, const double *labels, double positive,
                     size_t count);
