/* Growing trees with XGBoost, on the calling thread alone. */
#pragma once

#include "core/base/work.h"
#include "core/models/boosted/forest.h"

typedef struct {
    size_t count, width;
    float *features;          /* [count][width], finite; NaN too for a grower */
    float *targets, *weights; /* [count], of about unit size */
} Examples;

void examples_clear(Examples *examples);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Examples, examples_clear)

typedef struct {
    size_t rounds, depth;
    double rate;
    double least_leaf; /* in rows that are forecast well */
    bool squared;      /* otherwise the loss is nearly the absolute error */
    uint32_t seed;
} Boosting;

/* With rows in `held_out`, stops once they no longer gain, and keeps the trees up to their least loss, which
 * may be none. Also stops, without an error, on any signal. `fitted` has rows. Unless NULL,
 * outputs[fitted->count] receives what XGBoost itself makes of those with all the trees that it grew. */
bool booster_grow(const Boosting *boosting, const Examples *fitted, const Examples *held_out,
                  const Work *work, Forest *forest, float *outputs, GError **error);
