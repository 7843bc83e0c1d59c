#include "core/tensor/training.h"

#include <string.h>

enum {
    CHECKS = 40,  /* of the held-out loss, in a run that goes to its end */
    PATIENCE = 6, /* checks without progress that end a run */
    WARM_UP_STEPS = 50,
    MOST_RESTARTS = 4,
    MOST_SKIPS = 8, /* in a row, after which the weights are to blame and not the batch */
};
#define LEAST_PROGRESS 0.002 /* as a share of the loss */
#define RATE_AFTER_RESTART 0.2

typedef struct {
    const Training *training;
    Adam adam;
    /* A shard takes the first free tape, so that few threads keep few arenas in the cache. */
    Tape tapes[ADAM_SHARDS];
    atomic_bool tape_taken[ADAM_SHARDS];
    double losses[ADAM_SHARDS], squares[ADAM_SHARDS];
    double rate;
    size_t restarts, skips, idle_checks;
    double loss_to_beat;
    TrainingResult result;
    void (*task)(void *run, size_t index);
} Run;

/* The threads are only borrowed, so each task puts the mode back. */
static void run_without_denormals(void *context, size_t index)
{
    Run *run = context;
    unsigned mode = denormals_flush();
    run->task(run, index);
    denormals_restore(mode);
}

static void spread(Run *run, size_t count, void (*task)(void *run, size_t index))
{
    run->task = task;
    crew_run(run->training->work.crew, count, run_without_denormals, run);
}

static double sum_shards(const double values[ADAM_SHARDS])
{
    double sum = 0;
    for (size_t i = 0; i < ADAM_SHARDS; i++)
        sum += values[i];
    return sum;
}

static size_t take_tape(Run *run)
{
    size_t tape = 0;
    while (atomic_exchange(&run->tape_taken[tape], true))
        tape = (tape + 1) % ADAM_SHARDS;
    return tape;
}

static void learn_shard(void *context, size_t index)
{
    Run *run = context;
    const Training *training = run->training;
    size_t taken = take_tape(run);
    Tape *tape = &run->tapes[taken];
    Random random = random_stream(training->seed, run->result.steps * ADAM_SHARDS + index);
    tape_start_learning(tape, run->adam.values, run->adam.gradients[index], (Random){random_next(&random)});
    Tensor *loss = training->loss(training->context, tape, (Shard){.random = random});
    tape_backward(tape, loss);
    run->losses[index] = loss->value[0];
    run->tape_taken[taken] = false;
}

static void square_gradients(void *context, size_t index)
{
    Run *run = context;
    run->squares[index] = adam_gradient_squares(&run->adam, index, ADAM_SHARDS);
}

static double gradient_norm(Run *run)
{
    spread(run, ADAM_SHARDS, square_gradients);
    return sqrt(sum_shards(run->squares));
}

static void update_piece(void *context, size_t index)
{
    adam_update(&((Run *)context)->adam, index);
}

static void score_shards(void *context, size_t index)
{
    Run *run = context;
    const Training *training = run->training;
    size_t taken = take_tape(run);
    double sum = 0;
    for (size_t number = index; number < training->held_out_shards; number += ADAM_SHARDS) {
        if (work_signal(&training->work) == WORK_CANCELLED)
            break;
        Shard shard = {true, number, random_stream(~training->seed, number)};
        tape_start(&run->tapes[taken], run->adam.average);
        sum += training->loss(training->context, &run->tapes[taken], shard)->value[0];
    }
    run->losses[index] = sum;
    run->tape_taken[taken] = false;
}

static double held_out_loss(Run *run)
{
    if (run->training->held_out_shards == 0)
        return NAN;
    spread(run, ADAM_SHARDS, score_shards);
    return sum_shards(run->losses) / (double)run->training->held_out_shards;
}

static void restart(Run *run)
{
    adam_restart(&run->adam);
    run->rate *= RATE_AFTER_RESTART;
    run->restarts++;
    run->skips = 0;
}

static void step(Run *run)
{
    spread(run, ADAM_SHARDS, learn_shard);
    double done = (double)run->result.steps++ / (double)run->training->steps;
    double clip = run->training->clip, norm = clip > 0 ? gradient_norm(run) : 0;
    if (!isfinite(sum_shards(run->losses) + norm)) {
        if (clip == 0 || ++run->skips > MOST_SKIPS)
            restart(run);
        return;
    }
    run->skips = 0;
    double warmth = MIN(1, (double)(run->adam.steps + 1) / WARM_UP_STEPS);
    adam_start_step(&run->adam, run->rate * warmth * MIN(1, 2 * (1 - done)), norm > clip ? clip / norm : 1);
    spread(run, adam_piece_count(&run->adam), update_piece);
}

/* Keeps the averaged weights unless they do worse on the held-out set than those already kept. */
static void check(Run *run)
{
    const Training *training = run->training;
    if (!kernel_all_finite(run->adam.average, training->weights->size)) {
        restart(run);
        return;
    }
    double loss = held_out_loss(run);
    if (training->held_out_shards == 0 || loss < run->result.loss) {
        memcpy(training->weights->block.data, run->adam.average, training->weights->size * sizeof(float));
        run->result.loss = loss;
        run->result.best_step = run->result.steps;
    }
    run->idle_checks++;
    if (training->held_out_shards == 0 || loss < run->loss_to_beat) {
        run->loss_to_beat = training->least_progress > 0 ? loss - training->least_progress
                                                         : loss * (1 - copysign(LEAST_PROGRESS, loss));
        run->idle_checks = 0;
    }
    work_progress(&training->work, (double)run->result.steps / (double)training->steps, loss);
}

static bool should_go_on(const Run *run)
{
    const Training *training = run->training;
    return run->result.steps < training->steps && run->restarts <= MOST_RESTARTS &&
           (run->idle_checks < PATIENCE || run->result.steps < training->least_steps) &&
           work_signal(&training->work) == WORK_GO_ON;
}

static void train(Run *run)
{
    size_t interval = (run->training->steps + CHECKS - 1) / CHECKS;
    run->result.loss = run->loss_to_beat = held_out_loss(run);
    while (should_go_on(run)) {
        for (size_t i = 0; i < interval && should_go_on(run); i++)
            step(run);
        check(run);
    }
}

static void measure(Tape *tape, const Training *training)
{
    tape_init(tape, training->weights);
    tape_start_learning(tape, NULL, NULL, (Random){0});
    training->loss(training->context, tape, (Shard){0});
}

bool training_run(const Training *training, TrainingResult *result, GError **error)
{
    Run run = {.training = training, .rate = training->rate};
    bool ready = adam_init(&run.adam, training->weights, error);
    for (size_t i = 0; ready && i < ADAM_SHARDS; i++) {
        measure(&run.tapes[i], training);
        ready = tape_reserve(&run.tapes[i], error);
    }
    if (ready)
        train(&run);
    for (size_t i = 0; i < ADAM_SHARDS; i++)
        tape_clear(&run.tapes[i]);
    adam_clear(&run.adam);
    *result = run.result;
    if (ready && work_signal(&training->work) == WORK_CANCELLED)
        return FAIL(error, ERROR_CANCELLED, "training was cancelled");
    return ready;
}

TrainingCost training_cost(const Training *training)
{
    /* Seconds on one core with AVX2, forward and backward together. */
    const double per_multiplication = 8e-11, per_float = 1e-9, per_tensor = 2e-6, per_weight = 3e-9;
    const double cores = 1.7, forward_share = 0.4;
    g_auto(Tape) tape;
    measure(&tape, training);
    double floats = (double)tape.capacity, weights = (double)training->weights->size;
    double shard = tape.multiplications * per_multiplication + (double)(tape.used + tape.reused) * per_float +
                   (double)tape.count * per_tensor;
    return (TrainingCost){.bytes = sizeof(float) * (ADAM_SHARDS * floats + (ADAM_BLOCKS + 1) * weights),
                          .step_seconds = (ADAM_SHARDS * shard + weights * per_weight) / cores,
                          .shard_seconds = (CHECKS + 1) * forward_share * shard / cores};
}
