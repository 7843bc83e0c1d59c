/* A leaf is reached with a probability that is a product over the distinct columns on its path: `known` (0 or
 * 1) where the column's value is given, and `unknown` (the training share) where it is not. Column i's
 * Shapley value in such a game is (known[i] - unknown[i]) times the integral from 0 to 1 of the product, over
 * the other columns, of t known + (1 - t) unknown. That is a polynomial, so Gauss's rule is exact. */
#include "core/models/boosted/grove.h"

enum { POINTS = 5 };
G_STATIC_ASSERT(FOREST_MOST_DEPTH <= 2 * POINTS);

static const double places[POINTS] = {0.046910077030668004, 0.23076534494715845, 0.5, 0.7692346550528415,
                                      0.953089922969332};
static const double weights[POINTS] = {0.11846344252809454, 0.23931433524968324, 0.28444444444444444,
                                       0.23931433524968324, 0.11846344252809454};

typedef struct {
    uint32_t column;
    double known, unknown;
} Condition;

typedef struct {
    const Grove *grove;
    const float *row;
    size_t start; /* of the tree's nodes */
    Condition path[FOREST_MOST_DEPTH];
    double *parts, expected;
} Descent;

static void share_leaf(Descent *descent, size_t length, double value)
{
    const Condition *path = descent->path;
    for (size_t p = 0; p < POINTS; p++) {
        double factors[FOREST_MOST_DEPTH], product = value * weights[p];
        for (size_t c = 0; c < length; c++) {
            factors[c] = places[p] * path[c].known + (1 - places[p]) * path[c].unknown;
            product *= factors[c];
        }
        for (size_t c = 0; c < length && product != 0; c++)
            descent->parts[path[c].column] += (path[c].known - path[c].unknown) * product / factors[c];
    }
    for (size_t c = 0; c < length; c++)
        value *= path[c].unknown;
    descent->expected += value;
}

static void descend(Descent *descent, size_t node, size_t length)
{
    const Grove *grove = descent->grove;
    size_t leaves = (size_t)1 << grove->forest.depth, start = descent->start;
    if (node >= leaves) {
        share_leaf(descent, length, grove->forest.leaves[start + node - leaves]);
        return;
    }
    double share = grove->shares[start + node];
    if (share == 0) {
        descend(descent, 2 * node, length);
        return;
    }
    uint32_t column = grove->forest.features[start + node];
    size_t at = 0, taken = grove_child(grove, start, node, descent->row);
    while (at < length && descent->path[at].column != column)
        at++;
    Condition before = at < length ? descent->path[at] : (Condition){column, 1, 1};
    for (size_t child = 2 * node; child <= 2 * node + 1; child++) {
        descent->path[at] = (Condition){column, child == taken ? before.known : 0,
                                        before.unknown * (child % 2 ? share : 1 - share)};
        descend(descent, child, MAX(length, at + 1));
    }
    descent->path[at] = before;
}

double grove_contribute(const Grove *grove, const float *row, size_t output, double *parts)
{
    Descent descent = {.grove = grove, .row = row};
    descent.parts = parts;
    for (size_t tree = output; tree < grove->forest.count; tree += grove->outputs) {
        descent.start = tree << grove->forest.depth;
        descend(&descent, 1, 0);
    }
    return descent.expected;
}
