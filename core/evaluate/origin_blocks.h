/* Shares a pass over a backtest's origins among the crew. The blocks depend only on the backtest's size, so
 * sums that are kept for each block and then added in order do not depend on the number of threads. */
#pragma once

#include "core/base/crew_try.h"

enum { MOST_ORIGIN_BLOCKS = 32 };

typedef struct {
    size_t number;     /* below MOST_ORIGIN_BLOCKS */
    size_t first, end; /* positions of origins */
} OriginBlock;

/* 1 for a backtest that is too small to be worth waking a helper for. */
size_t origin_blocks_count(size_t origins, size_t horizon);
bool origin_blocks_try(Crew *crew, size_t origins, size_t horizon,
                       bool (*task)(void *context, OriginBlock block, GError **error), void *context,
                       GError **error);
