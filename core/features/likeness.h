/* How alike two items are for one target, told from their attributes alone. An attribute counts for as much
 * as it helps to tell an item's level from the levels of the others. Immutable once learnt. */
#pragma once

#include "core/features/traits.h"
#include "core/series/panel.h"

/* Starts zeroed. */
typedef struct {
    size_t targets; /* 0 if no item had attributes to learn from */
    Traits traits;
    /* [targets][traits.count] the distance that another category adds, or one deviation of a number */
    double *weights;
} Likeness;

/* The levels are the tracks' centres. The work is bounded, however many items there are. */
bool likeness_learn(Likeness *likeness, const Panel *panel, GError **error);
/* How much `other` says of `item` falls as exp(-distance). What `item` lacks is not compared. */
double likeness_distance(const Likeness *likeness, size_t target, AttributeRow item, AttributeRow other);

static inline const double *likeness_weights(const Likeness *likeness, size_t target)
{
    return likeness->weights + target * likeness->traits.count;
}

void likeness_transfer(Archive *archive, Likeness *likeness);
void likeness_clear(Likeness *likeness);
