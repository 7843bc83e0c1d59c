/* Least squares from the normal equations, with a ridge on the first columns and a lasso on the others. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

/* Minimises b'Gb / 2 - r'b + the sum of ridge[j] b[j]^2 / 2 over the first `dense` columns + penalty times
 * the sum of |b[j]| over the rest. */
typedef struct {
    size_t columns, dense; /* `dense` is at least 1 */
    const double *gram;    /* G[columns][columns], of which [i][j] is read for j >= i */
    const double *right;   /* r[columns] */
    const double *ridge;   /* [dense] */
    double penalty;
} Lasso;

/* Starts from weights[columns], and leaves the minimum there. False if the dense columns have none. */
bool lasso_solve(const Lasso *lasso, double *weights);
