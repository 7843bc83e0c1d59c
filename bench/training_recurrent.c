/* An LSTM or a GRU whose last state gives a log-odds. recurrent_torch.py is its peer. */
#include <string.h>

#include "bench/training.h"
#include "core/tensor/sequence.h"

enum { SEQUENCES = 1024 };

typedef struct {
    SequenceEncoder encoder;
    Dense head;
    float *sequences; /* [SEQUENCES][steps][inputs] */
} Classifier;

static Tensor *loss_of(const void *context, Tape *tape, Shard shard)
{
    const Classifier *classifier = context;
    size_t steps = classifier->encoder.design.steps, inputs = classifier->encoder.design.inputs;
    Tensor *x = tape_input(tape, (Shape){steps, SHARD_SAMPLES, inputs});
    Tensor *classes = tape_input(tape, (Shape){1, 1, SHARD_SAMPLES});
    for (size_t s = 0; !tape_is_measuring(tape) && s < SHARD_SAMPLES; s++) {
        size_t drawn = random_below(&shard.random, SEQUENCES);
        classes->value[s] = (float)(drawn % 2);
        for (size_t t = 0; t < steps; t++)
            memcpy(x->value + (t * SHARD_SAMPLES + s) * inputs,
                   classifier->sequences + (drawn * steps + t) * inputs, inputs * sizeof(float));
    }
    Tensor *states = sequence_encoder_apply(tape, &classifier->encoder, x, 0);
    Tensor *last = sequence_encoder_pool(tape, &classifier->encoder, states);
    return op_cross_entropy(tape, dense_apply(tape, classifier->head, last), classes);
}

bool time_recurrent(Timing *timing, GError **error)
{
    SequenceDesign design = {task_is(timing, "cell", "lstm") ? SEQUENCE_LSTM : SEQUENCE_GRU, POOL_LAST,
                             task_size(timing, "inputs"), task_size(timing, "units"),
                             task_size(timing, "steps")};
    size_t size = SEQUENCES * design.steps * design.inputs;
    g_autofree float *sequences = g_new(float, size);
    Random random = {0};
    for (size_t i = 0; i < size; i++)
        sequences[i] = (float)random_normal(&random);
    Weights weights = {0};
    Classifier classifier = {sequence_encoder_declare(&weights, design), .sequences = sequences};
    classifier.head = dense_declare(&weights, design.units, 1, DENSE_INNER, 1, 0);
    Training training = {.weights = &weights, .loss = loss_of, .context = &classifier};
    bool timed = weights_draw(&weights, 0, error) && time_training(timing, training, error);
    weights_clear(&weights);
    return timed;
}
