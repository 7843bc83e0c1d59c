/* A forecast of one step as the ledger keeps it, and what is made of it once its actual is known. Pure. */
#pragma once

#include <stdint.h>

#include "core/evaluate/scores.h"

/* The band outside which an actual is an anomaly, unless another is asked for. */
#define ANOMALY_LEVEL 0.99

typedef struct {
    int64_t series; /* its id in the ledger */
    const char *item, *field;
    int64_t time;    /* the label of the step that was forecast */
    size_t lead;     /* steps from the origin, from 1 */
    int64_t version; /* the number of the version that made it */
    bool replayed; /* its origin was passed over in a bulk post, and it was made from the data up to there */
    Marginal forecast;        /* as it was served; a count's knots are rounded already */
    double own_low, own_high; /* the 80% band before recalibration */
    double scale;             /* MASE's divisor, or 0 */
    double actual;            /* NaN until it is known */
} LedgerEntry;

/* A zeroed one is empty. */
typedef struct {
    Scores scores;
    double excess; /* of the medians over the actuals */
    size_t replayed;
} LedgerTally;

void ledger_tally_add(LedgerTally *tally, const LedgerEntry *entry);
void ledger_tally_merge(LedgerTally *tally, const LedgerTally *other);

/* NaN where undefined. */
typedef struct {
    double mae, mase, wql, bias, coverage;
} LedgerScores;

LedgerScores ledger_tally_scores(const LedgerTally *tally);
/* From a version's report, which has no bias. */
LedgerScores ledger_promised_scores(const json_t *report);
/* A new object of points, replayed and those scores. */
json_t *ledger_tally_to_json(const LedgerTally *tally);

typedef struct {
    double low, median, high;
    /* The actual's distance from the median, in units of the band's reach on that side: above 1 exactly if it
     * is outside the band. */
    double severity;
} LedgerVerdict;

/* `score` is the normal score of the band's upper edge, as from ledger_band_score. */
LedgerVerdict ledger_judge(const LedgerEntry *entry, double score);
/* For the central band that should hold this share of the actuals. */
double ledger_band_score(double level);
