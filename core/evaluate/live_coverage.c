#include "core/evaluate/live_coverage.h"

#include <glib.h>

#include "core/models/marginal.h"

#define NEUTRAL_BIN WIDENING_NOTCHES_PER_DOUBLING
#define WIDEST_BIN (COVERAGE_BINS - 2)
/* In independent errors: how many it takes to forget, and how many the backtest's word counts for. */
#define MEMORY 150
#define TRUST 10
/* Coverage within this many standard errors of nominal is put down to chance. */
#define CHANCE 2.5

static size_t bin_of(const BandOutcome *outcome)
{
    /* On the band's edge, as counts often are, an actual is no reason to narrow, even at the median. */
    if (outcome->actual == outcome->low || outcome->actual == outcome->high)
        return NEUTRAL_BIN;
    double bin = NEUTRAL_BIN + ceil(WIDENING_NOTCHES_PER_DOUBLING * log2(band_outcome_ratio(outcome)));
    return (size_t)fmin(fmax(bin, 0), COVERAGE_BINS - 1);
}

void coverage_tally_add(CoverageTally *tally, const BandOutcome *outcomes, size_t count, double worth)
{
    float fading = (float)exp(-worth / MEMORY);
    for (size_t bin = 0; bin < COVERAGE_BINS; bin++)
        tally->bins[bin] *= fading;
    for (size_t i = 0; i < count; i++)
        tally->bins[bin_of(&outcomes[i])] += (float)(worth / (double)count);
}

static double held_by(const CoverageTally *tally, size_t last_bin)
{
    double sum = 0;
    for (size_t bin = 0; bin <= last_bin; bin++)
        sum += tally->bins[bin];
    return sum;
}

/* Moves from `start` towards the conformal quantile: not at all while the coverage there could be chance, and
 * nearly all the way once it clearly is not. */
static size_t choose_bin(const CoverageTally *tally, size_t start)
{
    double total = held_by(tally, COVERAGE_BINS - 1);
    /* Faded errors vary less than their sum says: half as much, once the memory is full. */
    double variance = BAND_COVERAGE * (1 - BAND_COVERAGE) * (total * (1 - total / (2 * MEMORY)) + TRUST);
    double surprise = fabs(held_by(tally, start) - BAND_COVERAGE * total) / sqrt(variance);
    if (!(surprise > CHANCE))
        return start;
    size_t quantile = 0;
    while (quantile < WIDEST_BIN && held_by(tally, quantile) < BAND_COVERAGE * total)
        quantile++;
    double share = (1 - pow(CHANCE / surprise, 4)) * total / (total + TRUST);
    return (size_t)lround((double)start + share * ((double)quantile - (double)start));
}

Widening live_coverage_widening(const LiveCoverage *coverage)
{
    Widening widening;
    size_t pooled = choose_bin(&coverage->pooled, NEUTRAL_BIN);
    for (size_t group = 0; group < WIDENING_GROUPS; group++)
        widening.notches[group] =
            (signed char)((int)choose_bin(&coverage->groups[group], pooled) - NEUTRAL_BIN);
    return widening;
}
