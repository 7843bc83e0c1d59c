/* Seeded samples of the rows that a task offers. */
#pragma once

#include "core/base/random.h"
#include "core/models/boosted/booster.h"
#include "core/models/boosted/rows.h"

typedef struct {
    size_t origins; /* about this many, or all that there are */
    size_t steps;   /* of each origin's horizon */
} SampleSize;

/* Rows whose steps lie before the splits. Ends early on any signal. */
bool sample_fitted(const Design *design, const FitTask *task, SampleSize size, Random *random,
                   Examples *examples, GError **error);
/* Rows whose steps are held out. */
bool sample_held_out(const Design *design, const FitTask *task, SampleSize size, Random *random,
                     Examples *examples, GError **error);
