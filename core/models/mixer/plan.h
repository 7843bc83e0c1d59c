/* What to train and for how long, from a task's sizes and the user's parameters alone. */
#pragma once

#include "core/models/mixer/network.h"
#include "core/models/model.h"

typedef enum {
    MIXER_BLOCKS,
    MIXER_HIDDEN,
    MIXER_DROPOUT,
    MIXER_NORMALISE,
    MIXER_RATE,
    MIXER_STEPS,
    MIXER_PARAM_COUNT
} MixerParam;

extern const Param mixer_params[MIXER_PARAM_COUNT];

typedef struct {
    Design design; /* the first to try */
    /* The changes to try on the best design so far, each with a run of its own: */
    bool tries_raw_windows, tries_more_dropout, tries_no_documents;
    size_t steps, held_out_shards; /* of each run */
    double rate;
    FitCost cost;
} MixerPlan;

/* `routed` for air. `seasons` ascend. */
MixerPlan mixer_plan(const FitShape *shape, bool routed, const size_t *seasons, size_t season_count);

static inline size_t mixer_plan_runs(const MixerPlan *plan)
{
    return 1U + plan->tries_raw_windows + plan->tries_more_dropout + plan->tries_no_documents;
}
