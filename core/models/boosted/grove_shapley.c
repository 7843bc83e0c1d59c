/* A leaf is reached with a probability that is a product over the distinct columns on its path: `known` (0 or
 * 1) where the column's value is given, and `unknown` (the training share) where it is not. Column i's
 * Shapley value in such a game is (known[i] - unknown[i]) times the integral from 0 to 1 of the product, over
 * the other columns, of t known + (1 - t) unknown. That is a polynomial, so Gauss's rule is exact.
 * The leaves below a split share its condition, so each split is credited once for all of them: with its own
 * term, less that of the condition on the same column that it replaces. */
#include <math.h>

#include "core/base/simd.h"
#include "core/models/boosted/grove.h"

enum { POINTS = 5 };
G_STATIC_ASSERT(FOREST_MOST_DEPTH <= 2 * POINTS);
#define NEGLIGIBLE 1e-100 /* a share whose inverse might overflow */

/* A polynomial in t, at the places of Gauss's rule. The lanes after those have no weight. */
typedef double Polynomial __attribute__((vector_size(8 * sizeof(double)), aligned(8 * sizeof(double))));

static const Polynomial places = {
    0.046910077030668004, 0.23076534494715845, 0.5, 0.7692346550528415, 0.953089922969332, 0.5, 0.5, 0.5};
static const Polynomial weights = {0.11846344252809454, 0.23931433524968324, 0.28444444444444444,
                                   0.23931433524968324, 0.11846344252809454};

/* What holds on the way to a node, from the split above it. */
typedef struct Condition {
    Polynomial inverse; /* of its factor */
    Polynomial product; /* of the path's factors */
    const struct Condition *above;
    uint32_t column;
    double known, unknown;
    double reach; /* the node's share of the training weight */
} Condition;

static const Condition root = {
    {1, 1, 1, 1, 1, 1, 1, 1}, {1, 1, 1, 1, 1, 1, 1, 1}, .known = 1, .unknown = 1, .reach = 1};

typedef struct {
    const Grove *grove;
    const float *row;
    size_t start; /* of the tree's nodes */
    double *parts, expected;
} Descent;

/* Sets *sum to that of value times product, over the leaves below. */
VECTORISED static void descend(Descent *descent, size_t node, const Condition *path, Polynomial *sum)
{
    const Grove *grove = descent->grove;
    size_t leaves = (size_t)1 << grove->forest.depth, start = descent->start;
    while (node < leaves && grove->shares[start + node] == 0)
        node *= 2;
    if (node >= leaves) {
        double value = grove->forest.leaves[start + node - leaves];
        descent->expected += value * path->reach;
        *sum = value * path->product;
        return;
    }
    uint32_t column = grove->forest.features[start + node];
    size_t taken = grove_child(grove, start, node, descent->row);
    const Condition *before = path;
    while (before != &root && before->column != column)
        before = before->above;
    Polynomial credit = {0}, below;
    *sum = credit;
    /* The row's own side first, so that no branch depends on which that is. */
    for (size_t side = 0; side < 2; side++) {
        size_t child = taken ^ side;
        double share = fabs((double)(1 - child % 2) - grove->shares[start + node]);
        double known = side ? 0 : before->known, unknown = before->unknown * share;
        if (known + unknown < NEGLIGIBLE)
            continue;
        Polynomial factor = places * known + (1 - places) * unknown;
        Condition now = {
            1 / factor,         path->product * factor * before->inverse, path, column, known, unknown,
            path->reach * share};
        descend(descent, child, &now, &below);
        credit +=
            below * ((known - unknown) * now.inverse - (before->known - before->unknown) * before->inverse);
        *sum += below;
    }
    double part = 0;
    for (size_t p = 0; p < POINTS; p++)
        part += weights[p] * credit[p];
    descent->parts[column] += part;
}

double grove_contribute(const Grove *grove, const float *row, size_t output, double *parts)
{
    Descent descent = {.grove = grove, .row = row};
    descent.parts = parts;
    for (size_t tree = output; tree < grove->forest.count; tree += grove->outputs) {
        descent.start = tree << grove->forest.depth;
        descend(&descent, 1, &root, &(Polynomial){0});
    }
    return descent.expected;
}
