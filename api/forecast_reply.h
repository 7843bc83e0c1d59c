/* What every reply with a forecast has in common. These block. */
#pragma once

#include "api/forecast_query.h"
#include "api/formats/forecast_body.h"
#include "service/forecasts.h"

/* service_forecast for the request's model, with as much history as the range or the chart needs. */
bool forecast_serve(Request *request, int64_t version, ForecastParams *params, ServedForecast *served,
                    GError **error);
/* Adds the reply's headers, and returns its body for reply_bytes. */
GBytes *forecast_render(Request *request, const Forecast *forecast, const ForecastParams *params,
                        const ForecastSource *source, GError **error);
/* Sets the whole reply. */
bool forecast_reply(Request *request, const Forecast *forecast, const ForecastParams *params,
                    const ForecastSource *source, GError **error);
