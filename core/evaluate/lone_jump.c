#include "core/evaluate/lone_jump.h"

#include <math.h>

#include "core/base/memory.h"

/* How many times larger than any other change, and than how many others at least. */
#define DOMINANCE 10
#define LEAST_CHANGES 48
/* Fewer values at the new level could be a spike, or the start of something. */
#define SETTLING_STEPS 3
/* Models misread a part of a jump as trend or season, so that much of it stays a sign of error. */
#define MISREAD 0.1
/* No more than volatility_window, so that every forecast has read them. */
#define RECENT_STEPS 128

/* The positions of the first and the last value that move; both 0 if there is no jump. */
typedef struct {
    size_t first, last;
} LoneJump;

static double change_at(const double *values, size_t count, size_t k)
{
    return k > 0 && k < count ? fabs(values[k] - values[k - 1]) : 0;
}

/* A jump within a step that averages its points shows as two changes, so the larger neighbour goes with it.
 */
static LoneJump find_jump(const double *values, size_t count)
{
    size_t largest = 0, others = 0;
    double size = 0, rival = 0;
    for (size_t k = 1; k < count; k++) {
        if (change_at(values, count, k) > size) {
            size = change_at(values, count, k);
            largest = k;
        }
    }
    if (largest == 0)
        return (LoneJump){0};
    double before = change_at(values, count, largest - 1), after = change_at(values, count, largest + 1);
    LoneJump jump = {largest - (before > fmax(after, 0)), largest + (after > 0 && after >= fmax(before, 0))};
    double net = fabs(values[jump.last] - values[jump.first - 1]);
    for (size_t k = 1; k < count && net > DOMINANCE * rival; k++) {
        double change = change_at(values, count, k);
        if ((k >= jump.first && k <= jump.last) || isnan(change))
            continue;
        rival = change > rival ? change : rival;
        others++;
    }
    /* A spike comes back, and so moves far less in all than in one step. */
    return others >= LEAST_CHANGES && net > DOMINANCE * rival && 2 * net > size ? jump : (LoneJump){0};
}

static bool has_settled(LoneJump jump, size_t count)
{
    return jump.last > 0 && jump.last + SETTLING_STEPS <= count;
}

bool lone_jump_is_recent(const Origin *origin)
{
    double values[RECENT_STEPS];
    track_copy(origin->track, origin->index + 1 - RECENT_STEPS, RECENT_STEPS, values);
    return has_settled(find_jump(values, RECENT_STEPS), RECENT_STEPS);
}

void lone_jump_shrink(double *values, size_t count)
{
    LoneJump jump = find_jump(values, count);
    if (!has_settled(jump, count))
        return;
    double old_level = values[jump.first - 1];
    for (size_t k = 0; k < jump.last; k++)
        values[k] += (1 - MISREAD) * (values[jump.last] - (k < jump.first ? old_level : values[k]));
}

size_t *lone_jump_clear_steps(const Backtest *backtest, GError **error)
{
    const Panel *panel = backtest->panel;
    g_autofree LoneJump *jumps = TRY_NEW(LoneJump, panel->track_count, error);
    size_t *steps = jumps ? TRY_NEW(size_t, backtest->count, error) : NULL;
    if (!steps)
        return NULL;
    for (size_t t = 0; t < panel->track_count; t++)
        jumps[t] = find_jump(panel->tracks[t].values, panel->tracks[t].length);
    for (size_t o = 0; o < backtest->count; o++) {
        LoneJump jump = jumps[backtest_track(backtest, o)];
        size_t seen = (size_t)(backtest->origins[o].index + 1 - backtest->origins[o].track->first);
        size_t until = jump.first - MIN(seen, jump.first);
        steps[o] =
            jump.last > 0 && !has_settled(jump, seen) ? MIN(until, backtest->horizon) : backtest->horizon;
    }
    return steps;
}
