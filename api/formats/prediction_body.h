/* Predicted outcomes as the body of a reply. */
#pragma once

#include "api/formats/format.h"
#include "core/compose/outcome/predictions.h"

typedef struct {
    const char *model, *task, *label;
    int64_t version;
    const double *levels; /* of a regression's quantiles */
    size_t level_count;
} PredictionSource;

GBytes *prediction_body(const Predictions *predictions, const PredictionSource *source, Format format,
                        GError **error);
