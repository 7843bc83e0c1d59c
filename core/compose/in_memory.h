/* Training and forecasting from a Snapshot that holds a whole dataset, such as a posted table. These answer
 * the core's Selections from it, as storage does from the disk. Pure, and safe on any thread. */
#pragma once

#include "core/compose/forecast.h"
#include "core/compose/train.h"

Catalog *in_memory_catalog(const Snapshot *whole, GError **error);
/* Trains on what `selection`, which is the Plan's, asks for. */
Version *in_memory_train(const Spec *spec, const Snapshot *whole, const Selection *selection,
                         const Work *work, GError **error);
Forecast *in_memory_forecast(const Version *version, const Snapshot *whole, const ForecastQuery *query,
                             GError **error);
