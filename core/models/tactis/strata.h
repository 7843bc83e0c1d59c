/* Turns a copula's draws into normal scores. Given enough paths, each draw is replaced by the middle of the
 * stratum of its rank (as in Stein 1987). That keeps the dependence, and makes the samples agree with the
 * quantiles even where the copula's own margins are not quite uniform. */
#pragma once

#include <stdint.h>

#include "core/base/error.h"

/* With fewer paths, ranks would say too little of the dependence. */
enum { STRATA_FEWEST_PATHS = 50 };

/* For one thread. */
typedef struct {
    size_t paths;
    float *scores;            /* [paths] by rank */
    uint32_t *starts, *order; /* [paths + 1], [paths] scratch */
} Strata;

bool strata_start(Strata *strata, size_t paths, GError **error);
void strata_clear(Strata *strata);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Strata, strata_clear)

/* Fills scores[paths] from one value's levels[paths], which lie inside (0, 1). */
void strata_score(const Strata *strata, const float *levels, float *scores);
