/* The life and the tail of one series of the mirror. */
#include "storage/mirror.h"

bool series_is_live(const SeriesState *state)
{
    return (state->tail.count || state->chunks.count) &&
           (!state->ended || series_extent(state).last > state->ended);
}

bool series_shares_tail(const StoredSeries *series)
{
    return series->next.tail.times == series->now.tail.times;
}

void series_clear_tail(StoredSeries *series)
{
    if (!series_shares_tail(series))
        run_clear(&series->next.tail);
    series->next.tail = (Run){0};
}

bool series_add_to_tail(StoredSeries *series, Run run, GError **error)
{
    Run *tail = &series->next.tail;
    size_t count = tail->count + run.count;
    /* Readers see only the first `now.tail.count` points, so those after them may be written in place. */
    bool appends = count <= tail->capacity && run.times[0] > tail->times[tail->count - 1];
    if (appends || !series_shares_tail(series))
        return run_overlay(tail, run, error);
    g_auto(Run) copy = {0};
    if (!run_reserve(&copy, 2 * count, error) || !run_merge(&copy, *tail, run, error))
        return false;
    *tail = copy;
    copy = (Run){0};
    return true;
}
