/* The copula's attention when every level is known. Masks are loop bounds, and the backward pass recomputes
 * the weights tile by tile, so memory is linear in the tokens. */
#pragma once

#include "core/models/tactis/attentional_roster.h"
#include "core/tensor/fast_math.h"

/* A term of a softmax, from its distance to the top. The floor keeps products clear of denormal numbers. */
FAST_INLINE float softmax_term(float below_top)
{
    return fast_exp(below_top < -40 ? -40 : below_top);
}

typedef enum { RECALL_EARLIER, RECALL_SEEN } Recall;

/* queries[1, targets, D] attend to memory[2 D, 1, slots], which is the keys and then the values. Gives
 * [1, targets, D], with zeros for a target that has nothing to recall. The scratch starts with the logarithm
 * of each softmax's denominator, [targets][heads]. */
Tensor *op_recall(Tape *tape, const Roster *roster, Tensor *queries, Tensor *memory, size_t heads,
                  Recall recall);
