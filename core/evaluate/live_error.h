/* Whether a version's error has risen: Page's CUSUM on errors in units of the version's own bands. That unit
 * is what the backtest promised for that series and lead, and it follows a series that merely grows. */
#pragma once

#include <stdbool.h>

#include "core/evaluate/band_outcome.h"

/* A zeroed one has seen nothing. */
typedef struct {
    double early_sum, early_worth; /* of the first errors */
    double recent;                 /* the fading mean of the errors over the expected one, less 1 */
    double excess;                 /* the CUSUM */
    bool drifting;                 /* from when that passes its limit until it is back at 0 */
} LiveError;

/* Adds outcomes[count], which together are worth this many independent errors. */
void live_error_add(LiveError *live, const BandOutcome *outcomes, size_t count, double worth);

static inline double live_error_ratio(const LiveError *live)
{
    return 1 + live->recent;
}
