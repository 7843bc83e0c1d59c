/* Why a version forecasts what it does. It starts from forecast_select, as the forecast itself does, and is
 * as safe on any thread. */
#pragma once

#include "core/compose/forecast.h"

/* The most series that one page explains, which is fewer the longer the horizon is. */
size_t explanation_page(const Version *version);

/* A new object: the kind, a summary, other keys about the whole model, and `explanations`, with an entry for
 * each series of the request. Its query must not ask for totals, events or imputation. Sets *more if there is
 * a next page. */
json_t *explanation_compute(const ForecastRequest *request, const Snapshot *snapshot, bool *more,
                            GError **error);
