/* The copula's part across series. Private to this folder. */
#pragma once

#include "core/evaluate/copula.h"

/* Sets `factors` and `loadings`. Errors stay alike for about `memory` steps. */
bool factors_fit(Copula *copula, const Backtest *backtest, const float *scores, double memory,
                 GError **error);
