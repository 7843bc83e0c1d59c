/* The daemon's own metrics in Prometheus' text format. */
#pragma once

#include "api/formats/output.h"

/* A metric's HELP and TYPE. The type follows from the name, as Prometheus' conventions have it. */
void metric_describe(Output *text, const char *name, const char *help);
/* The same, and the one sample of a metric without labels. */
void metric_write(Output *text, const char *name, double value, const char *help);
