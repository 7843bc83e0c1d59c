#include "core/models/tactis/network.h"

#include <string.h>

void tactis_network_declare(TactisNetwork *network, TactisShape shape)
{
    g_assert(tactis_shape_is_sound(&shape));
    shape.copula.rows = shape.encoder.rows;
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

/* What the flows' encoder gives. */
typedef struct {
    Tensor *all;             /* the codes; NULL unless a copula reads more than the hidden tokens' flows */
    Tensor *hidden_settings; /* NULL unless they are read */
} Marginals;

static Marginals encode_marginals(Tape *tape, const TactisNetwork *network, const Tokens *tokens,
                                  TactisStage parts)
{
    bool guided = network->shape.copula.guided;
    Marginals marginals = {0};
    if ((parts & TACTIS_COPULA) && (network->shape.joint || !guided))
        marginals.all = encoder_apply(tape, &network->encoder, tokens);
    if ((parts & TACTIS_MARGINALS) || guided) {
        Tensor *codes = marginals.all ? op_gather(tape, marginals.all, tokens->hidden, tokens->hidden_count)
                                      : encoder_apply_hidden(tape, &network->encoder, tokens);
        marginals.hidden_settings = flow_settings(tape, &network->flow, codes);
    }
    return marginals;
}

static Tensor *hidden_values(Tape *tape, const Tokens *tokens)
{
    Tensor *values = tape_input(tape, (Shape){1, tokens->hidden_count, 1});
    for (size_t i = 0; !tape_is_measuring(tape) && i < tokens->hidden_count; i++)
        values->value[i] = tokens->values[tokens->hidden[i]];
    return values;
}

static Tensor *all_levels(Tape *tape, const TactisNetwork *network, const Tokens *tokens, Tensor *codes)
{
    Tensor *values = tape_input(tape, (Shape){1, tokens_count(tokens), 1});
    if (!tape_is_measuring(tape))
        memcpy(values->value, tokens->values, tokens_count(tokens) * sizeof(float));
    return flow_levels(tape, network->shape.flow, flow_settings(tape, &network->flow, codes), values);
}

static void scatter_forward(Tensor *self)
{
    const uint32_t *places = self->detail;
    memset(self->value, 0, shape_size(self->shape) * sizeof(float));
    for (size_t i = 0; i < shape_size(self->inputs[0]->shape); i++)
        self->value[places[i]] = self->inputs[0]->value[i];
}

static void scatter_backward(Tensor *self)
{
    const uint32_t *places = self->detail;
    float *gradient = tensor_gradient(self->inputs[0]);
    for (size_t i = 0; i < shape_size(self->inputs[0]->shape); i++)
        gradient[i] += self->gradient[places[i]];
}

/* The other tokens get 0. */
static Tensor *hidden_levels(Tape *tape, const TactisNetwork *network, const Tokens *tokens, Tensor *settings)
{
    static const Op scatter = {scatter_forward, scatter_backward};
    Tensor *levels = flow_levels(tape, network->shape.flow, settings, hidden_values(tape, tokens));
    Shape shape = {1, tokens_count(tokens), 1};
    return tape_apply(tape,
                      (Tensor){.shape = shape, .op = &scatter, .inputs = {levels}, .detail = tokens->hidden});
}

/* [1, tokens, 1]: those that the copula reads. */
static Tensor *token_levels(Tape *tape, const TactisNetwork *network, const Tokens *tokens,
                            Marginals marginals)
{
    if (network->shape.copula.guided)
        return hidden_levels(tape, network, tokens, marginals.hidden_settings);
    size_t mark = tape_mark(tape);
    return tape_keep_only(tape, mark, all_levels(tape, network, tokens, marginals.all));
}

static Tensor *copula_codes(Tape *tape, const TactisNetwork *network, const Tokens *tokens,
                            Marginals marginals)
{
    return network->shape.joint ? marginals.all : encoder_apply(tape, &network->copula_encoder, tokens);
}

Tensor *tactis_network_loss(Tape *tape, const TactisNetwork *network, TactisStage stage, const Tokens *tokens,
                            float weight)
{
    /* A frozen encoder runs without dropout, so that the copula learns from the levels that it will be
     * served. */
    bool learning = tape->learning;
    tape->learning = learning && (stage & TACTIS_MARGINALS);
    Marginals marginals = encode_marginals(tape, network, tokens, stage);
    tape->learning = learning;

    Tensor *loss = NULL;
    if (stage & TACTIS_MARGINALS)
        loss = flow_loss(tape, network->shape.flow, marginals.hidden_settings, hidden_values(tape, tokens),
                         weight);
    if (stage == TACTIS_MARGINALS)
        return loss;
    Tensor *levels = token_levels(tape, network, tokens, marginals);
    Tensor *codes = copula_codes(tape, network, tokens, marginals);
    Tensor *copula_loss = attentional_loss(tape, &network->copula, tokens, codes, levels, weight);
    return loss ? op_add(tape, loss, copula_loss) : copula_loss;
}

/* Each is NULL unless the query needs it. */
typedef struct {
    Tensor *settings, *levels, *copula_codes;
} Inference;

static Inference run(Tape *tape, const TactisNetwork *network, const Tokens *tokens, const TactisQuery *query)
{
    tape_start(tape, network->weights.block.data);
    TactisStage parts =
        (query->level_count ? TACTIS_MARGINALS : 0) | (query->draws.paths ? TACTIS_COPULA : 0);
    Marginals marginals = encode_marginals(tape, network, tokens, parts);
    Inference inference = {.settings = parts & TACTIS_MARGINALS ? marginals.hidden_settings : NULL};
    if (parts & TACTIS_COPULA) {
        inference.levels = token_levels(tape, network, tokens, marginals);
        inference.copula_codes = copula_codes(tape, network, tokens, marginals);
    }
    return inference;
}

static bool is_finite(const Tensor *tensor)
{
    return !tensor || kernel_all_finite(tensor->value, shape_size(tensor->shape));
}

static bool infer(const TactisNetwork *network, const Tokens *tokens, const TactisQuery *query,
                  GError **error)
{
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
    if (!found.levels || !found.copula_codes)
        return true;
    return attentional_sample(&network->copula, &network->weights, tokens, found.copula_codes->value,
                              found.levels->value, query->draws, error);
}

bool tactis_network_infer(const TactisNetwork *network, const Tokens *tokens, const TactisQuery *query,
                          GError **error)
{
    unsigned mode = denormals_flush();
    bool done = tokens->hidden_count == 0 || infer(network, tokens, query, error);
    denormals_restore(mode);
    return done;
}
