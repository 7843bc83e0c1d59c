/* Whether a version's error has risen: Page's CUSUM on errors in units of what the backtest promised. */
#pragma once

#include <stdbool.h>

/* One error counts for no more than this many times the promised one. */
#define LIVE_ERROR_LARGEST 5

/* A zeroed one has seen nothing. */
typedef struct {
    double early_sum, early_worth; /* of the first errors */
    double recent;                 /* the fading mean of the errors over the expected one, less 1 */
    double excess;                 /* the CUSUM */
    bool drifting;                 /* from when that passes its limit until it is back at 0 */
} LiveError;

/* Adds a mean that is worth this many independent errors. Up to `tolerated` times the expected one, it drains
 * the CUSUM. */
void live_error_add(LiveError *live, double mean, double worth, double tolerated);

static inline double live_error_ratio(const LiveError *live)
{
    return 1 + live->recent;
}
