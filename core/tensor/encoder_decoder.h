/* A sequence encoder whose last state starts a recurrent decoder. The decoder is not fed its own output, so
 * training and use are alike. */
#pragma once

#include "core/tensor/sequence.h"

typedef struct {
    SequenceEncoder encoder;
    Recurrent decoder;
    bool attends; /* each of the decoder's states, over the encoder's (Luong et al. 2015) */
    Dense query, merge;
} EncoderDecoder;

EncoderDecoder encoder_decoder_declare(Weights *weights, SequenceDesign encoder, size_t cue_width,
                                       bool attends);
/* From source[T, S, encoder.inputs] and cues[H, S, cue_width], gives [H, S, encoder.units]. */
Tensor *encoder_decoder_apply(Tape *tape, const EncoderDecoder *layers, Tensor *source, Tensor *cues,
                              float dropout);
