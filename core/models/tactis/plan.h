/* The sizes of a `tactis` model and of its training, from the sizes of the data and the time. */
#pragma once

#include "core/models/tactis/parts.h"

enum {
    TACTIS_TRAINING,
    TACTIS_ENCODER,
    TACTIS_CONTEXT,
    TACTIS_BAG,
    TACTIS_LAYERS,
    TACTIS_HEADS,
    TACTIS_HEAD_WIDTH,
    TACTIS_FLOW_LAYERS,
    TACTIS_FLOW_UNITS,
    TACTIS_COPULA_LAYERS,
    TACTIS_BINS,
    TACTIS_MLP_LAYERS,
    TACTIS_MLP_WIDTH,
    TACTIS_DROPOUT,
    TACTIS_ANCHORED,
    TACTIS_GUIDED,
    TACTIS_RATE,
    TACTIS_STEPS,
    TACTIS_PARAM_COUNT
};
extern const Param tactis_params[TACTIS_PARAM_COUNT];

enum { TACTIS_MOST_CONTEXT = 1024, TACTIS_MOST_COHORT = 128 };
/* A refit takes this share of the steps that the first fit kept. */
#define TACTIS_REFIT_SHARE 0.3

typedef struct {
    size_t windows; /* in a shard */
    size_t held_out_shards;
    size_t frame_samples;
    FitCost cost;
} TactisPlan;

/* Sets the design, sizes and planned steps of a model that has at most its traits, and declares its network,
 * which the caller clears. `rows` is the number of tracks. */
TactisPlan tactis_plan(const FitShape *shape, size_t rows, Tactis *tactis);
/* The stage of this number; 0 if the model's form has none. */
TactisStage tactis_stage(const Tactis *tactis, size_t number);
/* A new object: the value of each parameter. */
json_t *tactis_describe(const Tactis *tactis);
