/* The parts of the copula's network that training and sampling share. */
#pragma once

#include "core/models/tactis/attentional.h"
#include "core/models/tactis/attentional_roster.h"

typedef struct {
    Roster roster;
    /* Starts with what the histogram models for each target: its level, or what op_guide gives. */
    Tensor *outcomes;
    Tensor *queries;    /* [1, targets, D] */
    Tensor *slot_codes; /* [1, slots, code_width] */
} Prepared;

Prepared attentional_prepare(Tape *tape, const Attentional *copula, const Tokens *tokens, Tensor *codes,
                             Tensor *levels);
/* The keys and values [2 D, 1, slots] of a layer, where `slot_levels` starts with a number for each slot. */
Tensor *attentional_memory(Tape *tape, const AttentionalLayer *layer, Tensor *slot_codes,
                           Tensor *slot_levels);
/* The queries that follow a layer, from those before it and what they recalled. */
Tensor *attentional_digest(Tape *tape, const Attentional *copula, size_t layer, Tensor *queries,
                           Tensor *recalled);
/* [1, targets, bins], when every level is known. */
Tensor *attentional_logits(Tape *tape, const Attentional *copula, const Prepared *prepared, Tensor *levels);
