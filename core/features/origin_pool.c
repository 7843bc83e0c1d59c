#include "core/features/origin_pool.h"

#include "core/base/memory.h"
#include "core/base/order.h"

enum { MOST_DRAWS = 16, FEWEST_ORIGINS = 4 };

Span origins_fitted(const Track *track, int64_t split, size_t lookback)
{
    int64_t spared = MIN((int64_t)lookback - 1, (split - track->first) / 4);
    return (Span){track->first + spared, split - 1};
}

Span origins_held_out(const Track *track, int64_t split, size_t lookback G_GNUC_UNUSED)
{
    return (Span){MAX(split - 1, track->first), track_end(track) - 1};
}

static bool fill(OriginPool *pool, const Panel *panel, const int64_t *splits, size_t lookback,
                 Span (*origins_of)(const Track *, int64_t, size_t), GError **error)
{
    *pool = (OriginPool){.panel = panel, .runs = TRY_NEW(OriginRun, panel->item_count, error)};
    for (size_t i = 0; pool->runs && i < panel->item_count; i++) {
        const PanelItem *item = &panel->items[i];
        Span all = {INT64_MAX, INT64_MIN};
        for (size_t k = 0; k < item->track_count && panel_is_target(panel, &item->tracks[k]); k++) {
            Span own = origins_of(&item->tracks[k], splits[&item->tracks[k] - panel->tracks], lookback);
            if (own.first < own.end)
                all = (Span){MIN(all.first, own.first), MAX(all.end, own.end)};
        }
        if (all.first < all.end) {
            pool->runs[pool->run_count++] = (OriginRun){item->tracks, all.first, pool->size};
            pool->size += (size_t)(all.end - all.first);
        }
    }
    return pool->runs != NULL;
}

bool origin_pool_of_fitted(OriginPool *pool, const Panel *panel, const int64_t *splits, size_t lookback,
                           GError **error)
{
    return fill(pool, panel, splits, lookback, origins_fitted, error);
}

bool origin_pool_of_held_out(OriginPool *pool, const Panel *panel, const int64_t *splits, GError **error)
{
    return fill(pool, panel, splits, 0, origins_held_out, error);
}

bool origin_pool_suffices(const OriginPool *pool, GError **error)
{
    return pool->size >= FEWEST_ORIGINS ||
           FAIL(error, ERROR_UNPROCESSABLE,
                "a network needs at least %d windows to learn from, and the data gives %zu; post more "
                "history, or use the kind seasonal_naive",
                FEWEST_ORIGINS, pool->size);
}

void origin_pool_clear(OriginPool *pool)
{
    g_clear_pointer(&pool->runs, g_free);
}

/* The last run that starts at or before this origin's number, and this item. */
static const OriginRun *find_run(const OriginPool *pool, size_t number, size_t item)
{
    const OriginRun *runs = pool->runs;
    size_t started =
        COUNT_LEADING(k, pool->run_count, runs[k].before <= number && runs[k].track->item <= item);
    return &runs[MAX(started, 1) - 1];
}

static bool has_target_at(const Panel *panel, const PanelItem *item, int64_t index)
{
    for (size_t k = 0; k < item->track_count && panel_is_target(panel, &item->tracks[k]); k++) {
        const Track *track = &item->tracks[k];
        if (index >= track->first && index < track_end(track) && !isnan(track->values[index - track->first]))
            return true;
    }
    return false;
}

Origin origin_pool_draw(const OriginPool *pool, size_t part, size_t parts, Random *random)
{
    for (size_t draw = 1;; draw++) {
        size_t number = (part * pool->size + random_below(random, pool->size)) / parts;
        const OriginRun *run = find_run(pool, number, SIZE_MAX);
        int64_t index = run->first + (int64_t)(number - run->before);
        if (draw == MOST_DRAWS || has_target_at(pool->panel, &pool->panel->items[run->track->item], index))
            return origin_at(pool->panel, run->track, index);
    }
}

Origin origin_pool_at_arrival(const OriginPool *pool, Origin origin, size_t lookback, size_t horizon)
{
    const Document *newest;
    if (origin_documents(pool->panel, &origin, lookback, 1, &newest) == 0)
        return origin;
    int64_t unseen =
        MAX(origin.index - (int64_t)lookback, find_run(pool, SIZE_MAX, origin.track->item)->first - 1);
    if (origin_at(pool->panel, origin.track, unseen).issued >= newest->time)
        return origin;
    Origin seen = origin;
    while (seen.index - unseen > 1) {
        Origin middle = origin_at(pool->panel, origin.track, unseen + (seen.index - unseen) / 2);
        if (middle.issued >= newest->time)
            seen = middle;
        else
            unseen = middle.index;
    }
    return grid_index(&origin.track->grid, newest->about) - seen.index <= (int64_t)horizon ? seen : origin;
}
