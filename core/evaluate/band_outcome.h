/* An actual beside the forecast that was made of it. */
#pragma once

#include <math.h>
#include <stddef.h>
#include <stdint.h>

typedef struct {
    int64_t time; /* of the step */
    size_t lead;  /* in steps, from 1 */
    double actual, median;
    double low, high; /* the version's own 0.1 and 0.9 quantiles, before any widening */
    double usual;     /* the mean error that the backtest promised for its series; 0 or NaN if unknown */
} BandOutcome;

/* The actual's distance from the median, over the band's reach on that side: above 1 exactly if it is outside
 * the band, and infinite if the band has no reach there. */
static inline double band_outcome_ratio(const BandOutcome *outcome)
{
    double miss = outcome->actual - outcome->median;
    double reach = miss > 0 ? outcome->high - outcome->median : outcome->median - outcome->low;
    return miss == 0 ? 0 : fabs(miss) / reach;
}
