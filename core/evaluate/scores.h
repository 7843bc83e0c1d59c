/* Running totals of forecast errors, and the usual scores from them. A zeroed Scores is empty. */
#pragma once

#include <jansson.h>

#include "core/models/marginal.h"

typedef struct {
    double count, covered;
    double absolute, squared;
    double pinball, size;
    double scaled, scaled_count;
} Scores;

/* Ignores an actual that is NaN. `scale` is MASE's divisor, or 0 to leave the point out of MASE. */
void scores_add(Scores *scores, const Marginal *forecast, double actual, double scale);
void scores_merge(Scores *scores, const Scores *other);
/* A new object of mase and mae (of the median), mse (of the mean), wql (over the nine deciles) and coverage
 * (of the 80% band), with null for any that is undefined. */
json_t *scores_to_json(const Scores *scores);
/* A number of five digits, or null if it is not finite. */
json_t *score_to_json(double score);
