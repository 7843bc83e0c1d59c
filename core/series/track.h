/* Laying one series on a grid. */
#pragma once

#include "core/series/panel.h"

/* Fills the track's grid, extent and values, and returns the values for the caller to own. A series with no
 * full cell gives a track of length 0. */
double *track_lay(Track *track, const Series *series, const Layout *layout, int64_t until, GError **error);
/* The same on the grid's steps rather than its cells; see local_clock.h. */
double *track_lay_steps(Track *track, const Series *series, const Layout *layout, int64_t until,
                        GError **error);
