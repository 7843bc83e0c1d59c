/* Which steps are held out of a fit, and the origins that roll through them. */
#pragma once

#include "core/series/panel.h"

/* How many steps to hold out when the user does not say: a horizon at least, and more where the series are
 * long, or too few to give many errors between them. */
size_t holdout_choose(const Panel *panel, size_t horizon);

/* splits[track_count]: `steps` before each target's own end, but a track keeps `least_kept` of its length. A
 * covariate splits where the first of its item's targets does. */
void holdout_split(const Panel *panel, size_t steps, double least_kept, int64_t *splits);

/* About `most` origins, evenly spaced from each target's split on, in order of item and index. For g_free. */
Origin *holdout_origins(const Panel *panel, const int64_t *splits, size_t most, size_t *count,
                        GError **error);

/* [track_count] what errors are divided by to compare them between series, as in MASE: the mean absolute
 * change over a season before the split, or over one step where that is 0 or unknown, or else 0. For g_free.
 */
double *holdout_scales(const Panel *panel, const int64_t *splits, size_t season, GError **error);
