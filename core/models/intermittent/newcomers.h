/* Series that have yet to sell, forecast by what others sold after as long a wait. */
#pragma once

#include "core/models/intermittent/demand.h"
#include "core/models/model.h"

#define NEWCOMER_WAITS 8

/* Entry w is for at least 2^w zeros, and fewer than twice that. A zeroed one forecasts nothing. */
typedef struct {
    double chance[NEWCOMER_WAITS], size[NEWCOMER_WAITS], deviation[NEWCOMER_WAITS];
} Newcomers;

Newcomers newcomers_fit(const FitTask *task);
/* For a series that is `zeros` zeros, at least one. */
Demand newcomers_demand(const Newcomers *newcomers, size_t zeros);
