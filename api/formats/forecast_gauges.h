/* A forecast as Prometheus gauges; docs/dashboards.md lists them. Prometheus cannot hold the future, so each
 * sample stands at the present, with its lead time as a label. Pure, and safe on any thread. */
#pragma once

#include "core/compose/forecast.h"

#define GAUGE_MAX_LEADS 50

typedef struct {
    char text[PERIOD_TEXT_SIZE]; /* the label's value */
    Period period;
} GaugeLead;

typedef struct {
    GaugeLead leads[GAUGE_MAX_LEADS];
    size_t lead_count;          /* 0 for round ones that suit the horizon */
    const char *above, *below;  /* the thresholds as they were written; NULL for none */
    const char *model;          /* NULL leaves the label out */
    const Snapshot *attributes; /* may be NULL */
    int64_t now;                /* that the leads count from */
} GaugeOptions;

/* Adds a lead, unless it is there already. */
bool gauge_options_add_lead(GaugeOptions *options, const char *text, GError **error);

/* ERROR_UNPROCESSABLE if the forecast counts steps, or is shorter than one of the leads. */
GBytes *forecast_gauges(const Forecast *forecast, const ForecastQuery *query, const GaugeOptions *options,
                        GError **error);
