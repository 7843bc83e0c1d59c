#include "core/models/waveform/network.h"

#include "core/models/waveform/band.h"
#include "core/models/waveform/graph.h"

WaveShape wave_shape_released(size_t series)
{
    return (WaveShape){.series = series,
                       .bands = 4,
                       .inputs = {12, 12, 24, 48},
                       .outputs = {12, 12, 24, 48},
                       .features = 1,
                       .layers = 3,
                       .channels = 32,
                       .skip_channels = 64,
                       .head_channels = 128,
                       .branches = 4,
                       .kernels = {2, 3, 6, 7},
                       .graph = WAVE_GRAPH_EMBEDDED,
                       .hops = 2,
                       .neighbours = 6,
                       .node_width = 40,
                       .dropout = 0.3,
                       .released_start = true,
                       .joint_norm = true,
                       .full_depth = true};
}

static bool is_count(size_t count, size_t most)
{
    return count >= 1 && count <= most;
}

static bool has_sound_bands(const WaveShape *shape)
{
    bool sound = is_count(shape->bands, WAVE_MOST_BANDS) && is_count(shape->features, WAVE_MOST_CHANNELS);
    for (size_t b = 0; sound && b < shape->bands; b++)
        sound = is_count(shape->inputs[b], WAVE_MOST_LENGTH) && is_count(shape->outputs[b], WAVE_MOST_LENGTH);
    return sound;
}

static bool has_sound_layers(const WaveShape *shape)
{
    bool sound = is_count(shape->layers, WAVE_MOST_LAYERS) && is_count(shape->channels, WAVE_MOST_CHANNELS) &&
                 is_count(shape->branches, WAVE_MOST_BRANCHES) && shape->channels % shape->branches == 0;
    for (size_t b = 0; sound && b < shape->branches; b++)
        sound = is_count(shape->kernels[b], WAVE_MOST_TAPS) &&
                (b == 0 || shape->kernels[b - 1] <= shape->kernels[b]);
    return sound;
}

static bool has_sound_graph(const WaveShape *shape)
{
    return shape->graph == WAVE_GRAPH_NONE ||
           (is_count(shape->hops, WAVE_MOST_HOPS) && is_count(shape->neighbours, WAVE_MOST_NEIGHBOURS) &&
            (shape->graph == WAVE_GRAPH_SEEDED || is_count(shape->node_width, WAVE_MOST_WIDTH)));
}

static bool wave_shape_is_sound(const WaveShape *shape)
{
    return is_count(shape->series, WAVE_MOST_SERIES) && has_sound_bands(shape) && has_sound_layers(shape) &&
           has_sound_graph(shape) && is_count(shape->skip_channels, WAVE_MOST_WIDTH) &&
           is_count(shape->head_channels, WAVE_MOST_WIDTH) && shape->dropout >= 0 &&
           (float)shape->dropout < 1;
}

void wave_network_declare(WaveNetwork *network, WaveShape shape)
{
    g_assert(wave_shape_is_sound(&shape));
    *network = (WaveNetwork){.shape = shape};
    for (size_t b = 0; b < shape.bands; b++)
        network->bands[b] = wave_band_declare(&network->weights, &shape, b);
    wave_graph_declare(&network->graph, &network->weights, &shape);
}

bool wave_network_draw(WaveNetwork *network, uint64_t seed, GError **error)
{
    return weights_draw(&network->weights, seed, error) &&
           wave_graph_start(&network->graph, &network->shape, error);
}

void wave_network_transfer(Archive *archive, WaveNetwork *network)
{
    weights_transfer(archive, &network->weights);
    WaveGraph *graph = &network->graph;
    size_t series = network->shape.series, count = series * graph->choices;
    if (count > 0) {
        ARCHIVE_ARRAY(archive, graph->lags, count);
        ARCHIVE_ARRAY(archive, graph->candidates, count);
    }
    for (size_t i = 0; i < count && archive_ok(archive); i++)
        archive_require(archive, graph->candidates[i] < series && graph->candidates[i] != i / graph->choices);
    if (archive->loading && archive_ok(archive))
        archive_require(archive, wave_network_settle(network, NULL));
}

void wave_network_clear(WaveNetwork *network)
{
    g_free(network->graph.candidates);
    g_free(network->graph.lags);
    g_free(network->graph.settled);
    weights_clear(&network->weights);
    *network = (WaveNetwork){0};
}

size_t wave_network_parameter_count(const WaveNetwork *network)
{
    size_t count = 0;
    for (size_t p = 0; p < network->weights.count; p++)
        count += shape_size(network->weights.parameters[p].shape);
    return count;
}

static void apply_bands(const WaveNetwork *network, Tape *tape, Tensor *const *inputs, Tensor **outputs,
                        WaveCompany company)
{
    const WaveShape *shape = &network->shape;
    bool any_series = !company.operators && !shape->joint_norm && !(company.known && shape->series_vectors);
    for (size_t b = 0; b < shape->bands; b++) {
        g_assert(inputs[b]->shape.inner == shape->inputs[b] * shape->features);
        g_assert(any_series || inputs[b]->shape.middle == shape->series);
        outputs[b] = wave_band_apply(&network->bands[b], shape, tape, inputs[b], company);
    }
}

void wave_network_apply(const WaveNetwork *network, Tape *tape, Tensor *const *inputs, Tensor **outputs)
{
    apply_bands(network, tape, inputs, outputs, (WaveCompany){wave_graph_apply(network, tape), true});
}

void wave_network_apply_alone(const WaveNetwork *network, Tape *tape, Tensor *const *inputs, Tensor **outputs)
{
    apply_bands(network, tape, inputs, outputs, (WaveCompany){NULL, false});
}
