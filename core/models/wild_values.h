/* A few values that dwarf all others of their series, as the 3.4e38 or 2^63 that stands for a missing reading
 * does. Beside one, single precision cannot tell the others apart, so a network forecasts nonsense. */
#pragma once

#include "core/series/panel.h"

/* For a network's `fit`: ERROR_UNPROCESSABLE, naming the value, if any track has one too large to be real. */
bool wild_values_refuse(const Panel *panel, GError **error);
/* Whether one lies in the `lookback` steps up to `index`. */
bool wild_values_precede(const Track *track, int64_t index, size_t lookback);
/* For its `predict`: leaves to the fallback the origins whose item has one there. mean[count][horizon]. */
void wild_values_void(const Panel *panel, const Origin *origins, size_t count, size_t lookback,
                      size_t horizon, double *mean);
