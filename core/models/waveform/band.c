#include "core/models/waveform/band.h"

#include "core/models/waveform/band_ops.h"
#include "core/models/waveform/graph.h"

#define SERIES_VECTOR_PACE 3

/* The positions that this many layers read for one of theirs. */
static size_t wave_reach(const WaveShape *shape, size_t layers)
{
    return 1 + (shape->kernels[shape->branches - 1] - 1) * (((size_t)1 << layers) - 1);
}

static size_t positions_after(const WaveBand *band, const WaveShape *shape, size_t layers)
{
    return band->length + 1 - wave_reach(shape, layers);
}

static void start_weight_as_released(Weights *weights, size_t parameter, size_t fans)
{
    weights->parameters[parameter].centre = 0;
    weights->parameters[parameter].spread = sqrtf(6 / (float)fans);
    weights->parameters[parameter].pace = 1;
}

void wave_start_as_released(Weights *weights, Dense dense, size_t fans)
{
    start_weight_as_released(weights, dense.weight, fans);
    Parameter *bias = &weights->parameters[dense.bias];
    bias->centre = bias->spread = 0.5F;
    bias->pace = 1;
}

static Dense map_declare(Weights *weights, const WaveShape *shape, size_t inputs, size_t outputs, float gain)
{
    Dense dense = dense_declare(weights, inputs, outputs, DENSE_INNER, gain, 0);
    if (shape->released_start)
        wave_start_as_released(weights, dense, inputs + outputs);
    return dense;
}

static Dense skip_declare(Weights *weights, const WaveShape *shape, size_t positions, size_t channels)
{
    Dense dense = dense_declare(weights, positions * channels, shape->skip_channels, DENSE_TO_OUTER, 0.5F, 0);
    if (shape->released_start)
        wave_start_as_released(weights, dense, positions * (channels + shape->skip_channels));
    return dense;
}

static void declare_gate(WaveLayer *layer, Weights *weights, const WaveShape *shape)
{
    size_t channels = shape->channels, share = channels / shape->branches;
    layer->gate_bias = weights_add(weights, (Parameter){.shape = {1, 1, 2 * channels}, .pace = 1});
    for (size_t b = 0; b < shape->branches; b++) {
        size_t taps = shape->kernels[b];
        Parameter branch = {.shape = {taps, channels, 2 * share},
                            .spread = sqrtf(1.5F / (float)(taps * channels)),
                            .pace = 1};
        layer->branches[b] = weights_add(weights, branch);
        if (shape->released_start)
            wave_start_as_released(weights, (Dense){.weight = layer->branches[b], .bias = layer->gate_bias},
                                   taps * (channels + share));
    }
}

static Dense mix_declare(Weights *weights, const WaveShape *shape)
{
    bool linked = shape->graph != WAVE_GRAPH_NONE;
    size_t channels = shape->channels, directions = linked ? WAVE_DIRECTIONS : 1,
           states = linked ? shape->hops + 1 : 1;
    /* The gate's values are small beside the residual, which would otherwise drown the neighbours. */
    Parameter weight = {.shape = {directions, states, channels * channels},
                        .spread = 3 * sqrtf(3 / (float)(directions * states * channels)),
                        .pace = 1};
    Dense mix = {.weight = weights_add(weights, weight)};
    mix.bias = weights_add(weights, (Parameter){.shape = {1, directions, channels}, .pace = 1});
    if (shape->released_start)
        wave_start_as_released(weights, mix, (states + 1) * channels);
    return mix;
}

static WaveLayer layer_declare(Weights *weights, const WaveShape *shape, size_t positions)
{
    WaveLayer layer = {0};
    declare_gate(&layer, weights, shape);
    layer.skip = skip_declare(weights, shape, positions, shape->channels);
    layer.mix = mix_declare(weights, shape);
    size_t series = shape->joint_norm ? shape->series : 1;
    layer.norm = norm_rows_declare(weights, series * positions * shape->channels);
    if (shape->released_start) {
        start_weight_as_released(weights, layer.norm.gain, (series + shape->channels) * positions);
        start_weight_as_released(weights, layer.norm.shift, (series + shape->channels) * positions);
    }
    return layer;
}

WaveBand wave_band_declare(Weights *weights, const WaveShape *shape, size_t number)
{
    WaveBand band = {.depth = shape->layers};
    while (!shape->full_depth && band.depth > 1 && wave_reach(shape, band.depth) > shape->inputs[number])
        band.depth--;
    band.length = MAX(shape->inputs[number], wave_reach(shape, band.depth));
    band.lift = map_declare(weights, shape, shape->features, shape->channels, 1);
    band.first_skip = skip_declare(weights, shape, band.length, shape->features);
    if (shape->series_vectors)
        band.series_vectors =
            weights_add(weights, (Parameter){.shape = {1, shape->series, shape->skip_channels},
                                             .pace = SERIES_VECTOR_PACE});
    for (size_t l = 0; l < band.depth; l++)
        band.layers[l] = layer_declare(weights, shape, positions_after(&band, shape, l + 1));
    band.last_skip = skip_declare(weights, shape, positions_after(&band, shape, band.depth), shape->channels);
    band.hidden = map_declare(weights, shape, shape->skip_channels, shape->head_channels, (float)M_SQRT2);
    band.output = map_declare(weights, shape, shape->head_channels, shape->outputs[number], 0);
    return band;
}

/* The first layer reads the band itself, through a kernel that has the lift folded in. */
static Tensor *gate_apply(const WaveBand *band, const WaveShape *shape, Tape *tape, size_t number, Tensor *x)
{
    const WaveLayer *layer = &band->layers[number];
    Tensor *branches[WAVE_MOST_BRANCHES];
    for (size_t b = 0; b < shape->branches; b++)
        branches[b] = tape_parameter(tape, layer->branches[b]);
    Tensor *kernel = wave_op_join(tape, branches, shape->branches, tape_parameter(tape, layer->gate_bias));
    if (number == 0)
        kernel = wave_op_fold(tape, kernel, tape_parameter(tape, band->lift.weight),
                              tape_parameter(tape, band->lift.bias));
    size_t narrow = shape->branches / 2;
    WaveConvolution convolution = {
        .positions = positions_after(band, shape, number),
        .inputs = number == 0 ? shape->features : shape->channels,
        .dilation = (size_t)1 << number,
        .idle_taps = narrow ? shape->kernels[shape->branches - 1] - shape->kernels[narrow - 1] : 0,
        .idle_columns = narrow * branches[0]->shape.inner};
    return wave_op_gate(tape, x, kernel, convolution, (float)shape->dropout);
}

Tensor *wave_band_apply(const WaveBand *band, const WaveShape *shape, Tape *tape, Tensor *input,
                        WaveCompany company)
{
    size_t series = input->shape.middle, mark = tape_mark(tape);
    Tensor *padded = wave_op_pad(tape, input, band->length, shape->features);
    Tensor *sum = shape->series_vectors && company.known ? tape_parameter(tape, band->series_vectors) : NULL;
    sum = wave_op_skip(tape, op_dropout(tape, padded, (float)shape->dropout), band->first_skip, sum, series,
                       false);
    Tensor *state = dense_apply(tape, band->lift, padded);
    for (size_t l = 0; l < band->depth; l++) {
        const WaveLayer *layer = &band->layers[l];
        Tensor *z = gate_apply(band, shape, tape, l, l == 0 ? padded : state);
        sum = wave_op_skip(tape, z, layer->skip, sum, series, false);
        size_t width = shape_size(tape_parameter(tape, layer->norm.gain)->shape);
        state = norm_rows_apply(tape, layer->norm,
                                wave_op_mix(tape, z, state, layer->mix, company.operators, width), NULL);
    }
    sum = wave_op_skip(tape, state, band->last_skip, sum, series, true);
    return tape_keep_only(tape, mark,
                          dense_apply(tape, band->output, dense_apply_relu(tape, band->hidden, sum, 0)));
}
