/* The distribution of errors that are already on one scale. */
#pragma once

#include "core/models/marginal.h"

/* From errors[count], whose mean absolute value is about 1 and which are worth `independent` errors. Sorts
 * them. `drift` is the variance that shocks shared by all series give to their mean, or 0 to ignore those. */
Marginal shape_fit(double *errors, size_t count, double independent, double drift);
