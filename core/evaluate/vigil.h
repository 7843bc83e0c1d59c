/* All that is learnt from one version's live errors: how to widen its bands, whether it has drifted, and when
 * that calls for a training. Pure. docs/monitoring.md has the method. */
#pragma once

#include "core/evaluate/live_coverage.h"
#include "core/evaluate/live_error.h"

/* A zeroed one has seen nothing. Stored as it lies in memory. */
typedef struct {
    LiveCoverage coverage;
    LiveError error;
    int64_t newest; /* the time of the newest outcome, if `longest_lead` says that there was one */
    uint64_t longest_lead;
    uint64_t steps,
        arrivals;   /* that brought newer outcomes, since the start or the last call for a training */
    uint64_t calls; /* for a training, by it and by earlier versions, with no long calm between */
} Vigil;

/* For the version that takes over from that one. */
Vigil vigil_succeed(const Vigil *earlier);
/* Takes in what has arrived together, which it sorts and thins. Returns whether to train now. */
bool vigil_observe(Vigil *vigil, BandOutcome *outcomes, size_t count);
