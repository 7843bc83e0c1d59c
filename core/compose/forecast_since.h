/* From a time to the length of history that reaches back to it. */
#pragma once

#include "core/compose/forecast.h"

/* A `history` with which each series of the catalog, as `query` sees it, has all its actuals from `since` on.
 * It may be more than is needed, and more than FORECAST_MAX_HISTORY. `newest` is as for forecast_select. */
size_t forecast_steps_since(const Version *version, const Catalog *catalog, int64_t newest,
                            const ForecastQuery *query, int64_t since);
