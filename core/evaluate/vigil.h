/* All that is learnt from a model's live errors: how to widen its bands, whether it has drifted, and when
 * that calls for a training. Pure. docs/monitoring.md has the method. */
#pragma once

#include "core/evaluate/live_coverage.h"
#include "core/evaluate/live_error.h"

/* A zeroed one has seen nothing. Stored as it lies in memory. */
typedef struct {
    LiveCoverage coverage;
    /* Errors in units of the bands show a change soonest, but only until the bands have grown with the
     * series' movements. Those in the series' own units show it for good. */
    LiveError banded, plain;
    int64_t newest; /* the time of the newest outcome, if `longest_lead` says that there was one */
    uint64_t longest_lead;
    uint64_t steps,
        arrivals;   /* that brought newer outcomes, since the start or the last call for a training */
    uint64_t calls; /* for a training, by it and by earlier versions, with no long calm between */
} Vigil;

static inline bool vigil_is_drifting(const Vigil *vigil)
{
    return vigil->banded.drifting || vigil->plain.drifting;
}

/* The recent error over the expected one, by the measure that makes it larger. */
static inline double vigil_error_ratio(const Vigil *vigil)
{
    return fmax(live_error_ratio(&vigil->banded), live_error_ratio(&vigil->plain));
}

/* Whether a training that it has called for is still wanted. */
bool vigil_is_unsettled(const Vigil *vigil);
/* Whether it would have called for one, had its steps not come all at once. */
bool vigil_is_overdue(const Vigil *vigil);
/* For a version that starts afresh after that one. */
Vigil vigil_succeed(const Vigil *earlier);
/* Takes in what has arrived together, which it sorts and thins. Returns whether to train now. */
bool vigil_observe(Vigil *vigil, BandOutcome *outcomes, size_t count);
