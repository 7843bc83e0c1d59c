#include "core/evaluate/live_error.h"

/* The mean error under a true 80% band, in its units: the same for normal and for Laplace errors. */
#define PROMISED 0.62
#define LARGEST_ERROR 3
/* Backtests flatter, so the first errors may raise what is expected, but only so far: the change may have
 * come before them. */
#define EARLY_WORTH 30
#define PROMISE_WORTH 15
#define MOST_FLATTERY 1.4
/* Errors up to this many times the expected one drain the CUSUM. */
#define TOLERATED 1.4
#define LIMIT 12.0
#define RECENT_WORTH 20

static double expected_error(const LiveError *live)
{
    double early = (live->early_sum + PROMISE_WORTH * PROMISED) / (live->early_worth + PROMISE_WORTH);
    return fmin(fmax(early, PROMISED), MOST_FLATTERY * PROMISED);
}

void live_error_add(LiveError *live, const BandOutcome *outcomes, size_t count, double worth)
{
    double mean = 0;
    for (size_t i = 0; i < count; i++)
        mean += fmin(band_outcome_ratio(&outcomes[i]), LARGEST_ERROR) / (double)count;
    double ratio = mean / expected_error(live);
    live->recent += fmin(worth / RECENT_WORTH, 1) * (ratio - live_error_ratio(live));
    /* No one step decides, however many series share its shock. The ceiling lets the flag fall soon after the
     * error does. */
    double rise = fmin(worth * (ratio - TOLERATED), LIMIT / 5);
    live->excess = fmin(fmax(live->excess + rise, 0), 1.5 * LIMIT);
    live->drifting = live->excess >= LIMIT || (live->drifting && live->excess > 0);
    if (live->early_worth < EARLY_WORTH) {
        live->early_sum += worth * mean;
        live->early_worth += worth;
    }
}
