/* What dashboards show around a forecast. Both block, and fail as service_forecast does. */
#pragma once

#include "service/forecasts.h"

/* forecast_steps_since, for this version and the stored data with the query's overlay. */
bool service_steps_since(Service *service, const char *model, int64_t version, const ForecastQuery *query,
                         int64_t since, size_t *steps, GError **error);
/* The attributes of these items (NULL-terminated), or of all if that is NULL, and no series. */
Snapshot *service_model_attributes(Service *service, const char *model, int64_t version,
                                   const char *const *items, GError **error);
