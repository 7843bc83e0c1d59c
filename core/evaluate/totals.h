/* Conformal tuning of a copula, so that the 80% bands of totals hold 80% of past totals. Correlations of
 * normal scores alone miss that where values are skewed or whole, or where all series share a bias. Each
 * changes the copula only as far as the evidence goes. */
#pragma once

#include "core/base/crew.h"
#include "core/evaluate/copula.h"
#include "core/models/marginal.h"

/* A backtest together with its forecasts. */
typedef struct {
    const Backtest *backtest;
    /* Fills out[horizon] for the origin at this position, on any thread. */
    Bounds (*marginals)(const void *context, size_t position, Marginal *out);
    const void *context;
    Crew *crew; /* may be NULL */
} Replay;

/* Adjusts the dependence between steps, for totals over time. */
bool totals_tune_steps(Copula *copula, const Replay *replay, GError **error);

/* A total over series gives one error a step however many series there are, and the held-out steps are too
 * few to show its rare shocks. So this starts a backtest that reaches back into the fitted steps, from
 * origins that all series share. It has none where there is no total to tune. splits[track_count] is filled,
 * and borrowed. */
bool totals_start_backtest(Backtest *deep, const Backtest *held, int64_t *splits, GError **error);
/* Adjusts the dependence between series, from a replay of that backtest. */
bool totals_tune_series(Copula *copula, const Replay *replay, GError **error);
