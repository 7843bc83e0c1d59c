/* Scores of predicted outcomes. */
#pragma once

#include "core/models/outcome/learner.h"

#define OUTCOME_MOST_CLASSES 100

/* The chance that a case whose label is `positive` has a higher score than another; ties count half. Case c
 * has scores[c * stride]. NaN if either side has no case. */
double outcome_auroc(const double *scores, size_t stride, const double *labels, double positive,
                     size_t count);

/* Below, `outputs` are those of a learner, outcome_width(classes) for each case, and labels are as it takes
 * them. */

/* Fills probabilities[classes] from one case's outputs. */
void outcome_probabilities(const double *outputs, size_t classes, double *probabilities);
/* Of one case: the log loss, or for a regression the squared error. */
double outcome_loss(const double *outputs, size_t classes, double label);
/* A new object: AUROC, log loss, Brier score and accuracy, or MAE and RMSE times `scale`. */
json_t *outcome_scores(const double *outputs, const double *labels, size_t count, size_t classes,
                       double scale);
/* Fills outputs[width] with the best constant for these labels. */
void outcome_constant(const double *labels, size_t count, size_t classes, double *outputs);
