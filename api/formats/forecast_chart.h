/* A forecast as a fan chart in SVG, with a plot for each entry. Pure, and safe on any thread. */
#pragma once

#include "api/formats/forecast_body.h"

#define CHART_QUANTILES "0.025,0.1,0.25,0.5,0.75,0.9,0.975"
#define CHART_SERIES 12
#define CHART_MAX_SERIES 48
/* The most history that a chart which chooses its own would show. */
#define CHART_HISTORY 1000
/* The picture needs nothing but its own styles. */
#define CHART_POLICY "default-src 'none'; style-src 'unsafe-inline'; sandbox"

/* With `chooses_history`, it shows only as much of the history as suits the horizon. */
GBytes *forecast_chart(const Forecast *forecast, const ForecastQuery *query, const ForecastSource *source,
                       bool chooses_history, GError **error);
