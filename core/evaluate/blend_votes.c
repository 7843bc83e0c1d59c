/* How a fitted blend makes one forecast of its members'. */
#include <math.h>

#include "core/base/statistics.h"
#include "core/evaluate/blend.h"
#include "core/evaluate/lone_jump.h"

#define FURTHEST_STRAY 4
/* Members with less weight than this between them were found wanting, and cannot speak for the rest. */
#define LEAST_ANSWERING 1e-3
#define LEAST_VOTE 0.03

/* The members that answered, at one step. */
typedef struct {
    size_t count;
    double values[BLEND_MAX_MEMBERS], weights[BLEND_MAX_MEMBERS]; /* the weights sum to 1 */
} Votes;

/* The least value that has this share of the weight at or below it. */
static double weighted_quantile(const Votes *votes, const double *values, double share)
{
    double least = INFINITY;
    for (size_t v = 0; v < votes->count; v++) {
        double below = 0;
        for (size_t other = 0; other < votes->count; other++)
            below += values[other] <= values[v] ? votes->weights[other] : 0;
        least = below >= share && values[v] < least ? values[v] : least;
    }
    return least;
}

/* A weighted mean in which a member that strays far from the rest, as one that chases a spike does, is reined
 * in. */
static double combine(const Votes *votes, double *doubt)
{
    double median = weighted_quantile(votes, votes->values, 0.5), distances[BLEND_MAX_MEMBERS], offset = 0;
    for (size_t v = 0; v < votes->count; v++)
        distances[v] = fabs(votes->values[v] - median);
    double reach = FURTHEST_STRAY * weighted_quantile(votes, distances, 0.75);
    for (size_t v = 0; v < votes->count; v++)
        offset += votes->weights[v] * CLAMP(votes->values[v] - median, -reach, reach);
    *doubt = 0;
    for (size_t v = 0; v < votes->count; v++)
        *doubt += votes->weights[v] * fabs(votes->values[v] - median - offset);
    return median + offset;
}

/* Of the members that this series has any use for. */
static double take_median(const Votes *votes, double *doubt)
{
    double values[BLEND_MAX_MEMBERS];
    size_t count = 0;
    for (size_t v = 0; v < votes->count; v++)
        if (votes->weights[v] >= LEAST_VOTE)
            values[count++] = votes->values[v];
    double median = quantile_of(values, count, 0.5);
    for (size_t v = 0; v < count; v++)
        values[v] = fabs(values[v] - median);
    *doubt = quantile_of(values, count, 0.5);
    return median;
}

void blend_apply(const Blend *blend, const Origin *origin, const double *const *means, size_t horizon,
                 double *out, double *doubt)
{
    bool has_jumped = blend->heeds_jumps && lone_jump_is_recent(origin);
    const float *weights = blend_weights(blend, origin->track->id);
    const double *answers[BLEND_MAX_MEMBERS];
    Votes votes = {0};
    double total = 0;
    for (size_t m = 0; m < blend->members; m++) {
        if (isnan(means[m][0]))
            continue;
        answers[votes.count] = means[m];
        total += votes.weights[votes.count++] = weights[m];
    }
    for (size_t v = 0; v < votes.count; v++)
        votes.weights[v] /= total;
    for (size_t step = 0; step < horizon; step++) {
        double apart = 0;
        for (size_t v = 0; v < votes.count; v++)
            votes.values[v] = answers[v][step];
        out[step] = total > LEAST_ANSWERING ? (has_jumped ? take_median : combine)(&votes, &apart) : NAN;
        if (doubt)
            doubt[step] = apart;
    }
}
