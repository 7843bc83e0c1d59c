/* Times the training of an LSTM or a GRU whose last state gives a log-odds, and prints samples a second.
 * recurrent_torch.py is its peer.
 *
 * usage: recurrent_speed lstm-outcome|gru-outcome|lstm-forecast|gru-forecast THREADS SECONDS */
#include <string.h>

#include "bench/timing.h"
#include "core/tensor/sequence.h"

enum { BATCH = 32, SAMPLES = BATCH / ADAM_SHARDS, SEQUENCES = 1024 };

typedef struct {
    SequenceEncoder encoder;
    Dense head;
    float *sequences; /* [SEQUENCES][steps][inputs] */
} Classifier;

static Tensor *loss_of(const void *context, Tape *tape, Shard shard)
{
    const Classifier *classifier = context;
    size_t steps = classifier->encoder.design.steps, inputs = classifier->encoder.design.inputs;
    Tensor *x = tape_input(tape, (Shape){steps, SAMPLES, inputs});
    Tensor *classes = tape_input(tape, (Shape){1, 1, SAMPLES});
    for (size_t s = 0; !tape_is_measuring(tape) && s < SAMPLES; s++) {
        size_t drawn = random_below(&shard.random, SEQUENCES);
        classes->value[s] = (float)(drawn % 2);
        for (size_t t = 0; t < steps; t++)
            memcpy(x->value + (t * SAMPLES + s) * inputs,
                   classifier->sequences + (drawn * steps + t) * inputs, inputs * sizeof(float));
    }
    Tensor *states = sequence_encoder_apply(tape, &classifier->encoder, x, 0);
    Tensor *last = sequence_encoder_pool(tape, &classifier->encoder, states);
    return op_cross_entropy(tape, dense_apply(tape, classifier->head, last), classes);
}

static double time_on_noise(const char *task, Crew *crew, double seconds, GError **error)
{
    SequenceDesign design = g_str_has_suffix(task, "outcome")
                                ? (SequenceDesign){.inputs = 111, .units = 64, .steps = 48}
                                : (SequenceDesign){.inputs = 8, .units = 32, .steps = 168};
    design.cell = g_str_has_prefix(task, "lstm") ? SEQUENCE_LSTM : SEQUENCE_GRU;
    size_t size = SEQUENCES * design.steps * design.inputs;
    g_autofree float *sequences = g_new(float, size);
    Random random = {0};
    for (size_t i = 0; i < size; i++)
        sequences[i] = (float)random_normal(&random);
    Weights weights = {0};
    Classifier classifier = {sequence_encoder_declare(&weights, design), .sequences = sequences};
    classifier.head = dense_declare(&weights, design.units, 1, DENSE_INNER, 1, 0);
    Training training = {
        .weights = &weights, .loss = loss_of, .context = &classifier, .rate = 1e-3, .work.crew = crew};
    double speed = weights_draw(&weights, 0, error) ? BATCH * steps_a_second(training, seconds, error) : NAN;
    weights_clear(&weights);
    return speed;
}

int main(int count, char **arguments)
{
    static const char *const tasks[] = {"lstm-outcome", "gru-outcome", "lstm-forecast", "gru-forecast", NULL};
    return timing_main(count, arguments, tasks, time_on_noise);
}
