/* Times the product's own training of WaveForM's network on random coefficients, and prints samples a second.
 * waveform_torch.py is its peer.
 *
 * usage: waveform_speed CONFIGURATION-SERIES THREADS SECONDS */
#include <string.h>

#include "bench/timing.h"
#include "core/models/waveform/network.h"

enum { SHARD_SAMPLES = 8, MOST_SHARD_ROWS = 512, POOL = 1 << 16 };

typedef struct {
    WaveNetwork network;
    size_t samples;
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
            draw(tape, (Shape){bench->samples, shape->series, shape->inputs[b]}, bench->noise, &shard.random);
    wave_network_apply(&bench->network, tape, inputs, outputs);
    for (size_t b = 0; b < shape->bands; b++) {
        Tensor *target = draw(tape, outputs[b]->shape, bench->noise, &shard.random);
        Tensor *error =
            op_squared_error(tape, outputs[b], target, draw(tape, target->shape, bench->ones, &shard.random));
        loss = loss ? op_add(tape, loss, error) : error;
    }
    return loss;
}

static WaveShape shape_of(const char *task)
{
    WaveShape shape = wave_shape_released(strtoul(strchr(task, '-') + 1, NULL, 10));
    if (g_str_has_prefix(task, "released"))
        return shape;

    shape.layers = 2;
    shape.channels = g_str_has_prefix(task, "narrow") ? 8 : 16;
    shape.skip_channels = 32;
    shape.head_channels = 64;
    shape.released_start = shape.joint_norm = shape.full_depth = false;
    return shape;
}

static double time_training(const char *task, Crew *crew, double seconds, GError **error)
{
    static Bench bench;
    Random random = {0};
    for (size_t i = 0; i < POOL; i++) {
        bench.noise[i] = (float)random_normal(&random);
        bench.ones[i] = 1;
    }
    wave_network_declare(&bench.network, shape_of(task));
    bench.samples = CLAMP(MOST_SHARD_ROWS / bench.network.shape.series, 1, SHARD_SAMPLES);
    Training training = {.weights = &bench.network.weights,
                         .loss = loss_on_noise,
                         .context = &bench,
                         .rate = 1e-3,
                         .work.crew = crew};
    double speed = NAN;
    if (wave_network_draw(&bench.network, 0, error))
        speed = (double)(ADAM_SHARDS * bench.samples) * steps_a_second(training, seconds, error);
    wave_network_clear(&bench.network);
    return speed;
}

int main(int count, char **arguments)
{
    static const char *const tasks[] = {"released-7", "released-21", "released-321", "small-7",   "small-21",
                                        "small-321",  "small-862",   "narrow-7",     "narrow-21", NULL};
    return timing_main(count, arguments, tasks, time_training);
}
