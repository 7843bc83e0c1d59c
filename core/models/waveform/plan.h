/* What to train and for how long, from a task's sizes and the user's parameters alone. */
#pragma once

#include "core/models/waveform/cohort.h"

typedef enum {
    WAVE_WAVELET,
    WAVE_LEVELS,
    WAVE_LAYERS,
    WAVE_CHANNELS,
    WAVE_SKIP_CHANNELS,
    WAVE_HEAD_CHANNELS,
    WAVE_GRAPH,
    WAVE_NEIGHBOURS,
    WAVE_HOPS,
    WAVE_NODE_WIDTH,
    WAVE_CONTEXT,
    WAVE_DROPOUT,
    WAVE_NORMALISE,
    WAVE_BATCH,
    WAVE_RATE,
    WAVE_STEPS,
    WAVE_RELEASED,
    WAVE_PARAM_COUNT
} WaveParam;

enum { WAVE_MOST_SEEDING_STEPS = 8192 };

extern const Param wave_params[WAVE_PARAM_COUNT];

typedef struct {
    WaveDesign design;
    Cycles cycles; /* the seasons alone */
    size_t cohorts;
    size_t steps, held_out_shards; /* of each cohort */
    double rate;
    FitCost cost;
} WavePlan;

/* For this many targets and covariates in all. */
WavePlan wave_plan(const FitShape *shape, size_t nodes);
/* A new object: the value of each parameter. */
json_t *wave_params_describe(const WaveDesign *design, double rate, size_t steps);
/* The task of the linear map that a model starts from. Fills `params`. */
FitShape wave_linear_shape(const FitShape *shape, size_t lookback, double params[MODEL_MAX_PARAMS]);
