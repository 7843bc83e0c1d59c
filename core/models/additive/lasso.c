/* The dense columns are eliminated exactly, which leaves a small lasso for coordinate descent. Neighbouring
 * changepoints are so alike that descent alone would crawl, so each sweep is followed by an exact step. */
#include "core/models/additive/lasso.h"

#include <cblas.h>
#include <glib.h>
#include <lapacke.h>
#include <math.h>
#include <string.h>

#include "core/base/statistics.h"

#define MOST_SWEEPS 200
/* Of a slope of the objective, relative to the penalty. */
#define TOLERANCE 1e-7
/* A column that the dense ones explain this fully is only rounding. */
#define LEAST_OWN_SHARE 1e-12

typedef struct {
    size_t count;
    double *gram, *right; /* [count][count] in full, [count] */
    double penalty;
    double *weights;
} Reduced;

/* Returns the largest slope that it met. */
static double sweep(const Reduced *problem)
{
    double steepest = 0;
    for (size_t j = 0; j < problem->count; j++) {
        const double *row = problem->gram + j * problem->count;
        double old = problem->weights[j];
        double pull = problem->right[j] - dot_product(row, problem->weights, problem->count) + row[j] * old;
        double excess = fabs(pull) - problem->penalty;
        problem->weights[j] = excess > 0 && row[j] > 0 ? copysign(excess, pull) / row[j] : 0;
        steepest = fmax(steepest, fabs(problem->weights[j] - old) * row[j]);
    }
    return steepest;
}

/* Moves the weights that are not 0 towards their joint minimum. True if one of them reached 0 on the way. */
static bool step_jointly(const Reduced *problem)
{
    g_autofree size_t *active = g_new(size_t, problem->count);
    size_t count = 0;
    for (size_t j = 0; j < problem->count; j++)
        if (problem->weights[j] != 0)
            active[count++] = j;
    if (count == 0)
        return false;
    g_autofree double *system = g_new(double, (count + 1) * count);
    double *goal = system + count * count, *weights = problem->weights;
    for (size_t i = 0; i < count; i++) {
        goal[i] = problem->right[active[i]] - copysign(problem->penalty, weights[active[i]]);
        for (size_t j = 0; j < count; j++)
            system[i * count + j] = problem->gram[active[i] * problem->count + active[j]];
    }
    if (LAPACKE_dposv_work(LAPACK_COL_MAJOR, 'L', count, 1, system, count, goal, count) != 0)
        return false;
    double reach = 1;
    size_t blocked = count;
    for (size_t i = 0; i < count; i++) {
        double weight = weights[active[i]];
        if (weight * goal[i] < 0 && weight / (weight - goal[i]) < reach) {
            reach = weight / (weight - goal[i]);
            blocked = i;
        }
    }
    for (size_t i = 0; i < count; i++)
        weights[active[i]] += i == blocked ? -weights[active[i]] : reach * (goal[i] - weights[active[i]]);
    return blocked < count;
}

static void descend(const Reduced *problem)
{
    for (int round = 0; round < MOST_SWEEPS && sweep(problem) > TOLERANCE * problem->penalty; round++)
        while (step_jointly(problem))
            continue;
}

/* `crossed` is [sparse][dense] and `solved` is [dense], both divided by the dense columns' Cholesky factor.
 */
static void solve_sparse(const Lasso *lasso, const double *crossed, const double *solved, double *weights)
{
    size_t dense = lasso->dense, count = lasso->columns - dense;
    g_autofree double *gram = g_new(double, count *count), *right = g_new(double, count);
    for (size_t i = 0; i < count; i++) {
        const double *whole = lasso->gram + (dense + i) * lasso->columns + dense;
        right[i] = lasso->right[dense + i] - dot_product(crossed + i * dense, solved, dense);
        for (size_t j = i; j < count; j++)
            gram[i * count + j] = gram[j * count + i] =
                whole[j] - dot_product(crossed + i * dense, crossed + j * dense, dense);
        if (gram[i * count + i] < LEAST_OWN_SHARE * whole[i])
            gram[i * count + i] = 0;
    }
    descend(&(Reduced){count, gram, right, lasso->penalty, weights});
}

bool lasso_solve(const Lasso *lasso, double *weights)
{
    size_t dense = lasso->dense, sparse = lasso->columns - dense;
    g_autofree double *factor = g_new(double, (lasso->columns + 1) * dense);
    double *crossed = factor + dense * dense, *solved = crossed + sparse * dense;
    for (size_t i = 0; i < dense; i++) {
        const double *row = lasso->gram + i * lasso->columns;
        memcpy(factor + i * dense, row, dense * sizeof *row);
        factor[i * dense + i] += lasso->ridge[i];
        for (size_t j = 0; j < sparse; j++)
            crossed[j * dense + i] = row[dense + j];
        solved[i] = lasso->right[i];
    }
    if (LAPACKE_dpotrf_work(LAPACK_COL_MAJOR, 'L', dense, factor, dense) != 0)
        return false;
    cblas_dtrsm(CblasColMajor, CblasLeft, CblasLower, CblasNoTrans, CblasNonUnit, dense, sparse + 1, 1,
                factor, dense, crossed, dense);
    solve_sparse(lasso, crossed, solved, weights + dense);
    memcpy(weights, solved, dense * sizeof *weights);
    cblas_dgemv(CblasColMajor, CblasNoTrans, dense, sparse, -1, crossed, dense, weights + dense, 1, 1,
                weights, 1);
    cblas_dtrsv(CblasColMajor, CblasLower, CblasTrans, CblasNonUnit, dense, factor, dense, weights, 1);
    return true;
}
