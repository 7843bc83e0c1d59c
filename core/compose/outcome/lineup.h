/* Which learners a spec runs, and with how much time each. It follows from sizes alone, never from the clock.
 */
#pragma once

#include "core/compose/spec.h"
#include "core/models/outcome/learners.h"

typedef struct {
    const Learner *learner;
    OutcomeShape shape;
    FitCost cost;
    bool affordable;
} LineupEntry;

typedef struct {
    LineupEntry entries[OUTCOME_MOST_LEARNERS];
    size_t count;
    FitCost cost; /* of all that are affordable, which the first always is */
} Lineup;

/* Takes the counts of `shape`, and fills in the rest. */
Lineup lineup_plan(const Spec *spec, OutcomeShape shape);
OutcomeFamily lineup_family(const Spec *spec);
size_t lineup_folds(const Spec *spec, size_t cases);
