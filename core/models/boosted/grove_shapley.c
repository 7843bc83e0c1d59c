/* A leaf is reached with a probability that is a product over the distinct columns on its path: `known` (0 or
 * 1) where the column's value is given, and `unknown` (the training share) where it is not. Column i's
 * Shapley value in such a game is (known[i] - unknown[i]) times the integral from 0 to 1 of the product, over
 * the other columns, of t known + (1 - t) unknown. That is a polynomial, so Gauss's rule is exact.
 * The leaves below a split share its condition, so each split is credited once for all of them: with its own
 * term, less that of the condition on the same column that it replaces. */
#include "core/models/boosted/grove.h"

enum { POINTS = 5 };
#define NEGLIGIBLE 1e-100 /* a share whose inverse might overflow */
G_STATIC_ASSERT(FOREST_MOST_DEPTH <= 2 * POINTS);

static const double places[POINTS] = {0.046910077030668004, 0.23076534494715845, 0.5, 0.7692346550528415,
                                      0.953089922969332};
static const double weights[POINTS] = {0.11846344252809454, 0.23931433524968324, 0.28444444444444444,
                                       0.23931433524968324, 0.11846344252809454};

/* A polynomial in t, at the places. */
typedef struct {
    double at[POINTS];
} Polynomial;

typedef struct {
    uint32_t column;
    double known, unknown;
    Polynomial inverse; /* of its factor */
} Condition;

typedef struct {
    const Grove *grove;
    const float *row;
    size_t start; /* of the tree's nodes */
    Condition path[FOREST_MOST_DEPTH];
    double *parts, expected;
} Descent;

static const Polynomial one = {{1, 1, 1, 1, 1}};

/* Returns the sum, over the leaves below, of value times product. `product` is of the path's factors, and
 * `reach` is the node's share of the training weight. */
static Polynomial descend(Descent *descent, size_t node, size_t length, const Polynomial *product,
                          double reach)
{
    const Grove *grove = descent->grove;
    size_t leaves = (size_t)1 << grove->forest.depth, start = descent->start;
    Polynomial sum = {0};
    while (node < leaves && grove->shares[start + node] == 0)
        node *= 2;
    if (node >= leaves) {
        double value = grove->forest.leaves[start + node - leaves];
        descent->expected += value * reach;
        for (size_t p = 0; p < POINTS; p++)
            sum.at[p] = value * product->at[p];
        return sum;
    }
    uint32_t column = grove->forest.features[start + node];
    size_t at = 0, taken = grove_child(grove, start, node, descent->row);
    while (at < length && descent->path[at].column != column)
        at++;
    Condition before = at < length ? descent->path[at] : (Condition){column, 1, 1, one},
              *now = &descent->path[at];
    for (size_t child = 2 * node; child <= 2 * node + 1; child++) {
        double share = child % 2 ? grove->shares[start + node] : 1.0 - grove->shares[start + node],
               credit = 0;
        double known = child == taken ? before.known : 0, unknown = before.unknown * share;
        if (known == 0 && unknown < NEGLIGIBLE)
            continue;
        *now = (Condition){column, known, .unknown = unknown};
        Polynomial narrowed;
        for (size_t p = 0; p < POINTS; p++) {
            double factor = places[p] * known + (1 - places[p]) * unknown;
            narrowed.at[p] = product->at[p] * factor * before.inverse.at[p];
            now->inverse.at[p] = 1 / factor;
        }
        Polynomial below = descend(descent, child, MAX(length, at + 1), &narrowed, reach * share);
        for (size_t p = 0; p < POINTS; p++) {
            credit += weights[p] * below.at[p] *
                      ((known - unknown) * now->inverse.at[p] -
                       (before.known - before.unknown) * before.inverse.at[p]);
            sum.at[p] += below.at[p];
        }
        descent->parts[column] += credit;
    }
    *now = before;
    return sum;
}

double grove_contribute(const Grove *grove, const float *row, size_t output, double *parts)
{
    Descent descent = {.grove = grove, .row = row};
    descent.parts = parts;
    for (size_t tree = output; tree < grove->forest.count; tree += grove->outputs) {
        descent.start = tree << grove->forest.depth;
        descend(&descent, 1, 0, &one, 1);
    }
    return descent.expected;
}
