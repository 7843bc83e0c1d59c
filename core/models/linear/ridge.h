/* Ridge regression of a window's targets on its inputs and their deviation (Toner and Darlow 2024). */
#pragma once

#include "core/models/linear/moments.h"

/* The forecast that a strong penalty leaves. */
typedef enum {
    ANCHOR_MEAN, /* the inputs' mean: the penalty is on the weights of their distances from it */
    ANCHOR_LAST, /* the last input: the penalty is on the weights of their changes */
} Anchor;

typedef struct {
    Anchor anchor;
    size_t lookback, horizon;
    double *normal; /* [lookback + 1][lookback + 1] the features' Gram matrix; the deviation is last */
    double *right;  /* [horizon][lookback + 1] targets times features */
    double *factor; /* scratch, shaped like `normal` */
    double *solved; /* scratch, shaped like `right` */
    double typical; /* the mean of `normal`'s diagonal, which a penalty is relative to */
} Ridge;

bool ridge_start(Ridge *ridge, const Moments *moments, Anchor anchor, GError **error);
/* Fills weights[lookback + 1][horizon] such that, whatever the anchor,
 *     forecast - mean = [inputs - mean, deviation] x weights.
 * False if the penalty is too weak for the system to be solved. */
bool ridge_solve(Ridge *ridge, double penalty, double *weights);
void ridge_clear(Ridge *ridge);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Ridge, ridge_clear)
