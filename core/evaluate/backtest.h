/* Rolling origins through the held-out steps, and what came after each. */
#pragma once

#include "core/models/model.h"
#include "core/series/holdout.h"

typedef struct {
    const Panel *panel;    /* borrowed */
    const int64_t *splits; /* borrowed */
    size_t horizon, season;
    size_t count;
    Origin *origins; /* [count] */
    double *actual;  /* [count][horizon], NaN where missing or past the series' end */
    double *scales;  /* [panel->track_count], from holdout_scales */
    /* How many independent errors all this is worth: forecasts from nearby origins miss the same shocks. */
    double independent;
    double seconds; /* that the fit planned for */
} Backtest;

/* Through the task's held-out steps. */
bool backtest_start(Backtest *backtest, const FitTask *task, GError **error);
/* The same for one whose first four members are set, with about `most` origins. */
bool backtest_roll(Backtest *backtest, size_t most, GError **error);
/* The same for a model that reads all series: they share their origins, which are as many as suit the time
 * that `held` was started with, and at most about as many as it has. */
bool backtest_roll_together(Backtest *backtest, const Backtest *held, const Fitted *model, GError **error);
void backtest_clear(Backtest *backtest);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Backtest, backtest_clear)

static inline size_t backtest_track(const Backtest *backtest, size_t origin)
{
    return (size_t)(backtest->origins[origin].track - backtest->panel->tracks);
}

/* The mean scaled absolute error of one origin's forecast, mean[horizon]; NaN if nothing can be compared. */
double backtest_origin_loss(const Backtest *backtest, size_t origin, const double *mean);
/* The same over all steps of all origins, for mean[count][horizon]. */
double backtest_loss(const Backtest *backtest, const double *mean);
