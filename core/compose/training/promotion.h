/* Whether a retrained version takes over. Private to core/compose. */
#pragma once

#include "core/compose/train.h"
#include "core/compose/version/parts.h"

/* Compares `trained->version`, before its refit, with `active` on the held-out steps of `held` that are later
 * than the active version's data, and sets `promote` and `reason`. `active` may be NULL. */
bool promotion_decide(Trained *trained, const Backtest *held, const Version *active, const Snapshot *snapshot,
                      Crew *crew, GError **error);

/* Clearly worse is both: by a tenth, and by two standard errors. */
#define PROMOTION_WORSE_BY 1.1
#define PROMOTION_ERRORS 2

/* Takes `reason`, and returns true. */
static inline bool promotion_settle(Trained *trained, bool promote, char *reason)
{
    trained->promote = promote;
    trained->reason = reason;
    return true;
}
