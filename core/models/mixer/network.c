#include "core/models/mixer/network.h"

#include <string.h>

#include "core/tensor/quantise.h"
#include "core/tensor/transpose.h"

enum { MOST_CELLS_AT_ONCE = 65536 };
/* Residual branches start small and learn more slowly than the head, so training finds a linear model first,
 * and grows the rest only as far as the data asks. */
#define BRANCH_GAIN 0.1F
#define BLOCK_PACE 0.3F
/* Attention's scores must move by whole units to tell documents apart. */
#define TOKEN_PACE 10
#define DECAY 0.05F
/* For a cautious router: */
#define ROUTER_DECAY 20.0F
#define TEXT_DROPOUT 0.1F

static float router_decay(const Design *design)
{
    return design->cautious ? ROUTER_DECAY : DECAY;
}

static Block block_declare(Weights *weights, const Design *design)
{
    size_t steps = design->window.lookback, channels = design->channels;
    size_t first = weights->count;
    Block block = {.time_norm = norm_declare(weights, channels, steps)};
    if (design->latents)
        block.to_latents = dense_declare(weights, steps, design->latents, DENSE_INNER, 1, DECAY);
    block.time = dense_declare(weights, design->latents ? design->latents : steps, steps, DENSE_INNER,
                               BRANCH_GAIN, DECAY);
    block.feature_norm = norm_declare(weights, channels, steps);
    block.to_hidden = dense_declare(weights, channels, design->hidden, DENSE_FROM_OUTER, 1, DECAY);
    block.from_hidden = dense_declare(weights, design->hidden, channels, DENSE_TO_OUTER, BRANCH_GAIN, DECAY);
    if (design->components) {
        block.latent_routes =
            dense_declare(weights, ROUTER_WIDTH, design->latents, DENSE_INNER, 0, router_decay(design));
        block.hidden_routes =
            dense_declare(weights, ROUTER_WIDTH, design->hidden, DENSE_INNER, 0, router_decay(design));
    }
    for (size_t p = first; p < weights->count; p++)
        weights->parameters[p].pace *= BLOCK_PACE;
    return block;
}

static Router router_declare(Weights *weights, const Design *design)
{
    size_t width = news_token_width(design);
    Router router = {.token = weights_add(weights, (Parameter){.shape = {1, 1, width}, .pace = TOKEN_PACE})};
    router.value = dense_declare(weights, width, ROUTER_WIDTH, DENSE_INNER, 1, DECAY);
    /* This bias is the integration token itself. It must not be 0, or the norm would inflate a faint
     * document. */
    weights->parameters[router.value.bias].spread = 0.5F;
    router.norm = norm_declare(weights, 1, ROUTER_WIDTH);
    router.generator = dense_declare(weights, ROUTER_WIDTH, ROUTER_WIDTH, DENSE_INNER, 1, DECAY);
    if (design->codes)
        router.codebook =
            weights_add(weights, (Parameter){.shape = {1, design->codes, ROUTER_WIDTH}, .pace = 1});
    return router;
}

void network_declare(Network *network, Design design)
{
    *network = (Network){.design = design};
    for (size_t b = 0; b < design.blocks; b++)
        network->blocks[b] = block_declare(&network->weights, &design);
    if (design.components)
        network->router = router_declare(&network->weights, &design);
    network->head = dense_declare(&network->weights, design.window.lookback, design.window.horizon,
                                  DENSE_INNER, 0, DECAY);
    if (!design_decodes(&design))
        return;
    network->influence = influence_declare(&network->weights, &design);
    network->decoder = decoder_declare(&network->weights, &design);
}

/* A router can only choose among the paths that exist. Among hidden units that each blend all channels, no
 * one choice helps much, and training can sit on a plateau for good. So each unit starts from one channel,
 * with either sign, and leads back to a target with that sign. */
static void give_each_channel_paths(const Network *network, const Block *block)
{
    size_t channels = network->design.channels, hidden = network->design.hidden;
    float *in = weights_values(&network->weights, block->to_hidden.weight);
    float *out = weights_values(&network->weights, block->from_hidden.weight);
    for (size_t i = 0; i < channels * hidden; i++)
        in[i] *= 0.1F;
    for (size_t unit = 0; unit < hidden; unit++) {
        size_t pair = unit / 2;
        float sign = unit % 2 ? -1 : 1;
        in[pair % channels * hidden + unit] += sign;
        out[pair / channels % network->design.targets * hidden + unit] += sign / (float)hidden;
    }
}

bool network_draw(Network *network, uint64_t seed, GError **error)
{
    const Design *design = &network->design;
    if (!weights_draw(&network->weights, seed, error))
        return false;
    if (design->components == 0)
        return true;
    document_timing_prior(design->window.horizon,
                          weights_values(&network->weights, network->router.token) + design->components);
    for (size_t b = 0; b < design->blocks; b++)
        give_each_channel_paths(network, &network->blocks[b]);
    return true;
}

void network_repeat_cycles(Network *network, size_t season, size_t cycles)
{
    Window window = network->design.window;
    float *head = weights_values(&network->weights, network->head.weight);
    memset(head, 0, window.lookback * window.horizon * sizeof *head);
    cycles = MIN(cycles, window.lookback / season);
    for (size_t back = 1; back <= cycles; back++)
        for (size_t h = 0; h < window.horizon; h++)
            head[(window.lookback - back * season + h % season) * window.horizon + h] = 1 / (float)cycles;
}

size_t design_samples(const Design *design)
{
    size_t cells = design->channels * design->window.lookback + design->targets * design->window.horizon;
    return CLAMP(MOST_CELLS_AT_ONCE / cells, 1, NETWORK_MOST_SAMPLES);
}

/* With one head and one query, attention's key and query maps fold into a single vector, and its value map
 * can follow the sum. */
Tensor *network_integrate(const Network *network, Tape *tape, NetworkInput input)
{
    const Router *router = &network->router;
    Tensor *pooled = op_attend(tape, tape_parameter(tape, router->token), input.tokens, input.counts);
    pooled = op_dropout(tape, pooled, network->design.cautious ? TEXT_DROPOUT : 0);
    return norm_apply(tape, router->norm, dense_apply(tape, router->value, pooled));
}

static Tensor *router_apply(const Network *network, Tape *tape, NetworkInput input)
{
    const Router *router = &network->router;
    Tensor *integrated = network_integrate(network, tape, input);
    if (network->design.codes && !router->unquantised)
        integrated = op_quantise(tape, integrated, tape_parameter(tape, router->codebook));
    return dense_apply_relu(tape, router->generator, integrated, 0);
}

static Tensor *route(Tape *tape, Tensor *x, Dense routes, Tensor *news, GateAxis axis)
{
    return news ? op_gate(tape, x, op_unit_softmax(tape, dense_apply(tape, routes, news)), axis) : x;
}

static Tensor *block_apply(const Block *block, const Design *design, Tape *tape, Tensor *x, Tensor *news)
{
    Tensor *branch = norm_apply(tape, block->time_norm, x);
    if (design->latents)
        branch = route(tape, dense_apply(tape, block->to_latents, branch), block->latent_routes, news,
                       GATE_BY_MIDDLE);
    x = op_residual(tape, x, dense_apply_relu(tape, block->time, branch, design->dropout), 0);

    branch =
        dense_apply_relu(tape, block->to_hidden, norm_apply(tape, block->feature_norm, x), design->dropout);
    branch = route(tape, branch, block->hidden_routes, news, GATE_BY_OUTER);
    return op_residual(tape, x, dense_apply(tape, block->from_hidden, branch), design->dropout);
}

static Tensor *mix(const Network *network, Tape *tape, NetworkInput input)
{
    const Design *design = &network->design;
    Tensor *news = design->components ? router_apply(network, tape, input) : NULL;
    Tensor *x = input.history;
    for (size_t b = 0; b < design->blocks; b++)
        x = block_apply(&network->blocks[b], design, tape, x, news);
    return dense_apply(tape, network->head, op_front(tape, x, design->targets));
}

/* The effects are measured from their mean over the lookback, as the window is. They are taken out of the
 * history and added to the forecast, so that a hot week behind is not mistaken for a new level. */
Tensor *network_apply(const Network *network, Tape *tape, NetworkInput input)
{
    const Design *design = &network->design;
    if (!design_decodes(design))
        return mix(network, tape, input);
    size_t lookback = design->window.lookback;
    SequenceCut behind = {design->channels, 0, lookback, lookback, .negated = true};
    SequenceCut ahead = {design->targets, lookback, design->window.horizon, lookback, .negated = false};
    Influences influences = influence_apply(tape, &network->influence, design, input.influence);
    if (influences.effects)
        input.history = op_add(tape, input.history, op_to_signals(tape, influences.effects, behind));
    Tensor *draft = mix(network, tape, input);
    if (influences.effects)
        draft = op_add(tape, draft, op_to_signals(tape, influences.effects, ahead));
    return op_add(tape, draft,
                  decoder_apply(tape, &network->decoder, design, input.history, draft, influences));
}
