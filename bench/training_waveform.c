/* WaveForM's network on random coefficients. waveform_torch.py is its peer. */
#include <string.h>

#include "bench/training.h"
#include "core/models/waveform/network.h"

enum { POOL = 1 << 16 };

typedef struct {
    WaveNetwork network;
    float noise[POOL], ones[POOL];
} Bench;

static Tensor *draw(Tape *tape, Shape shape, const float *pool, Random *random)
{
    Tensor *tensor = tape_input(tape, shape);
    if (tensor->value)
        memcpy(tensor->value, pool + random_below(random, POOL - shape_size(shape)),
               shape_size(shape) * sizeof(float));
    return tensor;
}

static Tensor *loss_on_noise(const void *context, Tape *tape, Shard shard)
{
    const Bench *bench = context;
    const WaveShape *shape = &bench->network.shape;
    Tensor *inputs[WAVE_MOST_BANDS], *outputs[WAVE_MOST_BANDS], *loss = NULL;
    for (size_t b = 0; b < shape->bands; b++)
        inputs[b] =
            draw(tape, (Shape){SHARD_SAMPLES, shape->series, shape->inputs[b]}, bench->noise, &shard.random);
    wave_network_apply(&bench->network, tape, inputs, outputs);
    for (size_t b = 0; b < shape->bands; b++) {
        Tensor *target = draw(tape, outputs[b]->shape, bench->noise, &shard.random);
        Tensor *error =
            op_squared_error(tape, outputs[b], target, draw(tape, target->shape, bench->ones, &shard.random));
        loss = loss ? op_add(tape, loss, error) : error;
    }
    return loss;
}

static WaveShape shape_of(const Timing *timing)
{
    WaveShape shape = wave_shape_released(task_size(timing, "series"));
    shape.layers = task_size(timing, "layers");
    shape.channels = task_size(timing, "channels");
    shape.skip_channels = task_size(timing, "skip");
    shape.head_channels = task_size(timing, "head");
    shape.released_start = shape.joint_norm = shape.full_depth =
        json_is_true(json_object_get(timing->task, "released"));
    return shape;
}

bool time_waveform(Timing *timing, GError **error)
{
    static Bench bench;
    Random random = {0};
    for (size_t i = 0; i < POOL; i++) {
        bench.noise[i] = (float)random_normal(&random);
        bench.ones[i] = 1;
    }
    wave_network_declare(&bench.network, shape_of(timing));
    Training training = {.weights = &bench.network.weights, .loss = loss_on_noise, .context = &bench};
    bool timed = wave_network_draw(&bench.network, 0, error) && time_training(timing, training, error);
    timing->flops *= 2; /* wave_charge counts half */
    wave_network_clear(&bench.network);
    return timed;
}
