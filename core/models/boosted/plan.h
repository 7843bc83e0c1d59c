/* The settings of a training and what it costs, from sizes alone. */
#pragma once

#include "core/models/boosted/sample.h"

/* Boosters that are grown side by side, each on its own sample, and averaged. */
#define BOOSTED_MEMBERS 2

enum { BOOSTED_ROUNDS, BOOSTED_DEPTH, BOOSTED_RATE, BOOSTED_LINEAR };

typedef struct {
    Design design; /* of sizes alone: no calendar, linear model or tables */
    SampleSize fitted, held_out;
    Boosting boosting;
    FitCost cost; /* of the first fit and the refit together, if no round is spared */
} BoostedPlan;

BoostedPlan boosted_plan(const FitShape *shape);
