/* What a step's circumstances and the item's attributes add to the targets. The same small network serves
 * every step, so a holiday in the lookback teaches as much as one in the horizon. */
#pragma once

#include "core/features/trait_layer.h"
#include "core/models/mixer/design.h"

enum { INFLUENCE_CODE_WIDTH = 16, INFLUENCE_STATIC_WIDTH = 8 };

typedef struct {
    TraitLayer traits;
    Dense statics, first, second, in_window_units, in_series_units;
} Influence;

typedef struct {
    Tensor *circumstances; /* [lookback + horizon, samples, width]; NULL if there are only attributes */
    Tensor *traits;        /* [1, samples, traits->count], or NULL */
    Tensor *units;         /* [1, samples, targets] each series' deviation, in its window's frame */
} InfluenceInput;

/* Each is NULL if the design gives it nothing to read. */
typedef struct {
    Tensor *statics; /* [1, samples, INFLUENCE_STATIC_WIDTH] */
    Tensor *codes;   /* [lookback + horizon, samples, INFLUENCE_CODE_WIDTH] */
    Tensor *effects; /* [lookback + horizon, samples, targets], in the windows' frames; 0 at first */
} Influences;

Influence influence_declare(Weights *weights, const Design *design);
Influences influence_apply(Tape *tape, const Influence *influence, const Design *design,
                           InfluenceInput input);
