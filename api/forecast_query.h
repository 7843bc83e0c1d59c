/* The query parameters of a forecast. */
#pragma once

#include "api/formats/forecast_gauges.h"
#include "api/formats/forecast_window.h"
#include "api/formats/format.h"
#include "api/server/request.h"
#include "core/compose/forecast.h"

/* Those that mean the same for a model and for a posted table. */
#define FORECAST_PARAMS \
    "quantiles", "samples", "as_of", "history", "above", "below", "format", "offset", "limit"
#define FORECAST_REPEATABLE "sum", "at", "lead"
#define MODEL_FORECAST_PARAMS "horizon", "version", "by", "from", "to", FORECAST_PARAMS
#define IMPUTE_PARAMS \
    "from", "to", "version", "quantiles", "samples", "as_of", "above", "below", "format", "offset", "limit"
#define SERIES_REPEATABLE "item", "field", "where"
#define IMPUTE_REPEATABLE SERIES_REPEATABLE, "at"

/* `query` borrows from the request and from `levels`, so this must not be copied. */
typedef struct {
    ForecastQuery query;
    double levels[FORECAST_MAX_LEVELS];
    Format format;
    bool has_range; /* a forecast's `from` or `to`; those of imputed values are the query's */
    ForecastRange range;
    bool chooses_history; /* the chart does, as none was asked for */
    GaugeOptions gauges;  /* the leads and the thresholds */
} ForecastParams;

/* VERSION_ACTIVE if none is given. Never blocks. */
bool forecast_version_read(const Request *request, int64_t *version, GError **error);
/* Adds `quantiles` to a query that has no levels yet. */
bool forecast_levels_read(const Request *request, ForecastParams *params, GError **error);
/* Reads all but `version`. May block, to learn how that version's dataset spells times. */
bool forecast_params_read(Request *request, int64_t version, bool imputes, ForecastParams *params,
                          GError **error);
/* Leaves out `item` and `field`, which name the table's columns, and `horizon`, which is the spec's. */
bool forecast_params_for_table(Request *request, const Timeline *timeline, ForecastParams *params,
                               GError **error);
