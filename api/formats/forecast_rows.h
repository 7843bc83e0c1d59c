/* A forecast as a flat table. Pure, and safe on any thread. */
#pragma once

#include "api/formats/forecast_window.h"
#include "api/formats/format.h"

/* Series by series, or with a range, which may be NULL, in the order of time. */
GBytes *forecast_rows(const Forecast *forecast, const ForecastQuery *query, const ForecastRange *range,
                      Format format, GError **error);

/* For g_free: p10 for 0.1. */
char *quantile_column_name(double level);
