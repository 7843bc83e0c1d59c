/* The textbook methods, which know nothing of seasons or other series. The history must have a sale. */
#pragma once

#include "core/models/intermittent/demand.h"
#include "core/models/intermittent/history.h"

typedef struct {
    double size;
    double occurrence; /* of the interval between sales, or of their chance */
} SmoothingRates;

/* Croston (1972), with the correction of Syntetos and Boylan (2005). */
Demand croston_demand(const History *history, SmoothingRates rates);
/* Teunter, Syntetos and Babai (2011). */
Demand tsb_demand(const History *history, SmoothingRates rates);
