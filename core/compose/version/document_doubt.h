/* An event's size is never known exactly, so the bands widen where documents move a forecast: a share of that
 * move is a second error, independent of the usual one. Private to core/compose. */
#pragma once

#include "core/evaluate/calibration.h"

/* Of a marginal that is not yet bounded. */
void document_doubt_widen(Marginal *marginal, double doubt);

/* Finds the share from the errors of a fitted calibration, and fits that again to the errors that the share
 * leaves. moved[origins][horizon] is by how much documents moved the points. */
bool document_doubt_fit(double *share, Calibration *calibration, const Backtest *backtest, Points points,
                        const double *moved, GError **error);
