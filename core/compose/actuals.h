/* What it takes to judge a version's live forecasts: which series to watch, and what came true, on the steps
 * that the version forecasts. Pure. The version must be one that forecasts. */
#pragma once

#include "core/compose/forecast.h"
#include "core/series/grid.h"

typedef struct {
    bool irregular;
    Grid steps; /* whose labels its forecasts carry */
    size_t horizon;
    int64_t trained; /* the time of the newest target point that training saw */
} ForecastFrame;

ForecastFrame version_frame(const Version *version);

typedef struct {
    int64_t trained; /* the label of its last step that training saw; TIME_EARLIEST if it saw none */
    double scale;    /* MASE's divisor, as in the version's report; 0 if it saw none */
} SeriesPast;

SeriesPast version_series_past(const Version *version, const char *item, const char *field);

/* Of CatalogEntry, borrowed: at most `most` of the target series, by a hash of their names, so that the
 * choice hardly changes as series come and go. Those that have ended come last. *all is how many there are.
 */
GPtrArray *actuals_sample(const Version *version, const Catalog *catalog, size_t most, size_t *all);

/* As forecast_compute for a query with `history` and no sums, but without asking the model: an entry has only
 * its names, its history, `is_rate` and `ended`. */
Forecast *actuals_compute(const ForecastRequest *request, const Snapshot *snapshot, GError **error);
