/* The labels of a forecast's series in Prometheus' text format. */
#pragma once

#include "api/formats/forecast_gauges.h"
#include "api/formats/output.h"

/* name="value", after a comma unless it comes first. Nothing if the value is NULL or empty, which Prometheus
 * takes for absent. */
void gauge_label(Output *output, const char *name, const char *value);
/* Those that tell this entry from the others, and its item's attributes, without braces. There is at least
 * one. */
void gauge_labels(Output *output, const ForecastEntry *entry, const ForecastQuery *query,
                  const GaugeOptions *options);
