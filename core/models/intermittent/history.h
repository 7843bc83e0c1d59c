/* What one series' newest steps say about its demand. */
#pragma once

#include "core/models/intermittent/profile.h"

#define HISTORY_RATES 4
#define HISTORY_SEASONS 2
#define HISTORY_LONGEST_SEASON 2016

typedef struct {
    size_t lookback;
    size_t seasons[HISTORY_SEASONS]; /* ascending */
    size_t season_count;
    SharedProfile shared;
} HistorySettings;

/* An amount is a sale's size less `floor`. */
typedef struct {
    const HistorySettings *settings;
    const double *values; /* [count] the track's, or `cleaned`; NaN where missing, but never the last */
    size_t count;
    int64_t first; /* the grid index of values[0] */
    double present, sales;
    double since_first, since_last; /* values from the first sale on, and after the last */
    bool whole;
    bool steady;  /* never 0, and so far from it that a sale is certain */
    double floor; /* 0.5 for whole values, which keeps an amount positive and lets it vary more; or else 0 */
    double chance, amount;
    double variation, spread; /* the amounts' relative deviation around their mean, and around their season */
    /* How the newest steps differ from all, season aside, from the fastest smoothing to the slowest. */
    double log_odds[HISTORY_RATES], log_amounts[HISTORY_RATES];
    double *chance_effects[HISTORY_SEASONS], *amount_effects[HISTORY_SEASONS]; /* [the season's period] */
    /* [count] scratch; `chances` owns the memory of all the arrays */
    double *chances, *factors, *residuals, *cleaned;
} History;

/* Can be read into many times. Borrows the settings. */
History history_new(const HistorySettings *settings);
void history_clear(History *history);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(History, history_clear)

/* False if there are no values up to the origin, or a negative one. Without sales, it stops at counting. */
bool history_read(History *history, const Origin *origin);

/* What is usual for a step's place in the seasons. */
typedef struct {
    double chance;
    double factor; /* of the amount */
} Usual;

/* By the shared profile, and the first `seasons` of the series' own. */
Usual history_usual(const History *history, int64_t index, size_t seasons);
