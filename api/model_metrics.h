/* The part of /metrics that is labelled by model. It takes only a brief lock, so it may run on the loop. */
#pragma once

#include "api/formats/output.h"
#include "service/service.h"

void model_metrics_write(Output *text, Service *service);

/* A metric's HELP and TYPE. The type follows from the name, as Prometheus' conventions have it. */
void metric_describe(Output *text, const char *name, const char *help);
