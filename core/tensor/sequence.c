#include "core/tensor/sequence.h"

const char *const sequence_cell_names[] = {"lstm", "gru", "cnn", "cnn_lstm", NULL};
const char *const sequence_pooling_names[] = {"last", "attention", NULL};

/* Each convolution's dilation is this many times the last one's, so that together they skip no step. */
enum { TAPS = 3 };
#define WEIGHT_DECAY 0.1F

Recurrent recurrent_declare(Weights *weights, RecurrentCell cell, size_t inputs, size_t units)
{
    size_t gates = (cell == RECURRENT_LSTM ? 4 : 3) * units;
    Recurrent layer = {.cell = cell};
    layer.input = weights_add(weights, dense_weight((Shape){1, inputs, gates}, inputs, 0.7F, WEIGHT_DECAY));
    layer.state = weights_add(weights, dense_weight((Shape){1, units, gates}, units, 0.7F, WEIGHT_DECAY));
    /* The gate that keeps the past is raised, so that some units start out with a long memory and some with a
     * short one. */
    layer.bias =
        weights_add(weights, (Parameter){.shape = {1, 1, 4 * units},
                                         .pace = 1,
                                         .raised = {(cell == RECURRENT_LSTM ? 1 : 2) * units, units, 3}});
    return layer;
}

Tensor *recurrent_apply(Tape *tape, Recurrent layer, Tensor *x, Tensor *start)
{
    RecurrentWeights weights = {tape_parameter(tape, layer.input), tape_parameter(tape, layer.state),
                                tape_parameter(tape, layer.bias)};
    return op_recur(tape, layer.cell, x, weights, start);
}

static size_t convolutions_of(SequenceDesign design)
{
    if (design.cell != SEQUENCE_CNN)
        return design.cell == SEQUENCE_CNN_LSTM;
    size_t count = 1;
    for (size_t seen = TAPS; seen < design.steps && count < SEQUENCE_MOST_CONVOLUTIONS; seen *= TAPS)
        count++;
    return count;
}

SequenceEncoder sequence_encoder_declare(Weights *weights, SequenceDesign design)
{
    SequenceEncoder encoder = {design, convolutions_of(design), .query = 0};
    size_t width = design.inputs;
    for (size_t i = 0; i < encoder.convolution_count; i++, width = design.units) {
        /* Those after the first add to their input, and start small. */
        Parameter taps =
            dense_weight((Shape){TAPS, width, design.units}, TAPS * width, i ? 0.5F : 1, WEIGHT_DECAY);
        encoder.convolutions[i].weight = weights_add(weights, taps);
        encoder.convolutions[i].bias =
            weights_add(weights, (Parameter){.shape = {1, 1, design.units}, .pace = taps.pace});
    }
    if (design.cell != SEQUENCE_CNN)
        encoder.recurrent = recurrent_declare(
            weights, design.cell == SEQUENCE_GRU ? RECURRENT_GRU : RECURRENT_LSTM, width, design.units);
    /* Starts as the mean over the steps. The pace makes up for the scaling of the scores. */
    if (design.pooling == POOL_ATTENTION)
        encoder.query = weights_add(
            weights, (Parameter){.shape = {1, 1, design.units}, .pace = sqrtf((float)design.units)});
    return encoder;
}

Tensor *sequence_encoder_apply(Tape *tape, const SequenceEncoder *encoder, Tensor *x, float dropout)
{
    for (size_t i = 0, dilation = 1; i < encoder->convolution_count; i++, dilation *= TAPS) {
        Dense taps = encoder->convolutions[i];
        Tensor *found = op_causal_convolution(tape, x, tape_parameter(tape, taps.weight),
                                              tape_parameter(tape, taps.bias), dilation);
        x = i ? op_residual(tape, x, found, dropout) : op_dropout(tape, found, dropout);
    }
    return encoder->design.cell == SEQUENCE_CNN ? x : recurrent_apply(tape, encoder->recurrent, x, NULL);
}

Tensor *sequence_encoder_pool(Tape *tape, const SequenceEncoder *encoder, Tensor *states)
{
    if (encoder->design.pooling == POOL_LAST)
        return op_steps(tape, states, states->shape.outer - 1, 1);
    return op_attend_steps(tape, tape_parameter(tape, encoder->query), states, states);
}
