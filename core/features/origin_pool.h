/* The origins that a network may learn from, or be judged on, numbered without being listed. An origin
 * stands for its whole item. Once built, any thread may read a pool. */
#pragma once

#include "core/base/random.h"
#include "core/features/window.h"

typedef struct {
    const Track *track;
    int64_t first;
    size_t before; /* origins in the earlier runs */
} OriginRun;

typedef struct {
    const Panel *panel;
    OriginRun *runs; /* at most one an item */
    size_t run_count;
    size_t size; /* origins */
} OriginPool;

/* The origins whose next step lies before a target's split. Those with less than a full lookback behind them
 * are left out where an item can spare them. */
bool origin_pool_of_fitted(OriginPool *pool, const Panel *panel, const int64_t *splits, size_t lookback,
                           GError **error);
/* The origins whose next step is held out. */
bool origin_pool_of_held_out(OriginPool *pool, const Panel *panel, const int64_t *splits, GError **error);
/* ERROR_UNPROCESSABLE if a network cannot learn from so few. */
bool origin_pool_suffices(const OriginPool *pool, GError **error);
void origin_pool_clear(OriginPool *pool);

/* What one target gives to either pool, which may be nothing. The second ignores the lookback. */
Span origins_fitted(const Track *track, int64_t split, size_t lookback);
Span origins_held_out(const Track *track, int64_t split, size_t lookback);

/* A random origin from one of `parts` equal parts of a pool that is not empty. Origins that lie in a gap are
 * avoided. */
Origin origin_pool_draw(const OriginPool *pool, size_t part, size_t parts, Random *random);

/* The origin moved back to where its newest document was first seen, if the pool holds that origin and the
 * document is about no later than its horizon. */
Origin origin_pool_at_arrival(const OriginPool *pool, Origin origin, size_t lookback, size_t horizon);
