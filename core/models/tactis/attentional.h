/* The attentional copula: the level of each hidden token, given the levels of the seen tokens and of the
 * hidden ones before it, has a histogram for its density. */
#pragma once

#include "core/base/crew.h"
#include "core/models/tactis/tokens.h"
#include "core/tensor/layers.h"

enum { ATTENTIONAL_MOST_LAYERS = 4 };

typedef struct {
    size_t layers, heads, head_width, bins;
    size_t mlp_layers, mlp_width; /* hidden layers of the network that gives the bins' logits */
    double dropout;
    /* A Gaussian copula comes first (attentional_guide.h), and attention models only what that leaves, within
     * groups of series. The levels of seen tokens are then not read. Otherwise this is the papers' copula. */
    bool guided;
    size_t rows; /* as in Tokens.rows: the guide keeps settings of its own for each; 0 for none */
} AttentionalShape;

typedef struct {
    Dense memory; /* from a token's code and level to its keys, then its values */
    Dense hidden, output;
} AttentionalLayer;

typedef struct {
    AttentionalShape shape;
    size_t code_width;
    Dense query;
    AttentionalLayer layers[ATTENTIONAL_MOST_LAYERS];
    Mlp logits, guide;
    size_t row_settings; /* the parameter [rows, GUIDE_SETTINGS] */
} Attentional;

Attentional attentional_declare(Weights *weights, AttentionalShape shape, size_t code_width);

/* The sum over the hidden tokens of -ln c, times `weight`. codes[1, tokens, width]; levels[1, tokens, 1] is
 * each seen or hidden token's u, and gets a gradient if it needs one. */
Tensor *attentional_loss(Tape *tape, const Attentional *copula, const Tokens *tokens, Tensor *codes,
                         Tensor *levels, float weight);

typedef struct {
    size_t paths;
    uint64_t seed; /* path k depends on it and on k, not on the number of paths or of threads */
    Crew *crew;
    float *levels; /* [hidden_count][paths], inside (0, 1), in the order of Tokens.hidden */
} Draws;

/* Draws from the copula of one window. codes[tokens][width]; levels[tokens] is read at the seen tokens. */
bool attentional_sample(const Attentional *copula, const Weights *weights, const Tokens *tokens,
                        const float *codes, const float *levels, Draws draws, GError **error);
/* An estimate of that on one modest core. */
double attentional_sample_seconds(const AttentionalShape *shape, size_t seen, size_t hidden, size_t paths);
