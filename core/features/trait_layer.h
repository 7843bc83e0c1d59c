/* Items' attributes as a network's input: each number with a flag for its absence, and each category as a
 * learnt vector (an entity embedding). */
#pragma once

#include "core/features/traits.h"
#include "core/tensor/tape.h"

typedef struct {
    size_t numbers, categoricals;
    size_t table; /* the parameter that holds every category's vector */
    size_t width; /* of the result; 0 without traits */
} TraitLayer;

TraitLayer trait_layer_declare(Weights *weights, const Traits *traits);
/* Turns `encoded`, an input of [1, samples, traits->count] whose rows traits_encode filled, into
 * [1, samples, width], or NULL if that is 0. A learning pass now and then takes a category as unseen, so that
 * the vector for the unseen is learnt too. */
Tensor *trait_layer_apply(Tape *tape, const TraitLayer *layer, const Traits *traits, const Tensor *encoded);
