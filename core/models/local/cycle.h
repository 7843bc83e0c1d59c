/* A season's shape by classical decomposition: the mean deviation of each phase from a moving average, shrunk
 * toward none as far as noise explains it (Miller and Williams 2003). */
#pragma once

#include "core/models/local/local.h"

typedef enum { SEASON_NONE, SEASON_ADDED, SEASON_MULTIPLIED, SEASON_FORMS } SeasonForm;

/* Where the shape drifts, which cycles count most. */
typedef enum { CYCLE_EARLIEST, CYCLE_LATEST } CycleEnd;

/* Whether there are two cycles, and values enough to tell a shape from noise. */
bool cycle_is_possible(Stretch series, size_t period);

/* Fills indices[period], by grid index modulo the period: around 1 for `ratios`, which need positive values,
 * and otherwise around 0. Returns the evidence of a season, roughly in standard deviations. */
double cycle_estimate(Stretch series, size_t period, bool ratios, CycleEnd end, double *indices);

/* Fills adjusted[series.count], which may be the series' own values. */
void cycle_remove(Stretch series, size_t period, bool ratios, const double *indices, double *adjusted);
