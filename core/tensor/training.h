/* The one training loop. Its result depends on the task and the seed, and not on the number of threads,
 * unless time runs out. */
#pragma once

#include "core/base/work.h"
#include "core/tensor/adam.h"
#include "core/tensor/tape.h"

/* A few samples that one thread works through: a part of a batch, or of the held-out set. */
typedef struct {
    bool held_out;
    size_t number; /* among the held-out shards */
    Random random; /* for drawing the samples; a held-out shard gets the same each time */
} Shard;

typedef struct {
    /* The starting point. Ends as the weights of least held-out loss, or as the last if none is held out. */
    Weights *weights;
    /* Builds the mean loss of a shard, with the same shapes each time. Runs on several threads at once, and
     * on tapes that only measure. */
    Tensor *(*loss)(const void *context, Tape *tape, Shard shard);
    const void *context;
    size_t held_out_shards;
    size_t steps; /* planned, each of ADAM_SHARDS shards; the rate falls toward the last. 0 only scores */
    size_t least_steps; /* before early stopping */
    /* The fall in held-out loss that counts as progress, for a loss with no natural zero. 0 asks for a small
     * share of the loss instead. */
    double least_progress;
    double rate;
    /* The largest norm of a batch's gradient, or 0 for any. With one, a batch whose loss or gradient is not
     * finite is skipped, unless many are in a row. */
    double clip;
    uint64_t seed;
    Work work;
} Training;

typedef struct {
    double loss;      /* held-out, of the weights kept; NaN if none is held out */
    size_t best_step; /* at which those were reached */
    size_t steps;     /* taken */
} TrainingResult;

/* Fails only for lack of memory, or when cancelled. If the loss stops being finite, training resumes from the
 * weights kept, at a lower rate. */
bool training_run(const Training *training, TrainingResult *result, GError **error);

typedef struct {
    double bytes;         /* at the peak, with the weights */
    double step_seconds;  /* on two modest cores */
    double shard_seconds; /* for each held-out shard, over all the checks of a run */
} TrainingCost;

/* From sizes alone: reads only the weights' declarations and the loss. */
TrainingCost training_cost(const Training *training);
