/* Three regressions on the same summary of a series' history, shared by all series: for the chance of a sale,
 * its size, and how much that varies. Their priors make a seasonal TSB, which is what little data leaves. */
#pragma once

#include "core/models/intermittent/demand.h"
#include "core/models/intermittent/history.h"
#include "core/models/intermittent/regression.h"

typedef struct {
    double chance[REGRESSION_WIDTH], amount[REGRESSION_WIDTH], variance[REGRESSION_WIDTH];
} Hurdle;

extern const Hurdle hurdle_prior;

/* One step to forecast. The regressions correct the log odds, and the logs of the amount and its variance. */
typedef struct {
    double inputs[REGRESSION_WIDTH];
    double log_odds, amount, spread;
    double gain; /* scales the amount's correction, so that sizes which hardly vary are hardly moved */
} HurdleCase;

/* The history must have a sale, and `index` must lie after it. */
void hurdle_case(const History *history, int64_t index, size_t horizon, HurdleCase *out);
/* What the case's amount is multiplied by. */
double hurdle_amount_factor(const Hurdle *hurdle, const HurdleCase *step);
Demand hurdle_demand(const Hurdle *hurdle, const History *history, int64_t index, size_t horizon);

FitCost hurdle_cost(const FitShape *shape, size_t lookback);
/* Improves `hurdle` on a sample of the origins before the splits. */
bool hurdle_fit(Hurdle *hurdle, const HistorySettings *settings, const FitTask *task, GError **error);
