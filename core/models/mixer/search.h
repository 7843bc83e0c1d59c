/* One training run of a mixer's network, among those that a fit makes. Private to this folder. */
#pragma once

#include "core/models/mixer/fit.h"
#include "core/models/mixer/pass.h"

typedef struct {
    const FitTask *task;
    Mixer *mixer; /* holds the best network so far */
    double loss;  /* its held-out loss */
    MixerPlan plan;
    OriginPool fitted, held_out;
    News news;
    size_t runs; /* so far */
} Search;

/* Trains a network that has its starting weights. */
bool search_train(Search *search, Network *network, uint64_t seed, TrainingResult *result, GError **error);
/* The held-out loss of the best network, as it stands. */
bool search_score(const Search *search, double *loss, GError **error);
