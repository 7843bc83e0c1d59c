/* What every reply with a forecast has in common. */
#pragma once

#include "api/forecast_query.h"
#include "api/formats/forecast_body.h"

/* Adds the reply's headers, and returns its body for reply_bytes. */
GBytes *forecast_render(Request *request, const Forecast *forecast, const ForecastParams *params,
                        const ForecastSource *source, GError **error);
/* Sets the whole reply. */
bool forecast_reply(Request *request, const Forecast *forecast, const ForecastParams *params,
                    const ForecastSource *source, GError **error);
