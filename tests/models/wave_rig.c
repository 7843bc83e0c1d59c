#include "tests/models/wave_rig.h"

#include "tests/support/check.h"

WaveShape wave_rig_shape(WaveGraphKind graph, bool joint_norm)
{
    WaveShape shape = wave_shape_released(SERIES);
    shape.bands = shape.layers = shape.features = shape.neighbours = 2;
    shape.inputs[0] = 5;
    shape.inputs[1] = 23;
    shape.outputs[0] = 1;
    shape.outputs[1] = 3;
    shape.channels = MOST_CHANNELS;
    shape.skip_channels = 6;
    shape.head_channels = 7;
    shape.node_width = 3;
    shape.graph = graph;
    shape.joint_norm = shape.full_depth = joint_norm;
    shape.series_vectors = !joint_norm;
    shape.released_start = false;
    return shape;
}

/* A series has the same values however many others there are. */
static Tensor *noise(Tape *tape, Shape shape, uint64_t seed)
{
    Tensor *tensor = tape_input(tape, shape);
    for (size_t row = 0; tensor->value && row < shape.outer * shape.middle; row++) {
        Random random = random_stream(seed, row / shape.middle * 1000 + row % shape.middle);
        for (size_t i = 0; i < shape.inner; i++)
            tensor->value[row * shape.inner + i] = (float)(3 * random_uniform(&random) - 1);
    }
    return tensor;
}

static Tensor *follow(WaveRig *rig)
{
    Tape *tape = &rig->tape;
    Tensor *history = noise(tape, (Shape){SAMPLES, rig->series, LOOKBACK}, 20);
    WaveWindows windows = {history, noise(tape, (Shape){SAMPLES, rig->series, 1}, 21)->value, rig->centred};
    return wave_network_follow(&rig->network, tape, rig->map, windows);
}

static Tensor *error_of(Tape *tape, Tensor *x)
{
    return op_squared_error(tape, x, noise(tape, x->shape, 10), noise(tape, x->shape, 11));
}

void wave_rig_declare(WaveRig *rig, WaveShape shape)
{
    *rig = (WaveRig){.series = shape.series, .centred = shape.joint_norm};
    wave_network_declare(&rig->network, shape);
    rig->map = dense_declare(&rig->network.weights, LOOKBACK, HORIZON, DENSE_INNER, 1, 0);
}

Tensor *wave_rig_loss(WaveRig *rig)
{
    const WaveShape *shape = &rig->network.shape;
    Tape *tape = &rig->tape;
    for (size_t b = 0; b < shape->bands; b++)
        rig->inputs[b] = noise(tape, (Shape){SAMPLES, rig->series, shape->inputs[b] * shape->features}, b);
    (rig->alone ? wave_network_apply_alone : wave_network_apply)(&rig->network, tape, rig->inputs,
                                                                 rig->outputs);
    Tensor *loss = error_of(tape, rig->alone ? rig->outputs[0] : follow(rig));
    for (size_t b = 0; b < shape->bands; b++)
        loss = op_add(tape, loss, error_of(tape, rig->outputs[b]));
    return loss;
}

void wave_rig_reserve(WaveRig *rig)
{
    tape_init(&rig->tape, &rig->network.weights);
    tape_start_learning(&rig->tape, NULL, NULL, (Random){1});
    wave_rig_loss(rig);
    tape_start(&rig->tape, NULL);
    wave_rig_loss(rig);
    assert_succeeds(tape_reserve(&rig->tape, &error));
}

void wave_rig_init(WaveRig *rig, WaveShape shape)
{
    wave_rig_declare(rig, shape);
    for (size_t p = 0; p < rig->network.weights.count; p++)
        if (rig->network.weights.parameters[p].spread == 0)
            rig->network.weights.parameters[p].spread = 0.4F;
    assert_succeeds(wave_network_draw(&rig->network, 1, &error));
    for (size_t i = 0; i < shape.series * rig->network.graph.choices; i++)
        rig->network.graph.lags[i] = i % (LOOKBACK + 2);
    wave_rig_reserve(rig);
}

void wave_rig_predict(WaveRig *rig)
{
    tape_start(&rig->tape, rig->network.weights.block.data);
    wave_rig_loss(rig);
}

void wave_rig_clear(WaveRig *rig)
{
    tape_clear(&rig->tape);
    wave_network_clear(&rig->network);
}
