/* How errors move together, as a Gaussian copula over their normal scores. Without it the bands of totals are
 * several times too narrow. The correlation of two errors is a product of two parts:
 *
 *   across steps:   score = sqrt(lasting) x one draw for the path + sqrt(1 - lasting) x a Markov chain
 *   across series:  score = loadings . common factors + a part of the series' own
 */
#pragma once

#include "core/evaluate/backtest.h"

#define COPULA_MAX_FACTORS 9

typedef struct {
    size_t horizon, track_count, factors;
    double lasting;
    double *links; /* [horizon] the chain's correlation with its previous step */
    /* [track_count + 1][factors], by Track.id; the last row is for new series. A row's squares sum to 1 or
     * less. */
    float *loadings;
} Copula;

/* scores[count][horizon] are the normal scores of the backtest's actuals under their forecasts, or NaN. */
bool copula_fit(Copula *copula, const Backtest *backtest, const float *scores, GError **error);
void copula_transfer(Archive *archive, Copula *copula);
void copula_clear(Copula *copula);
