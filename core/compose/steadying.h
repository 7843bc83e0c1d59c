/* Draws a blend toward what is usual for the series and for the items like it, the more so the fewer recent
 * values the series has. Private to core/compose. */
#pragma once

#include "core/evaluate/backtest.h"
#include "core/models/boosted/peers.h"

/* A zeroed one changes nothing. */
typedef struct {
    double strength; /* how many recent values the usual course counts for */
    size_t horizon;
    Peers peers;
} Steadying;

/* Chooses the strength that does best with blended[backtest->count][horizon]. It is 0 unless the items have a
 * categorical attribute. */
bool steadying_choose(Steadying *steadying, const FitTask *task, const Backtest *backtest,
                      const double *blended, GError **error);
bool steadying_refit(Steadying *steadying, const Steadying *previous, const FitTask *task, GError **error);
size_t steadying_lookback(const Steadying *steadying);
/* Moves mean[horizon]. */
void steadying_apply(const Steadying *steadying, const Panel *panel, const Origin *origin, double *mean);
void steadying_transfer(Archive *archive, Steadying *steadying);
