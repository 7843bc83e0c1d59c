/* Blends and calibrates learners in one step: a weighted sum of their outputs plus a bias, fitted by
 * likelihood to outputs that were made out of fold. No weight is negative, and they are drawn towards each
 * other and towards a sum of 1, as far as the cases are too few to say otherwise. An OutcomeStack is a value.
 */
#pragma once

#include "core/evaluate/outcome_scores.h"
#include "core/models/outcome/learners.h"

typedef struct {
    double weights[OUTCOME_MOST_LEARNERS];
    double biases[OUTCOME_MOST_CLASSES]; /* [width] */
} OutcomeStack;

typedef struct {
    size_t members, count, classes;
    const float *outputs[OUTCOME_MOST_LEARNERS]; /* each [count][width] */
    const double *labels;                        /* [count]; this and `folds` serve only to fit */
    const uint8_t *folds;                        /* [count] */
} StackInputs;

/* Fits to the cases outside the fold `without`, or to all if there is no such fold. */
OutcomeStack outcome_stack_fit(const StackInputs *inputs, size_t without);
/* Fills out[width] for one case. */
void outcome_stack_apply(const OutcomeStack *stack, const StackInputs *inputs, size_t position, double *out);
