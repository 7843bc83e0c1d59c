#include "core/models/tactis/network.h"

#include <string.h>

/* Far above any useful size, and low enough that no product of sizes overflows. */
enum { MOST_WIDTH = 1 << 12, MOST_FEATURES = 1 << 16, MOST_ROWS = 1 << 24 };

static bool within(size_t size, size_t most)
{
    return size >= 1 && size <= most;
}

static bool is_dropout(double share)
{
    return share >= 0 && share <= 0.99;
}

static bool heads_are_sound(size_t heads, size_t head_width)
{
    return within(heads, MOST_WIDTH) && within(head_width, MOST_WIDTH / heads);
}

static bool mlp_is_sound(size_t layers, size_t width)
{
    return layers <= MLP_MOST_HIDDEN && width <= MOST_WIDTH && (width > 0 || layers == 0);
}

static bool encoder_is_sound(const EncoderShape *shape)
{
    return within(shape->rows, MOST_ROWS) && within(shape->embedding, MOST_WIDTH) &&
           within(shape->features, MOST_FEATURES) && within(shape->input_layers, MLP_MOST_HIDDEN) &&
           shape->layers <= ENCODER_MOST_LAYERS && heads_are_sound(shape->heads, shape->head_width) &&
           encoder_width(shape) % 2 == 0 && within(shape->feed_width, MOST_WIDTH) &&
           is_dropout(shape->dropout);
}

static bool flow_is_sound(const FlowShape *shape)
{
    return within(shape->layers, FLOW_MOST_LAYERS) && within(shape->units, FLOW_MOST_UNITS) &&
           mlp_is_sound(shape->mlp_layers, shape->mlp_width);
}

static bool copula_is_sound(const AttentionalShape *shape)
{
    return within(shape->layers, ATTENTIONAL_MOST_LAYERS) &&
           heads_are_sound(shape->heads, shape->head_width) && within(shape->bins, MOST_WIDTH) &&
           mlp_is_sound(shape->mlp_layers, shape->mlp_width) && is_dropout(shape->dropout);
}

bool tactis_shape_is_sound(const TactisShape *shape)
{
    return encoder_is_sound(&shape->encoder) && flow_is_sound(&shape->flow) &&
           copula_is_sound(&shape->copula);
}

void tactis_network_declare(TactisNetwork *network, TactisShape shape)
{
    g_assert(tactis_shape_is_sound(&shape));
    *network = (TactisNetwork){.shape = shape};
    Weights *weights = &network->weights;
    size_t width = encoder_width(&shape.encoder);
    network->encoder = encoder_declare(weights, shape.encoder);
    network->flow = flow_declare(weights, shape.flow, width);
    network->marginal_parameters = weights->count;
    if (!shape.joint)
        network->copula_encoder = encoder_declare(weights, shape.encoder);
    network->copula = attentional_declare(weights, shape.copula, width);
}

static void transfer_shape(Archive *archive, TactisShape *shape)
{
    EncoderShape *encoder = &shape->encoder;
    FlowShape *flow = &shape->flow;
    AttentionalShape *copula = &shape->copula;
    size_t *sizes[] = {&encoder->rows,      &encoder->embedding, &encoder->features,   &encoder->input_layers,
                       &encoder->layers,    &encoder->heads,     &encoder->head_width, &encoder->feed_width,
                       &flow->layers,       &flow->units,        &flow->mlp_layers,    &flow->mlp_width,
                       &copula->layers,     &copula->heads,      &copula->head_width,  &copula->bins,
                       &copula->mlp_layers, &copula->mlp_width};
    for (size_t i = 0; i < G_N_ELEMENTS(sizes); i++)
        archive_size(archive, sizes[i], SIZE_MAX);
    archive_bool(archive, &shape->joint);
    archive_bool(archive, &encoder->full);
    ARCHIVE_VALUE(archive, encoder->dropout);
    ARCHIVE_VALUE(archive, copula->dropout);
}

void tactis_network_transfer(Archive *archive, TactisNetwork *network)
{
    if (archive->loading)
        *network = (TactisNetwork){0};
    transfer_shape(archive, &network->shape);
    if (!archive_require(archive, tactis_shape_is_sound(&network->shape)))
        return;
    if (archive->loading)
        tactis_network_declare(network, network->shape);
    weights_transfer(archive, &network->weights);
}

void tactis_network_clear(TactisNetwork *network)
{
    weights_clear(&network->weights);
    *network = (TactisNetwork){0};
}

void tactis_network_enter(TactisNetwork *network, TactisStage stage)
{
    for (size_t p = 0; p < network->weights.count; p++)
        network->weights.parameters[p].frozen =
            !(stage & (p < network->marginal_parameters ? TACTIS_MARGINALS : TACTIS_COPULA));
}

static Tensor *hidden_settings(Tape *tape, const TactisNetwork *network, const Tokens *tokens, Tensor *codes)
{
    return flow_settings(tape, &network->flow, op_gather(tape, codes, tokens->hidden, tokens->hidden_count));
}

static Tensor *marginal_loss(Tape *tape, const TactisNetwork *network, const Tokens *tokens, Tensor *codes,
                             float weight)
{
    Tensor *values = tape_input(tape, (Shape){1, tokens->hidden_count, 1});
    for (size_t i = 0; !tape_is_measuring(tape) && i < tokens->hidden_count; i++)
        values->value[i] = tokens->values[tokens->hidden[i]];
    return flow_loss(tape, network->shape.flow, hidden_settings(tape, network, tokens, codes), values,
                     weight);
}

static Tensor *token_levels(Tape *tape, const TactisNetwork *network, const Tokens *tokens, Tensor *codes)
{
    Tensor *values = tape_input(tape, (Shape){1, tokens_count(tokens), 1});
    if (!tape_is_measuring(tape))
        memcpy(values->value, tokens->values, tokens_count(tokens) * sizeof(float));
    return flow_levels(tape, network->shape.flow, flow_settings(tape, &network->flow, codes), values);
}

static Tensor *copula_codes(Tape *tape, const TactisNetwork *network, const Tokens *tokens, Tensor *codes)
{
    return network->shape.joint ? codes : encoder_apply(tape, &network->copula_encoder, tokens);
}

/* A frozen encoder runs without dropout, so that the copula learns from the levels that it will be served. */
static Tensor *marginal_codes(Tape *tape, const TactisNetwork *network, TactisStage stage,
                              const Tokens *tokens)
{
    bool learning = tape->learning;
    tape->learning = learning && (stage & TACTIS_MARGINALS);
    Tensor *codes = encoder_apply(tape, &network->encoder, tokens);
    tape->learning = learning;
    return codes;
}

Tensor *tactis_network_loss(Tape *tape, const TactisNetwork *network, TactisStage stage, const Tokens *tokens,
                            float weight)
{
    Tensor *codes = marginal_codes(tape, network, stage, tokens);
    if (stage == TACTIS_MARGINALS)
        return marginal_loss(tape, network, tokens, codes, weight);
    Tensor *levels = token_levels(tape, network, tokens, codes);
    Tensor *loss = attentional_loss(tape, &network->copula, tokens,
                                    copula_codes(tape, network, tokens, codes), levels, weight);
    return stage == TACTIS_BOTH ? op_add(tape, loss, marginal_loss(tape, network, tokens, codes, weight))
                                : loss;
}

/* Each is NULL unless the query needs it. */
typedef struct {
    Tensor *settings, *levels, *copula_codes;
} Inference;

static Inference run(Tape *tape, const TactisNetwork *network, const Tokens *tokens, const TactisQuery *query)
{
    tape_start(tape, network->weights.block.data);
    Tensor *codes = encoder_apply(tape, &network->encoder, tokens);
    Inference inference = {0};
    if (query->level_count > 0)
        inference.settings = hidden_settings(tape, network, tokens, codes);
    if (query->draws.paths > 0) {
        inference.levels = token_levels(tape, network, tokens, codes);
        inference.copula_codes = copula_codes(tape, network, tokens, codes);
    }
    return inference;
}

static bool is_finite(const Tensor *tensor)
{
    return !tensor || kernel_all_finite(tensor->value, shape_size(tensor->shape));
}

bool tactis_network_infer(const TactisNetwork *network, const Tokens *tokens, const TactisQuery *query,
                          GError **error)
{
    if (tokens->hidden_count == 0)
        return true;
    g_auto(Tape) tape;
    tape_init(&tape, &network->weights);
    run(&tape, network, tokens, query);
    if (!tape_reserve(&tape, error))
        return false;
    Inference found = run(&tape, network, tokens, query);
    if (!is_finite(found.settings) || !is_finite(found.levels) || !is_finite(found.copula_codes))
        return FAIL(error, ERROR_UNPROCESSABLE,
                    "the values lie too far from those that the model was trained on; train it again");
    if (found.settings)
        flow_quantiles(network->shape.flow, found.settings, query->levels, query->level_count,
                       query->quantiles);
    return !found.levels ||
           attentional_sample(&network->copula, &network->weights, tokens, found.copula_codes->value,
                              found.levels->value, query->draws, error);
}
