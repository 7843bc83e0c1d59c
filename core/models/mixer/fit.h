/* A fitted mixer, and how it comes about. */
#pragma once

#include "core/models/mixer/network.h"
#include "core/models/model.h"

typedef struct {
    Network network;
    EmbeddingBasis basis; /* empty if the network reads no documents */
    double rate;
    size_t steps;     /* planned for each run */
    size_t best_step; /* of the run that was kept */
} Mixer;

/* `routed` for air. */
bool mixer_fit(const FitTask *task, bool routed, Mixer *mixer, GError **error);
