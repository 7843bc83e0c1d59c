/* What the backtests of forecasts and of outcomes share. Private to core/compose. */
#pragma once

#include "core/compose/train.h"

G_STATIC_ASSERT(TRIAL_MAX_FOLDS <= PARTS_MOST);

extern const PartType fold_parts;

/* A fold plans for its share of the budget, which is all that is known of its cost. */
static inline PartCosts fold_costs(size_t folds, const Spec *fold_spec)
{
    PartCosts costs = {.count = folds};
    for (size_t fold = 0; fold < folds; fold++)
        costs.seconds[fold] = fold_spec->budget_seconds;
    return costs;
}
