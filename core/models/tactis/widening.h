/* A network is surer of itself than later data bears out. Each of its bands is therefore stretched about the
 * median, by the factor that makes it hold its share of the held-out values. */
#pragma once

#include "core/models/tactis/lessons.h"
#include "core/models/tactis/network.h"

typedef struct {
    double factors[2][MARGINAL_MEDIAN]; /* by Mark.between, then from the widest band inward */
} TactisWidening;

/* `scene` has its first four members set. Scores this many scenes. */
bool tactis_widening_fit(TactisWidening *widening, const TactisNetwork *network, const Lessons *lessons,
                         Scene scene, size_t scenes, uint64_t seed, GError **error);
/* quantiles[MARGINAL_KNOTS] are in the mark's frame. */
Marginal tactis_widening_apply(const TactisWidening *widening, const Mark *mark, const float *quantiles);
