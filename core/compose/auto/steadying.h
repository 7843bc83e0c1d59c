/* Draws a blend toward what is usual for the series and for the items like it, the more so the fewer recent
 * values the series has, and adds what all items did a year before. Private to core/compose. */
#pragma once

#include "core/compose/auto/last_year.h"
#include "core/evaluate/backtest.h"
#include "core/models/boosted/peers.h"

/* A zeroed one changes nothing. */
typedef struct {
    double strength; /* how many recent values the usual course counts for */
    double echo;     /* the share of last year's rise that is expected again */
    size_t horizon;
    Peers peers;
    LastYear last_year;
} Steadying;

static inline bool steadying_acts(const Steadying *steadying)
{
    return steadying->strength > 0 || steadying->echo > 0;
}

/* Chooses the strength and the echo that do best with blended[backtest->count][horizon]. They are 0 unless
 * the items have a categorical attribute. */
bool steadying_choose(Steadying *steadying, const FitTask *task, const Backtest *backtest,
                      const double *blended, GError **error);
bool steadying_refit(Steadying *steadying, const Steadying *previous, const FitTask *task, GError **error);
size_t steadying_lookback(const Steadying *steadying);
/* Moves mean[horizon]. Where the blend declined, as for a single value, the usual course answers alone. */
void steadying_apply(const Steadying *steadying, const Panel *panel, const Origin *origin, double *mean);
void steadying_transfer(Archive *archive, Steadying *steadying);
void steadying_clear(Steadying *steadying);
