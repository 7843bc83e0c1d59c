/* The distribution of one step's demand: nothing, or a sale of some size. */
#pragma once

#include "core/models/marginal.h"

typedef struct {
    double chance;          /* of a sale */
    double size, deviation; /* of a sale, given that there is one; a whole size is at least 1 */
    bool whole;
} Demand;

static inline double demand_mean(Demand demand)
{
    return demand.chance * demand.size;
}

/* Small whole sizes are 1 plus a negative binomial count. Others follow a gamma distribution. */
Marginal demand_marginal(Demand demand);
