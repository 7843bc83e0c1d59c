/* The stepwise search for orders of Hyndman and Khandakar (2008). */
#pragma once

#include "core/models/arima/estimate.h"

/* Inclusive ranges of each factor's order, then of the number of constants. */
typedef struct {
    size_t least[FACTOR_COUNT + 1], most[FACTOR_COUNT + 1];
} SearchRanges;

typedef struct {
    ArimaForm form;
    double score; /* AICc */
} ScoredForm;

/* Fills best[most] with the forms of the lowest AICc, best first, and returns how many; 0 if the sample is
 * too short for any. They have the period and differences of `shape`. */
size_t arima_search(const ArimaSample *sample, const ArimaForm *shape, const SearchRanges *ranges,
                    ScoredForm *best, size_t most);
