/* The transformer that gives each token a code. */
#pragma once

#include "core/features/trait_layer.h"
#include "core/models/tactis/tokens.h"
#include "core/tensor/layers.h"

enum { ENCODER_MOST_LAYERS = 6 };

typedef struct {
    size_t rows, embedding;        /* the table of series embeddings, and its width */
    size_t features, input_layers; /* 1 to ENCODER_MOST_LAYERS of these */
    /* Every token attends to all of its window. Otherwise each of the `layers` is a pair: along time within a
     * series, then across the series at each step. */
    bool full;
    size_t layers, heads, head_width, feed_width;
    double dropout;
    const Traits *traits; /* borrowed; NULL if there are none */
} EncoderShape;

static inline size_t encoder_width(const EncoderShape *shape)
{
    return shape->heads * shape->head_width;
}

typedef struct {
    Dense project, merge, feed_in, feed_out;
    Norm attended, fed;
} EncoderBlock;

typedef struct {
    EncoderShape shape;
    size_t embeddings;
    TraitLayer traits;
    Dense statics;
    Dense inputs[ENCODER_MOST_LAYERS];
    EncoderBlock blocks[2 * ENCODER_MOST_LAYERS];
} Encoder;

Encoder encoder_declare(Weights *weights, EncoderShape shape);
/* Gives [1, tokens, width]. Borrows `tokens` itself until the pass ends. */
Tensor *encoder_apply(Tape *tape, const Encoder *encoder, const Tokens *tokens);
/* The same for the hidden tokens alone, which is less work: [1, hidden_count, width]. */
Tensor *encoder_apply_hidden(Tape *tape, const Encoder *encoder, const Tokens *tokens);
