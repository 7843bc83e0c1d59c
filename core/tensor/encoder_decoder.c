#include "core/tensor/encoder_decoder.h"

#define DECAY 0.1F

EncoderDecoder encoder_decoder_declare(Weights *weights, SequenceDesign encoder, size_t cue_width,
                                       bool attends)
{
    size_t units = encoder.units;
    RecurrentCell cell = encoder.cell == SEQUENCE_GRU ? RECURRENT_GRU : RECURRENT_LSTM;
    EncoderDecoder layers = {.encoder = sequence_encoder_declare(weights, encoder), .attends = attends};
    layers.decoder = recurrent_declare(weights, cell, cue_width, units);
    if (attends)
        layers.query = dense_declare(weights, units, units, DENSE_INNER, 1, DECAY);
    layers.merge =
        dense_declare(weights, (attends ? 2 : 1) * units + cue_width, units, DENSE_INNER, 1, DECAY);
    return layers;
}

Tensor *encoder_decoder_apply(Tape *tape, const EncoderDecoder *layers, Tensor *source, Tensor *cues,
                              float dropout)
{
    Tensor *memory = sequence_encoder_apply(tape, &layers->encoder, source, dropout);
    Tensor *start = sequence_encoder_pool(tape, &layers->encoder, memory);
    Tensor *states = recurrent_apply(tape, layers->decoder, cues, start);
    if (layers->attends) {
        Tensor *queries = dense_apply(tape, layers->query, states);
        states = op_concat(tape, states, op_attend_steps(tape, queries, memory, memory));
    }
    return dense_apply_relu(tape, layers->merge, op_concat(tape, states, cues), dropout);
}
