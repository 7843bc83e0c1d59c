/* The part of /metrics that is labelled by model. It takes only a brief lock, so it may run on the loop. */
#pragma once

#include "api/formats/output.h"
#include "service/service.h"

void model_metrics_write(Output *text, Service *service);
