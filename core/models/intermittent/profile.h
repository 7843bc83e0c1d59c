/* Seasonal profiles that are shrunk by how much of them could be noise. */
#pragma once

#include "core/models/model.h"

/* Fills effects[period] with how far each phase lies from the residuals' mean, as random effects in a one-way
 * analysis of variance. residuals[0] is at the grid index `first`, and NaNs are skipped. */
void profile_estimate(const double *residuals, size_t count, int64_t first, size_t period, double *effects);

/* The season that the series have in common. */
typedef struct {
    size_t period; /* 1, with effects of 0, if there is none */
    double *odds;  /* [period] added to the log odds of a sale, to first order */
    double *sizes; /* [period] the relative change of a sale's size */
} SharedProfile;

/* From at most `steps` steps before the latest split. A period of 0 is searched for. The arrays are for
 * g_free. */
SharedProfile shared_profile_fit(const FitTask *task, size_t period, size_t steps);
