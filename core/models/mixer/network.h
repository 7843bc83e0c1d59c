/* TSMixer (Chen et al. 2023), and its form whose layers are routed by documents (AIR, Seo et al. 2024).
 * Activations are [channels, samples, steps], so that neither kind of mixing needs a transpose. */
#pragma once

#include "core/features/document_tokens.h"
#include "core/features/window.h"
#include "core/tensor/layers.h"

enum { NETWORK_MOST_BLOCKS = 8, NETWORK_MOST_HIDDEN = 2048, NETWORK_MOST_SAMPLES = 8 };

typedef struct {
    size_t channels, targets;
    Window window;
    size_t blocks, hidden;
    size_t latents;    /* between the two halves of a split time-mixing layer; 0 for a whole one */
    size_t components; /* of the embeddings; 0 for a network that reads no documents */
    double dropout;
} Design;

typedef struct {
    Norm time_norm, feature_norm;
    Dense to_latents, time, to_hidden, from_hidden;
    Dense latent_routes, hidden_routes;
} Block;

typedef struct {
    size_t token; /* the integration token's query */
    Dense value, generator;
    Norm norm;
} Router;

typedef struct {
    Design design;
    Block blocks[NETWORK_MOST_BLOCKS];
    Router router;
    Dense head;
    Weights weights;
} Network;

/* Declares the parameters, and leaves their block unallocated. Free with weights_clear. */
void network_declare(Network *network, Design design);
bool network_draw(Network *network, uint64_t seed, GError **error);
/* A drawn network forecasts zeros. This makes it repeat the window's newest value instead, or undoes that. */
void network_repeat_newest(Network *network, bool repeats);

/* How many samples to pass at once: fewer of wide windows, which bounds memory. */
size_t design_samples(const Design *design);

typedef struct {
    Tensor *history;         /* [channels, samples, lookback] */
    Tensor *tokens, *counts; /* as op_attend takes them; NULL if the design has no components */
} NetworkInput;

/* Gives [targets, samples, horizon]. */
Tensor *network_apply(const Network *network, Tape *tape, NetworkInput input);
