#include "core/models/outcome/learners.h"

const LearnerRow outcome_learners[] = {
    {0},
};

G_STATIC_ASSERT(G_N_ELEMENTS(outcome_learners) <= OUTCOME_MOST_LEARNERS + 1);
