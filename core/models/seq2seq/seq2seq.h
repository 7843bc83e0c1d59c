/* A recurrent or convolutional encoder with a recurrent decoder. docs/kinds/seq2seq.md describes it. */
#pragma once

#include "core/models/mixer/plan.h"

/* The others are the mixer's, in their places. */
enum { SEQ2SEQ_ENCODER = MIXER_BLOCKS, SEQ2SEQ_ATTENTION = MIXER_PARAM_COUNT, SEQ2SEQ_PARAM_COUNT };

extern const ModelKind seq2seq_kind;
