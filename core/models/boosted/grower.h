/* Growing a grove a stage at a time, for any loss, so that several can be kept in step. One thread at a time
 * may use a grower, and each stage may run on another. */
#pragma once

#include "core/models/boosted/booster.h"
#include "core/models/boosted/grove.h"

typedef struct {
    Boosting boosting; /* `least_leaf` is a sum of curvatures; `rounds` and `squared` are not read */
    double penalty;    /* on the square of a leaf's value */
    double row_share, column_share; /* drawn for each tree, and for each split */
    /* Fills gradients[outputs] and curvatures[outputs] of one row's loss. */
    void (*slopes)(const float *margins, size_t outputs, float target, float *gradients, float *curvatures);
} GrowerPlan;

typedef struct Grower Grower;

/* Borrows the examples, which need no weights. Every row's margins begin at start[outputs]. */
Grower *grower_new(const GrowerPlan *plan, const Examples *fitted, const float *start, size_t outputs,
                   GError **error);
void grower_free(Grower *grower);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Grower, grower_free)

/* Appends a tree for each output and round. Stops early, without an error, on any signal. Unless NULL,
 * contributions[fitted->count][outputs][width + 1] receives XGBoost's own for this stage, the bias last. */
bool grower_extend(Grower *grower, size_t rounds, const Work *work, Grove *grove, float *contributions,
                   GError **error);
