/* Between signals laid out [channels, samples, time] and sequences laid out [steps, samples, width]. */
#pragma once

#include "core/tensor/tape.h"

/* Reads the first `channels` from the time `first` to the end, and round again as often as is needed. */
typedef struct {
    size_t channels, first;
    size_t steps, patch; /* each step takes `patch` times in a row */
} SignalCut;

/* [C, S, L] -> [steps, S, channels patch] */
Tensor *op_to_steps(Tape *tape, Tensor *x, SignalCut cut);

typedef struct {
    size_t channels; /* those beyond the sequence's width are zeros */
    size_t first, count;
    size_t reference; /* the mean of the sequence's first so many steps, which may be none, is subtracted */
    bool negated;
} SequenceCut;

/* [T, S, N] -> [channels, S, count] */
Tensor *op_to_signals(Tape *tape, Tensor *x, SequenceCut cut);
