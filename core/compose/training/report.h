/* Scores of a version beside seasonal naive's on the same steps. Private to core/compose. */
#pragma once

#include "core/compose/version/outlook.h"
#include "core/evaluate/scores.h"

/* A zeroed one is empty. */
typedef struct {
    Scores model, baseline;
    size_t origins;
    double
        *losses; /* borrowed; unless NULL, it receives each origin's scaled quantile loss, over its steps */
} Report;

/* Scores the outlook's forecasts against its panel. scales[track_count] are MASE's divisors. Unless it is
 * NULL, normal_scores[count][horizon] receives where each actual fell in its forecast, or NaN. */
bool report_add(Report *report, const Outlook *outlook, const double *scales, float *normal_scores,
                GError **error);
/* These two leave `losses` alone. */
void report_merge(Report *report, const Report *other);
void report_transfer(Archive *archive, Report *report);
json_t *report_to_json(const Report *report);
