/* Which kinds `auto` tries, told from the data's sizes and the time that it has. Private to core/compose. */
#pragma once

#include "core/evaluate/blend.h"
#include "core/models/model.h"

#define MOST_CANDIDATES BLEND_MAX_MEMBERS

typedef struct {
    const ModelKind *kind;
    const char *skipped; /* why it is not tried; NULL if it is */
    double seconds;      /* the time that it plans for */
    FitCost cost;
} Candidate;

/* Every kind that could be blended, in the order to try them. The first is never skipped. Returns how many.
 */
size_t candidates_list(const FitShape *shape, Candidate candidates[MOST_CANDIDATES]);
/* The shape that a candidate is given. It borrows `params`. */
FitShape candidate_shape(const FitShape *shape, double seconds, double params[MODEL_MAX_PARAMS]);
