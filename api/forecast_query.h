/* The query parameters of a forecast. */
#pragma once

#include "api/formats/format.h"
#include "api/request.h"
#include "core/compose/forecast.h"

/* `query` borrows from the request and from `levels`, so this must not be copied. */
typedef struct {
    ForecastQuery query;
    double levels[FORECAST_MAX_LEVELS];
    Format format;
} ForecastParams;

/* Reads all but `version`. May block, to learn how that version's dataset spells times. */
bool forecast_params_read(Request *request, int64_t version, ForecastParams *params, GError **error);
