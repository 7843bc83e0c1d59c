/* The `params` of a spec that classifies or regresses. All learners share the one table. */
#pragma once

#include "core/models/outcome/learner.h"

/* Positions in OutcomeShape.params. */
enum {
    OUTCOME_FEATURES,
    OUTCOME_FOLDS,
    OUTCOME_ENCODER,
    OUTCOME_POOLING,
    OUTCOME_PARAM_COUNT,
};

/* The choices of `features`. Those of `encoder` and `pooling` are SequenceCell and SequencePooling. */
typedef enum {
    FAMILY_BLEND,
    FAMILY_WINDOWS,
    FAMILY_HEURISTICS,
    FAMILY_ENCODER,
    FAMILY_STEPWISE
} OutcomeFamily;

#define OUTCOME_MOST_FOLDS 20

extern const Param outcome_params[OUTCOME_PARAM_COUNT];
extern const char *const outcome_family_names[];

static inline double outcome_param_or(const OutcomeShape *shape, size_t param, double chosen)
{
    return isnan(shape->params[param]) ? chosen : shape->params[param];
}
