/* A request's changes that a model would pass over in silence, so that nobody mistakes an unchanged forecast
 * for an answer. */
#pragma once

#include "core/compose/version.h"
#include "core/series/overlay.h"

/* `catalog` is of the stored series of at least the items that the overlay names, and `newest` the time of
 * the newest stored target point. Adds new strings to `warnings` for what depends on how the training came
 * out. ERROR_NOT_FOUND for a mask of an unknown item or field, and for points that have none of the model's
 * fields; ERROR_UNPROCESSABLE for one item's points of a shared covariate. */
bool overlay_review(const Overlay *overlay, const Version *version, const Catalog *catalog, int64_t newest,
                    GPtrArray *warnings, GError **error);
