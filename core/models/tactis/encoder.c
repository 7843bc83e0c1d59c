#include "core/models/tactis/encoder.h"

#include <string.h>

#include "core/tensor/sequence.h"

enum { STATIC_WIDTH = 8 }; /* of what a token is told of its item's attributes */

/* The spreads that the papers' networks start with, as gains of dense_declare. */
#define PLAIN_GAIN 0.577F
#define PROJECTION_GAIN 0.707F
#define LONGEST_PERIOD 10000.0F /* of the time code, in steps over 2 pi */

static size_t block_count(const EncoderShape *shape)
{
    return shape->full ? shape->layers : 2 * shape->layers;
}

static Dense declare_dense(Weights *weights, size_t inputs, size_t outputs, float gain)
{
    return dense_declare(weights, inputs, outputs, DENSE_INNER, gain, 0);
}

static EncoderBlock declare_block(Weights *weights, size_t width, size_t feed_width)
{
    EncoderBlock block;
    block.project = declare_dense(weights, width, 3 * width, PROJECTION_GAIN);
    block.merge = declare_dense(weights, width, width, PLAIN_GAIN);
    block.attended = norm_rows_declare(weights, width);
    block.feed_in = declare_dense(weights, width, feed_width, PLAIN_GAIN);
    block.feed_out = declare_dense(weights, feed_width, width, PLAIN_GAIN);
    block.fed = norm_rows_declare(weights, width);
    return block;
}

Encoder encoder_declare(Weights *weights, EncoderShape shape)
{
    g_assert(shape.layers <= ENCODER_MOST_LAYERS);
    g_assert(shape.input_layers >= 1 && shape.input_layers <= ENCODER_MOST_LAYERS);
    Encoder encoder = {.shape = shape};
    size_t width = encoder_width(&shape);
    encoder.embeddings = weights_add(
        weights, (Parameter){.shape = {1, shape.rows, shape.embedding}, .spread = sqrtf(3), .pace = 1});
    size_t inputs = shape.features + shape.embedding;
    if (shape.traits) {
        encoder.traits = trait_layer_declare(weights, shape.traits);
        encoder.statics = declare_dense(weights, encoder.traits.width, STATIC_WIDTH, 1);
        inputs += STATIC_WIDTH;
    }
    for (size_t i = 0; i < shape.input_layers; i++)
        encoder.inputs[i] = declare_dense(weights, i ? width : inputs, width, PLAIN_GAIN);
    for (size_t i = 0; i < block_count(&shape); i++)
        encoder.blocks[i] = declare_block(weights, width, shape.feed_width);
    return encoder;
}

static void embed_forward(Tensor *self)
{
    const Tokens *tokens = self->detail;
    size_t features = tokens->features, embedding = self->inputs[0]->shape.inner;
    const float *in = tokens->inputs;
    float *out = self->value;
    for (size_t s = 0; s < tokens->windows * tokens->series; s++) {
        const float *row = self->inputs[0]->value + tokens->rows[s] * embedding;
        for (size_t t = 0; t < tokens->steps; t++, in += features, out += features + embedding) {
            memcpy(out, in, features * sizeof(float));
            memcpy(out + features, row, embedding * sizeof(float));
        }
    }
}

static void embed_backward(Tensor *self)
{
    const Tokens *tokens = self->detail;
    size_t width = self->shape.inner, embedding = self->inputs[0]->shape.inner;
    float *table = tensor_gradient(self->inputs[0]);
    for (size_t s = 0; s < tokens->windows * tokens->series; s++)
        for (size_t i = 0; i < embedding; i++) {
            const float *dy = self->gradient + s * tokens->steps * width + tokens->features + i;
            float sum = 0;
            for (size_t t = 0; t < tokens->steps; t++)
                sum += dy[t * width];
            table[tokens->rows[s] * embedding + i] += sum;
        }
}

/* Each token's inputs, then its series' row of the table. */
static Tensor *embed(Tape *tape, Tensor *table, const Tokens *tokens)
{
    static const Op op = {embed_forward, embed_backward};
    Shape shape = {1, tokens_count(tokens), tokens->features + table->shape.inner};
    return tape_apply(tape, (Tensor){.shape = shape, .op = &op, .inputs = {table}, .detail = tokens});
}

/* [1, tokens, STATIC_WIDTH], or NULL without traits. */
static Tensor *statics(Tape *tape, const Encoder *encoder, const Tokens *tokens)
{
    const Traits *traits = encoder->shape.traits;
    if (!traits)
        return NULL;
    Tensor *encoded = tape_input(tape, (Shape){1, tokens->windows * tokens->series, traits->count});
    uint32_t *owners = TAPE_NEW(tape, uint32_t, tokens_count(tokens));
    if (!tape_is_measuring(tape)) {
        memcpy(encoded->value, tokens->traits, shape_size(encoded->shape) * sizeof(float));
        for (size_t token = 0; token < tokens_count(tokens); token++)
            owners[token] = (uint32_t)(token / tokens->steps);
    }
    Tensor *vectors = trait_layer_apply(tape, &encoder->traits, traits, encoded);
    return op_gather(tape, dense_apply(tape, encoder->statics, vectors), owners, tokens_count(tokens));
}

static void write_time_code(float *code, const float *frequencies, size_t width, float position)
{
    for (size_t i = 0; i < width; i += 2) {
        float angle = position * frequencies[i], sine = sinf(angle), cosine = cosf(angle);
        code[i] = sine;
        if (i + 1 < width)
            code[i + 1] = cosine;
    }
}

/* The scratch holds the frequencies, then the code of each step in the series before, which on a grid is that
 * of this series too. */
VECTORISED static void stamp_forward(Tensor *self)
{
    const Tokens *tokens = self->detail;
    size_t width = self->shape.inner, steps = tokens->steps;
    float *frequencies = self->scratch, scale = sqrtf((float)width);
    for (size_t i = 0; i < width; i += 2)
        frequencies[i] = powf(LONGEST_PERIOD, -(float)i / (float)width);
    for (size_t first = 0; first < self->shape.middle; first += steps) {
        const float *positions = tokens->positions + first, *x = self->inputs[0]->value + first * width;
        float *codes = frequencies + width, *restrict y = self->value + first * width;
        for (size_t t = 0; t < steps; t++)
            if (first == 0 || positions[t] != (positions - steps)[t])
                write_time_code(codes + t * width, frequencies, width, positions[t]);
        for (size_t i = 0; i < steps * width; i++)
            y[i] = scale * x[i] + codes[i];
    }
}

static void stamp_backward(Tensor *self)
{
    kernel_add_scaled(tensor_gradient(self->inputs[0]), self->gradient, sqrtf((float)self->shape.inner),
                      shape_size(self->shape));
}

/* x times the root of its width, plus the time code. */
static Tensor *stamp(Tape *tape, Tensor *x, const Tokens *tokens)
{
    static const Op op = {stamp_forward, stamp_backward};
    float *scratch = tape_take(tape, (tokens->steps + 1) * x->shape.inner);
    return tape_apply(
        tape, (Tensor){.shape = x->shape, .op = &op, .inputs = {x}, .detail = tokens, .scratch = scratch});
}

static Sequences sequences_of(const EncoderShape *shape, const Tokens *tokens, size_t block)
{
    Sequences sequences = {.length = tokens->steps,
                           .spacing = 1,
                           .marks = tokens->roles,
                           .ignored_mark = TOKEN_PADDING,
                           .needed_mark = TOKEN_HIDDEN};
    if (shape->full) {
        sequences.length = tokens_per_window(tokens);
    } else if (block % 2) {
        sequences.length = tokens->series;
        sequences.spacing = tokens->steps;
    }
    return sequences;
}

static Tensor *attend(Tape *tape, const Encoder *encoder, size_t block, const Tokens *tokens, bool for_hidden,
                      Tensor *x)
{
    const EncoderShape *shape = &encoder->shape;
    Sequences sequences = sequences_of(shape, tokens, block);
    sequences.skips_unneeded = for_hidden;
    return op_self_attention(tape, dense_apply(tape, encoder->blocks[block].project, x), sequences,
                             shape->heads, (float)shape->dropout);
}

/* The rest of a block, in which each token is on its own. */
static Tensor *digest(Tape *tape, const EncoderBlock *block, float dropout, Tensor *x, Tensor *heads)
{
    x = norm_rows_apply(tape, block->attended, x,
                        op_dropout(tape, dense_apply(tape, block->merge, heads), dropout));
    Tensor *branch = dense_apply(tape, block->feed_out, dense_apply_relu(tape, block->feed_in, x, dropout));
    return norm_rows_apply(tape, block->fed, x, op_dropout(tape, branch, dropout));
}

static Tensor *narrow(Tape *tape, const Tokens *tokens, bool to_hidden, Tensor *x)
{
    return to_hidden ? op_gather(tape, x, tokens->hidden, tokens->hidden_count) : x;
}

static Tensor *encode(Tape *tape, const Encoder *encoder, const Tokens *tokens, bool only_hidden)
{
    const EncoderShape *shape = &encoder->shape;
    g_assert(tokens->features == shape->features);
    size_t mark = tape_mark(tape), blocks = block_count(shape);
    Tensor *x = embed(tape, tape_parameter(tape, encoder->embeddings), tokens);
    x = op_concat(tape, x, statics(tape, encoder, tokens));
    for (size_t i = 0; i < shape->input_layers; i++)
        x = dense_apply_relu(tape, encoder->inputs[i], x, 0);
    x = op_dropout(tape, stamp(tape, x, tokens), (float)shape->dropout);
    for (size_t i = 0; i < blocks; i++) {
        bool narrows = only_hidden && i + 1 == blocks;
        x = tape_keep_only(tape, mark, x);
        size_t after_x = tape_mark(tape);
        Tensor *heads = tape_keep_only(
            tape, after_x, narrow(tape, tokens, narrows, attend(tape, encoder, i, tokens, narrows, x)));
        x = digest(tape, &encoder->blocks[i], (float)shape->dropout, narrow(tape, tokens, narrows, x), heads);
    }
    return tape_keep_only(tape, mark, narrow(tape, tokens, only_hidden && blocks == 0, x));
}

Tensor *encoder_apply(Tape *tape, const Encoder *encoder, const Tokens *tokens)
{
    return encode(tape, encoder, tokens, false);
}

Tensor *encoder_apply_hidden(Tape *tape, const Encoder *encoder, const Tokens *tokens)
{
    return encode(tape, encoder, tokens, true);
}
