/* The saved form of a network, and the shapes that it may have. */
#include "core/models/tactis/network.h"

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
           within(shape->features, MOST_FEATURES) && within(shape->input_layers, ENCODER_MOST_LAYERS) &&
           shape->layers <= ENCODER_MOST_LAYERS && heads_are_sound(shape->heads, shape->head_width) &&
           within(shape->feed_width, MOST_WIDTH) && is_dropout(shape->dropout);
}

static bool flow_is_sound(const FlowShape *shape)
{
    return within(shape->layers, FLOW_MOST_LAYERS) && within(shape->units, FLOW_MOST_UNITS) &&
           mlp_is_sound(shape->mlp_layers, shape->mlp_width);
}

static bool copula_is_sound(const AttentionalShape *shape)
{
    return within(shape->layers, ATTENTIONAL_MOST_LAYERS) &&
           heads_are_sound(shape->heads, shape->head_width) && shape->bins >= 2 &&
           shape->bins <= MOST_WIDTH && mlp_is_sound(shape->mlp_layers, shape->mlp_width) &&
           is_dropout(shape->dropout);
}

bool tactis_shape_is_sound(const TactisShape *shape)
{
    return encoder_is_sound(&shape->encoder) && flow_is_sound(&shape->flow) &&
           copula_is_sound(&shape->copula);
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
    archive_bool(archive, &copula->guided);
    ARCHIVE_VALUE(archive, encoder->dropout);
    ARCHIVE_VALUE(archive, copula->dropout);
}

void tactis_network_transfer(Archive *archive, TactisNetwork *network, const Traits *traits)
{
    if (archive->loading)
        *network = (TactisNetwork){.shape.encoder.traits = traits};
    transfer_shape(archive, &network->shape);
    if (!archive_require(archive, tactis_shape_is_sound(&network->shape)))
        return;
    if (archive->loading)
        tactis_network_declare(network, network->shape);
    weights_transfer(archive, &network->weights);
}
