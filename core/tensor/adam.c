#include "core/tensor/adam.h"

#include <string.h>

#include "core/tensor/kernels.h"

#define MEAN_SHARE 0.1F
#define SQUARE_SHARE 0.01F
#define EPSILON 1e-8F
/* The average spans about this share of the steps so far. */
#define AVERAGE_SPAN 0.15

enum { PIECE = 16384, AVERAGE_EVERY = 4 };

bool adam_init(Adam *adam, const Weights *weights, GError **error)
{
    *adam = (Adam){.weights = weights};
    if (!floats_take_scratch(&adam->memory, ADAM_BLOCKS * weights->size, error))
        return false;
    adam->values = adam->memory.data;
    adam->average = adam->values + weights->size;
    adam->mean = adam->average + weights->size;
    adam->square = adam->mean + weights->size;
    for (size_t shard = 0; shard < ADAM_SHARDS; shard++)
        adam->gradients[shard] = adam->square + (shard + 1) * weights->size;
    adam_restart(adam);
    return true;
}

void adam_restart(Adam *adam)
{
    size_t bytes = adam->weights->size * sizeof(float);
    memcpy(adam->values, adam->weights->block.data, bytes);
    memcpy(adam->average, adam->values, bytes);
    memset(adam->mean, 0, bytes);
    memset(adam->square, 0, bytes);
    adam->steps = 0;
}

void adam_clear(Adam *adam)
{
    floats_clear(&adam->memory);
}

static inline float mean_gradient(const Adam *adam, size_t i)
{
    float gradient = 0;
    for (size_t shard = 0; shard < ADAM_SHARDS; shard++)
        gradient += adam->gradients[shard][i] / ADAM_SHARDS;
    return gradient;
}

VECTORISED double adam_gradient_squares(const Adam *adam, size_t part, size_t parts)
{
    size_t first = part * adam->weights->size / parts, last = (part + 1) * adam->weights->size / parts;
    double squares = 0;
    for (size_t p = 0; p < adam->weights->count; p++) {
        const Parameter *parameter = &adam->weights->parameters[p];
        size_t from = MAX(first, parameter->offset);
        size_t to = MIN(last, parameter->offset + (parameter->frozen ? 0 : shape_size(parameter->shape)));
#pragma omp simd reduction(+ : squares)
        for (size_t i = from; i < to; i++) {
            double gradient = mean_gradient(adam, i);
            squares += gradient * gradient;
        }
    }
    return squares;
}

void adam_start_step(Adam *adam, double rate, double gradient_scale)
{
    double steps = (double)++adam->steps;
    adam->rate = (float)rate;
    adam->gradient_scale = (float)gradient_scale;
    adam->mean_correction = (float)(1 / (1 - pow(1 - MEAN_SHARE, steps)));
    adam->square_correction = (float)(1 / (1 - pow(1 - SQUARE_SHARE, steps)));
    if (steps * AVERAGE_SPAN <= AVERAGE_EVERY)
        adam->average_share = (float)MIN(1, 1 / (steps * AVERAGE_SPAN));
    else
        adam->average_share =
            adam->steps % AVERAGE_EVERY ? 0 : (float)(AVERAGE_EVERY / (steps * AVERAGE_SPAN));
}

size_t adam_piece_count(const Adam *adam)
{
    return (adam->weights->size + PIECE - 1) / PIECE;
}

VECTORISED static void update_range(Adam adam, const Parameter *parameter, size_t from, size_t to)
{
    float rate = adam.rate * parameter->pace, kept = 1 - rate * parameter->decay;
#pragma omp simd
    for (size_t i = from; i < to; i++) {
        float gradient = mean_gradient(&adam, i) * adam.gradient_scale;
        float mean = adam.mean[i] += MEAN_SHARE * (gradient - adam.mean[i]);
        float square = adam.square[i] += SQUARE_SHARE * (gradient * gradient - adam.square[i]);
        adam.values[i] = kept * adam.values[i] - rate * adam.mean_correction * mean /
                                                     (sqrtf(square * adam.square_correction) + EPSILON);
    }
    if (adam.average_share > 0)
        for (size_t i = from; i < to; i++)
            adam.average[i] += adam.average_share * (adam.values[i] - adam.average[i]);
}

void adam_update(const Adam *adam, size_t piece)
{
    for (size_t p = 0; p < adam->weights->count; p++) {
        const Parameter *parameter = &adam->weights->parameters[p];
        size_t from = MAX(piece * PIECE, parameter->offset);
        size_t to = MIN((piece + 1) * PIECE, parameter->offset + shape_size(parameter->shape));
        if (from < to && !parameter->frozen)
            update_range(*adam, parameter, from, to);
    }
}
