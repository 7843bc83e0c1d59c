#include "core/models/intermittent/newcomers.h"

/* With fewer series that began to sell, a series of zeros is more likely to be just that. */
#define LEAST_STARTERS 10
/* Only small counts share a scale, so that one series' sizes can stand for another's. */
#define LARGEST_COUNT 100

typedef struct {
    double steps, sales, sum, squares, starters;
} Outcome;

static void add_outcome(Outcome *total, const double *values, size_t count)
{
    Outcome with = *total;
    for (size_t t = 0; t < count; t++) {
        if (isnan(values[t]))
            continue;
        if (values[t] < 0 || values[t] > LARGEST_COUNT || values[t] > floor(values[t]))
            return;
        with.steps++;
        with.sales += values[t] > 0;
        with.sum += values[t];
        with.squares += values[t] * values[t];
    }
    with.starters += with.sales > total->sales;
    *total = with;
}

static void add_series(Outcome outcomes[NEWCOMER_WAITS], const double *values, size_t count, size_t horizon)
{
    for (size_t t = 0, zeros = 0, wait = 0; t < count && wait < NEWCOMER_WAITS; t++) {
        if (isnan(values[t]))
            continue;
        if (values[t] != 0)
            return;
        if (++zeros == (size_t)1 << wait)
            add_outcome(&outcomes[wait++], values + t + 1, MIN(horizon, count - t - 1));
    }
}

Newcomers newcomers_fit(const FitTask *task)
{
    Outcome outcomes[NEWCOMER_WAITS] = {0};
    for (size_t t = 0; t < task->panel->track_count; t++) {
        const Track *track = &task->panel->tracks[t];
        if (panel_is_target(task->panel, track))
            add_series(outcomes, track->values, (size_t)MAX(task->splits[t] - track->first, 0),
                       task->shape.horizon);
    }
    Newcomers newcomers = {0};
    for (size_t w = 0; w < NEWCOMER_WAITS && outcomes[w].starters >= LEAST_STARTERS; w++) {
        double size = newcomers.size[w] = outcomes[w].sum / outcomes[w].sales;
        newcomers.chance[w] = outcomes[w].sales / outcomes[w].steps;
        newcomers.deviation[w] = sqrt(fmax(outcomes[w].squares / outcomes[w].sales - size * size, 0));
    }
    return newcomers;
}

Demand newcomers_demand(const Newcomers *newcomers, size_t zeros)
{
    size_t wait = g_bit_storage(zeros) - 1;
    if (wait >= NEWCOMER_WAITS || !(newcomers->chance[wait] > 0))
        return (Demand){.size = 1, .whole = true};
    return (Demand){newcomers->chance[wait], newcomers->size[wait], newcomers->deviation[wait], true};
}
