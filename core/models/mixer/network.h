/* TSMixer (Chen et al. 2023), and its form whose layers are routed by documents (AIR, Seo et al. 2024).
 * With known covariates, attributes or the calendar it is TSMixer-Ext; with no blocks and a recurrent decoder
 * it is seq2seq. Activations are [channels, samples, steps], so that neither kind of mixing needs a
 * transpose. */
#pragma once

#include "core/models/mixer/decoder.h"
#include "core/models/mixer/news.h"

enum { ROUTER_WIDTH = 64 };

typedef struct {
    Norm time_norm, feature_norm;
    Dense to_latents, time, to_hidden, from_hidden;
    Dense latent_routes, hidden_routes;
} Block;

typedef struct {
    size_t token; /* the integration token's query */
    Dense value, generator;
    Norm norm;
    size_t codebook;  /* [design.codes, ROUTER_WIDTH] */
    bool unquantised; /* while it trains before its codes are seeded */
} Router;

typedef struct {
    Design design;
    Block blocks[NETWORK_MOST_BLOCKS];
    Router router;
    Dense head;
    Influence influence;
    Decoder decoder;
    Weights weights;
} Network;

/* Declares the parameters, and leaves their block unallocated. Free with weights_clear. */
void network_declare(Network *network, Design design);
bool network_draw(Network *network, uint64_t seed, GError **error);
/* A drawn network forecasts zeros. This makes it repeat the last `cycles` cycles of a season instead,
 * averaged, or as many as its window holds. No cycles undo that. */
void network_repeat_cycles(Network *network, size_t season, size_t cycles);

/* How many samples to pass at once: fewer of wide windows, which bounds memory. */
size_t design_samples(const Design *design);

typedef struct {
    Tensor *history;         /* [channels, samples, lookback] */
    Tensor *tokens, *counts; /* as op_attend takes them; NULL if the design has no components */
    InfluenceInput influence;
} NetworkInput;

/* What the documents say, before any quantisation: [1, samples, ROUTER_WIDTH]. Reads no history. */
Tensor *network_integrate(const Network *network, Tape *tape, NetworkInput input);
/* Gives [targets, samples, horizon]. */
Tensor *network_apply(const Network *network, Tape *tape, NetworkInput input);
