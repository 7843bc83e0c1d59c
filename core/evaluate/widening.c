#include "core/evaluate/widening.h"

static const size_t last_leads[WIDENING_GROUPS - 1] = {1, 4, 16, 64};
static const size_t middle_leads[WIDENING_GROUPS] = {1, 3, 9, 33, 129};

size_t widening_group(size_t lead)
{
    size_t group = 0;
    while (group + 1 < WIDENING_GROUPS && lead > last_leads[group])
        group++;
    return group;
}

double widening_factor(Widening widening, size_t lead)
{
    size_t next = 1;
    while (next + 1 < WIDENING_GROUPS && lead > middle_leads[next])
        next++;
    double notches = widening.notches[next - 1], rise = widening.notches[next] - notches;
    if (rise != 0) {
        double from = (double)middle_leads[next - 1], to = (double)middle_leads[next];
        notches += rise * fmin(log((double)lead / from) / log(to / from), 1);
    }
    return notches == 0 ? 1 : exp2(notches / WIDENING_NOTCHES_PER_DOUBLING);
}

void widening_apply(Widening widening, size_t lead, Bounds bounds, Marginal *marginal)
{
    double factor = widening_factor(widening, lead), median = marginal->knots[MARGINAL_MEDIAN];
    if (factor == 1)
        return;
    for (size_t k = 0; k < MARGINAL_KNOTS; k++) {
        /* Narrowing must not lift the chance of a zero off the zero. */
        double value = marginal_at(marginal, k);
        if (factor > 1 || (value > bounds.low && value < bounds.high))
            marginal->knots[k] = median + factor * (marginal->knots[k] - median);
    }
    marginal_bound(marginal, bounds);
}
