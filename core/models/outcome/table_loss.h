/* The loss that table methods minimise: the log loss of classes, or half the squared error. A row has
 * outcome_width(classes) margins. */
#pragma once

#include "core/models/boosted/booster.h"

/* What two cores achieve on an odd number of members. */
#define TABLE_CORES 1.6

/* The target of one output: the label itself, or whether it is that output's class. */
static inline float table_target(float label, size_t output, size_t outputs)
{
    return outputs == 1 ? label : (float)(label == (float)output);
}

/* Fills gradients[outputs] and curvatures[outputs] of one row. */
typedef void (*TableSlopes)(const float *margins, size_t outputs, float label, float *gradients,
                            float *curvatures);
TableSlopes table_slopes(size_t classes);
/* Fills margins[outputs] with the constant that fits best, which is finite even for a class with no row. */
void table_prior(size_t classes, const Examples *examples, float *margins);
/* The sum over the rows, from margins[count][outputs]. */
double table_loss(size_t classes, const Examples *examples, const float *margins);
