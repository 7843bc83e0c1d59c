/* Whether one model's losses on a backtest are lower than another's by more than chance. */
#pragma once

#include "core/evaluate/backtest.h"

typedef struct {
    double gain;   /* the share of the rival's loss that is saved */
    double score;  /* how unlikely that is by chance, in deviations of a normal; 0 if there is no telling */
    size_t groups; /* of origins, which count as independent */
} PairedGain;

/* From the losses of each origin, ours[count] and rival[count]. Nearby origins miss the same shocks, and so
 * do all series at one time, so origins are grouped into stretches of time, of two horizons at least. Where
 * those are too few, and `items_apart` says that what sets the models apart is each item's own, the groups
 * are items.
 */
PairedGain paired_gain(const Backtest *backtest, const double *ours, const double *rival, bool items_apart);
