/* Turns a version's fitted model into distributions and joint paths, from its forecasts of the held-out
 * steps. Private to core/compose. */
#pragma once

#include "core/compose/training/report.h"

/* Given the version's two fitted models, sets its calibrations and copula, and adds its scores to `report`.
 */
bool evaluation_run(Version *version, const Backtest *held, Crew *crew, Report *report, GError **error);
