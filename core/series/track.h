/* Laying one series on a grid. Private to core/series. */
#pragma once

#include "core/series/panel.h"

/* Fills the track's grid, extent and values, and returns the values for the caller to own. A series with no
 * full cell gives a track of length 0. */
double *track_lay(Track *track, const Series *series, const Layout *layout, int64_t until, GError **error);
