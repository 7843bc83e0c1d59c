/* The query parameters of a forecast. */
#pragma once

#include "api/formats/format.h"
#include "api/request.h"
#include "core/compose/forecast.h"

/* Those that mean the same for a model and for a posted table, besides the repeatable `sum`. */
#define FORECAST_PARAMS \
    "quantiles", "samples", "as_of", "history", "above", "below", "format", "offset", "limit"

/* `query` borrows from the request and from `levels`, so this must not be copied. */
typedef struct {
    ForecastQuery query;
    double levels[FORECAST_MAX_LEVELS];
    Format format;
} ForecastParams;

/* Reads all but `version`. May block, to learn how that version's dataset spells times. */
bool forecast_params_read(Request *request, int64_t version, ForecastParams *params, GError **error);
/* Leaves out `item` and `field`, which name the table's columns, and `horizon`, which is the spec's. */
bool forecast_params_for_table(Request *request, const Timeline *timeline, ForecastParams *params,
                               GError **error);
