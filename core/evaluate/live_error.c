#include "core/evaluate/live_error.h"

#include <math.h>

/* Backtests flatter, so the first errors may raise what is expected, but only so far: the change may have
 * come before them. */
#define EARLY_WORTH 30
#define PROMISE_WORTH 15
#define MOST_FLATTERY 1.4
#define LIMIT 12.0
#define RECENT_WORTH 20

static double expected_error(const LiveError *live)
{
    double early = (live->early_sum + PROMISE_WORTH) / (live->early_worth + PROMISE_WORTH);
    return fmin(fmax(early, 1), MOST_FLATTERY);
}

void live_error_add(LiveError *live, double mean, double worth, double tolerated)
{
    double ratio = mean / expected_error(live);
    live->recent += fmin(worth / RECENT_WORTH, 1) * (ratio - live_error_ratio(live));
    /* No one step decides, however many series share its shock. The ceiling lets the flag fall soon after the
     * error does. */
    double rise = fmin(worth * (ratio - tolerated), LIMIT / 5);
    live->excess = fmin(fmax(live->excess + rise, 0), 1.5 * LIMIT);
    live->drifting = live->excess >= LIMIT || (live->drifting && live->excess > 0);
    if (live->early_worth < EARLY_WORTH) {
        live->early_sum += worth * mean;
        live->early_worth += worth;
    }
}
