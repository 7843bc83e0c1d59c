/* The table of learners. */
#pragma once

#include "core/models/outcome/params.h"

typedef struct {
    const Learner *learner;
    OutcomeFamily family; /* `features` set to this runs it, and blends it with the others of the family */
    /* Its part of the budget in the default blend, in proportion to the others'. 0 keeps it out. */
    double share;
} LearnerRow;

#define OUTCOME_MOST_LEARNERS 12

/* In the order in which they run, the best value for its cost first. Ends with a NULL learner. */
extern const LearnerRow outcome_learners[];
