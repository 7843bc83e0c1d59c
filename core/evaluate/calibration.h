/* Turns any kind's point forecasts into distributions, from its errors on held-out steps:
 *
 *     quantile = point forecast + spread x series factor x step factor x shape(level)
 *
 * The spread (spread.h) puts the errors of all series and steps on one scale, so that they can be pooled. The
 * shape is the pooled errors' own quantiles. The step factors are conformal: they make the 80% band hold 80%
 * of the errors around each step. Each part leans on a cautious default while its errors are few. */
#pragma once

#include "core/evaluate/backtest.h"
#include "core/evaluate/spread.h"
#include "core/models/marginal.h"
#include "core/models/model.h"

/* The mean and the deviation of a field's values over all items. */
typedef struct {
    double centre, deviation;
} Crowd;

typedef struct {
    size_t horizon, season, track_count;
    double weights[SPREAD_FEATURES];
    double *usual_changes; /* [track_count], by Track.id: each series' mean change in training */
    float *series_factors; /* [track_count], by Track.id */
    float *foreseen;       /* [track_count], by Track.id, for volatility_measure */
    double *step_factors;  /* [horizon] */
    bool shrinks_jumps;    /* false in formats 1 and 2 */
    Marginal shape;
    size_t crowd_count; /* the target fields, or 0 unless attributes describe the items as of one family */
    Crowd *crowds;
} Calibration;

/* `points` are the forecasts from the backtest's origins, NaN where there is none. */
bool calibration_fit(Calibration *calibration, const Backtest *backtest, Points points, GError **error);
void calibration_transfer(Archive *archive, Calibration *calibration);
void calibration_clear(Calibration *calibration);

/* How many steps up to a series' last value calibration_apply reads. */
size_t calibration_lookback(const Calibration *calibration);
/* Fills out[steps] for the first steps of one origin's forecast. */
void calibration_apply(const Calibration *calibration, const Panel *panel, const Origin *origin,
                       Points points, size_t steps, Bounds bounds, Marginal *out);
