/* Corrects a draft of the forecast by what is known of each step ahead: with the conditional mixing of
 * TSMixer-Ext, or with the recurrent encoder and decoder of seq2seq. */
#pragma once

#include "core/models/mixer/influence.h"
#include "core/tensor/encoder_decoder.h"

typedef struct {
    Dense align, to_latents, from_latents, to_hidden, from_hidden;
    Norm time_norm, feature_norm;
} HorizonMixer;

typedef struct {
    HorizonMixer mixer;
    EncoderDecoder recurrent;
    Dense output;
} Decoder;

Decoder decoder_declare(Weights *weights, const Design *design);
/* From history[channels, samples, lookback] and draft[targets, samples, horizon], gives what to add to the
 * draft, which is 0 at first. */
Tensor *decoder_apply(Tape *tape, const Decoder *decoder, const Design *design, Tensor *history,
                      Tensor *draft, Influences influences);
