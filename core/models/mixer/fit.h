/* A fitted mixer, and how it comes about. */
#pragma once

#include "core/models/mixer/circumstances.h"
#include "core/models/mixer/plan.h"

/* Must not move: its design points to its traits. */
typedef struct {
    /* Of one design, from different seeds. Their forecasts are averaged. */
    Network networks[MIXER_MOST_MEMBERS];
    size_t members;
    EmbeddingBasis basis; /* empty if the network reads no documents */
    KnownScale *scales;   /* [design.known] */
    Traits traits;        /* empty if the network reads no attributes */
    double rate;
    size_t steps;     /* planned for each run */
    size_t best_step; /* of the run that was kept */
} Mixer;

/* A refit has no use for the plan. */
bool mixer_fit(const FitTask *task, MixerPlan plan, Mixer *mixer, GError **error);
