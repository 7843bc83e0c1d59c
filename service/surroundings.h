/* What dashboards show around a forecast. All block, and fail as service_forecast does. */
#pragma once

#include "service/forecasts.h"

/* Sets the query's `history` to reach back to `since`, or as far as FORECAST_MAX_HISTORY allows. */
bool service_reach_back(Service *service, const char *model, int64_t version, int64_t since,
                        ForecastQuery *query, GError **error);
/* Gives the entries that `query` imputed the actuals around them as their history, where those can be had. */
void service_surround_imputed(Service *service, const char *model, const ForecastQuery *query,
                              ServedForecast *served);
/* The attributes of these items (NULL-terminated), or of all if that is NULL, and no series. */
Snapshot *service_model_attributes(Service *service, const char *model, int64_t version,
                                   const char *const *items, GError **error);
