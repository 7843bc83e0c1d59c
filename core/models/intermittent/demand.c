#include "core/models/intermittent/demand.h"

#include "core/base/statistics.h"

#define MOST_COUNTS 256
/* Within these, the count's last knot lies below MOST_COUNTS. */
#define LARGEST_EXCESS 12
#define LARGEST_DISPERSION 20
/* The cube of a normal value stops resembling a gamma one beyond this ratio of deviation to mean. */
#define LARGEST_VARIATION 2
static Marginal negative_binomial_sizes(double chance, double excess, double dispersion)
{
    double cumulative[MOST_COUNTS], last_level = marginal_levels[MARGINAL_KNOTS - 1];
    double failure = 1 - 1 / dispersion, shape = excess / (dispersion - 1);
    double mass = chance * pow(dispersion, -shape);
    size_t count = 1;
    for (cumulative[0] = 1 - chance; count < MOST_COUNTS && cumulative[count - 1] < last_level; count++) {
        cumulative[count] = cumulative[count - 1] + mass;
        mass *= failure * (shape + (double)count - 1) / (double)count;
    }
    return marginal_of_counts(cumulative, count);
}

/* Quantiles by the approximation of Wilson and Hilferty (1931). A whole size is the gamma value rounded up.
 */
static Marginal gamma_sizes(Demand demand)
{
    Marginal marginal = {.whole = demand.whole};
    double half = demand.whole ? 0.5 : 0, mean = demand.size - half, none = 1 - demand.chance;
    double spread = mean > 0 ? fmin(demand.deviation / mean, LARGEST_VARIATION) / 3 : 0;
    for (size_t k = 0; k < MARGINAL_KNOTS; k++) {
        double level = marginal_levels[k];
        if (level <= none) {
            marginal.knots[k] = half * (1.998 * level / none - 1);
            continue;
        }
        double root = fmax(1 - spread * spread + spread * normal_score((level - none) / demand.chance), 0);
        marginal.knots[k] = half + mean * root * root * root;
    }
    return marginal;
}

/* Knots are joined by straight lines, which would misplace the step from no sale to one. The last knot below
 * that step rounds to 0 wherever it is, so it can be moved to make the line cross at the right level. */
static Marginal place_first_sale(Marginal marginal, double chance)
{
    size_t next = 0;
    while (next < MARGINAL_KNOTS && marginal.knots[next] < 0.5)
        next++;
    if (next == 0 || next == MARGINAL_KNOTS)
        return marginal;
    const double *scores = marginal_scores();
    double crossing = normal_score(1 - chance);
    double slope = (marginal.knots[next] - 0.5) / fmax(scores[next] - crossing, 1e-9);
    double knot = fmax(fmin(0.5 - slope * (crossing - scores[next - 1]), 0.499), -0.5);
    marginal.knots[next - 1] = knot;
    for (size_t k = 0; k + 1 < next; k++)
        marginal.knots[k] = fmin(marginal.knots[k], knot);
    return marginal;
}

static Marginal sizes_marginal(Demand demand)
{
    double excess = fmax(demand.size - 1, 1e-9), dispersion = demand.deviation * demand.deviation / excess;
    /* Sales in packs vary less than any negative binomial count does. */
    bool too_even = excess > 1 && dispersion < 0.7;
    if (!demand.whole || excess > LARGEST_EXCESS || too_even ||
        (excess > 1 && dispersion > LARGEST_DISPERSION))
        return gamma_sizes(demand);
    return negative_binomial_sizes(demand.chance, excess,
                                   fmax(fmin(dispersion, fmin(LARGEST_DISPERSION, 2 + 20 * excess)), 1.001));
}

/* The lines between the knots smear the edge of the zeros, which adds to the mean of rare sales. */
static Marginal restore_mean(Marginal marginal, double mean)
{
    double reached = marginal_mean(&marginal), edge = marginal.whole ? 0.5 : 0;
    for (size_t k = 0; k < MARGINAL_KNOTS && reached > 0; k++)
        if (marginal.knots[k] > edge)
            marginal.knots[k] = edge + (marginal.knots[k] - edge) * fmin(mean / reached, 2);
    return marginal;
}

Marginal demand_marginal(Demand demand)
{
    Marginal marginal = sizes_marginal(demand);
    bool narrow = demand.whole && marginal.knots[MARGINAL_KNOTS - 1] <= MARGINAL_ROUNDED_RANGE - 1;
    return narrow ? place_first_sale(marginal, demand.chance) : restore_mean(marginal, demand_mean(demand));
}
