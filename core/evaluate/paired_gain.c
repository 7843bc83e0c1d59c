#include "core/evaluate/paired_gain.h"

enum { MOST_GROUPS = 40, ENOUGH_GROUPS = 8, LEAST_GROUPS = 3 };

typedef struct {
    double saved[MOST_GROUPS], origins[MOST_GROUPS];
    bool in_sequence; /* neighbours may share shocks */
} Groups;

static Groups group_by_time(const Backtest *backtest, const double *ours, const double *rival)
{
    int64_t first = INT64_MAX, last = INT64_MIN;
    for (size_t o = 0; o < backtest->count; o++) {
        first = MIN(first, backtest->origins[o].index);
        last = MAX(last, backtest->origins[o].index);
    }
    size_t span = backtest->count ? (size_t)(last - first) + 1 : 1;
    size_t stretches = CLAMP(span / (2 * backtest->horizon), 1, MOST_GROUPS);
    Groups groups = {.in_sequence = true};
    for (size_t o = 0; o < backtest->count; o++) {
        size_t group = (size_t)(backtest->origins[o].index - first) * stretches / span;
        groups.saved[group] += rival[o] - ours[o];
        groups.origins[group]++;
    }
    return groups;
}

static Groups group_by_item(const Backtest *backtest, const double *ours, const double *rival)
{
    Groups groups = {0};
    for (size_t o = 0; o < backtest->count; o++) {
        size_t group = backtest->origins[o].track->item % MOST_GROUPS;
        groups.saved[group] += rival[o] - ours[o];
        groups.origins[group]++;
    }
    return groups;
}

static size_t count_groups(const Groups *groups)
{
    size_t count = 0;
    for (size_t g = 0; g < MOST_GROUPS; g++)
        count += groups->origins[g] > 0;
    return count;
}

/* Of the sum of all that is saved, which is `mean` for each origin. */
static double variance_of(const Groups *groups, double mean)
{
    double squares = 0, neighbours = 0, before = 0, count = (double)count_groups(groups);
    for (size_t g = 0; g < MOST_GROUPS; g++) {
        double excess = groups->saved[g] - mean * groups->origins[g];
        squares += excess * excess;
        neighbours += excess * before;
        before = excess;
    }
    return (squares + (groups->in_sequence ? 2 * fmax(neighbours, 0) : 0)) * count / (count - 1);
}

/* The normal score that is as rare as Student's `t`, by Wallace's approximation. */
static double normal_equivalent(double t, double freedom)
{
    return copysign((8 * freedom + 1) / (8 * freedom + 3) * sqrt(freedom * log1p(t * t / freedom)), t);
}

PairedGain paired_gain(const Backtest *backtest, const double *ours, const double *rival, bool items_apart)
{
    double saved = 0, whole = 0;
    for (size_t o = 0; o < backtest->count; o++) {
        saved += rival[o] - ours[o];
        whole += rival[o];
    }
    Groups groups = group_by_time(backtest, ours, rival);
    if (items_apart && count_groups(&groups) < ENOUGH_GROUPS) {
        Groups items = group_by_item(backtest, ours, rival);
        groups = count_groups(&items) >= ENOUGH_GROUPS ? items : groups;
    }
    PairedGain result = {whole > 0 ? saved / whole : 0, .groups = count_groups(&groups)};
    if (result.groups < LEAST_GROUPS || result.gain == 0)
        return result;
    /* The floor keeps rounding from passing for a steady gain. */
    double deviation = fmax(sqrt(variance_of(&groups, saved / (double)backtest->count)), 1e-6 * whole);
    result.score = normal_equivalent(saved / deviation, (double)result.groups - 1);
    return result;
}
