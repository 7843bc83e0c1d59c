/* Which cycles the data really has. */
#pragma once

#include "core/series/panel.h"

/* out = values less their moving average over one period, of which there must be at least one. Near the ends
 * the window stops moving. Values may be NaN. */
void season_detrend(const double *values, size_t count, size_t period, double *out);

/* Evidence of a cycle of `period` steps, roughly in standard deviations: about 0 without one, and above 3
 * with one. Needs two cycles, and gives 0 with fewer. Values may be NaN. */
double season_evidence(const double *values, size_t count, size_t period);

/* The calendar's seasons that a fair share of the targets show , or if there are none, the
 * cycles that their autocorrelation reveals. Ascending; returns how many. */
size_t seasons_find(const Panel *panel, size_t seasons[GRID_MAX_SEASONS]);
