/* One pass of a mixer over a few origins: from the panel to the network's output, or on to its loss. */
#pragma once

#include "core/features/origin_pool.h"
#include "core/models/mixer/circumstances.h"
#include "core/models/mixer/network.h"
#include "core/tensor/training.h"

typedef struct {
    const Network *network;
    const News *news;
    const KnownScale *scales;
    const Panel *panel;
    Origin origins[NETWORK_MOST_SAMPLES]; /* each stands for all targets of its item */
    bool without_documents[NETWORK_MOST_SAMPLES];
    size_t count;
    const double *past_effects; /* [targets, count, lookback] to take out of the history, or NULL */
    Frame *frames;              /* [targets, count], on the tape; set by pass_forecast */
} Pass;

/* Gives [targets, count, horizon]. A measuring tape needs only `network` and `count`. */
Tensor *pass_forecast(Pass *pass, Tape *tape);

/* What a network learns from. */
typedef struct {
    const Network *network;
    const News *news;
    const KnownScale *scales;
    const int64_t *splits;
    const OriginPool *fitted, *held_out;
    size_t held_out_shards;
    bool judges_arrivals; /* held-out origins favour them, alike for all the designs that are compared */
} Lessons;

/* The `loss` of a Training whose context is a Lessons. */
Tensor *lessons_loss(const void *context, Tape *tape, Shard shard);
/* What the documents say at the origins of a shard, as network_integrate gives it. */
Tensor *lessons_news(const Lessons *lessons, Tape *tape, Shard shard);
