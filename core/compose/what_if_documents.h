/* A forecast with hypothetical documents, and what they do to it. */
#pragma once

#include "core/compose/forecast.h"

/* As forecast_compute, for a query whose overlay has documents. `snapshot` has the rest of the overlay, and
 * gets the documents too. Each entry has `mean_without`. Adds new strings to `warnings` for documents that
 * the model does not reach. */
Forecast *forecast_compute_what_if(const ForecastRequest *request, Snapshot *snapshot, GPtrArray *warnings,
                                   GError **error);
