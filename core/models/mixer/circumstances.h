/* What is known of every step of the lookback and the horizon alike: known covariates and the calendar. */
#pragma once

#include "core/models/mixer/design.h"

/* How a known covariate is brought to unit size. */
typedef struct {
    double centre;
    double scale; /* 0 where the items differ so much that each needs its own; infinite if it is not read */
} KnownScale;

/* [layout->known_count], from the steps before the splits. For g_free. */
KnownScale *known_scales_measure(const Panel *panel, const int64_t *splits);
/* Whether it changes often enough in the held-out steps for them to judge it, as a rare holiday does not. */
bool known_can_be_judged(const Panel *panel, const int64_t *splits, size_t channel);

size_t circumstances_width(const Design *design);
/* Fills one sample of out[lookback + horizon, samples, width]. Overwrites scratch[lookback + horizon]. */
void circumstances_read(const Design *design, const KnownScale *scales, const Panel *panel,
                        const Origin *origin, double *scratch, Tensor *out, size_t sample);
