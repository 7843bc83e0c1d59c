/* Online conformal calibration: the widening under which a version's recent 80% bands would have held 80% of
 * their actuals. It is shown the version's own bands, never the widened ones, so there is no feedback. */
#pragma once

#include "core/evaluate/band_outcome.h"
#include "core/evaluate/widening.h"

/* From a factor of 1/2 to one of 4, and a last bin for what no widening holds. */
#define COVERAGE_BINS (3 * WIDENING_NOTCHES_PER_DOUBLING + 2)

/* A fading histogram of the least widening that would have held each actual, in independent errors. */
typedef struct {
    float bins[COVERAGE_BINS];
} CoverageTally;

/* A zeroed one is empty. */
typedef struct {
    CoverageTally pooled, groups[WIDENING_GROUPS];
} LiveCoverage;

/* Adds outcomes[count], which together are worth this many independent errors. */
void coverage_tally_add(CoverageTally *tally, const BandOutcome *outcomes, size_t count, double worth);
Widening live_coverage_widening(const LiveCoverage *coverage);
