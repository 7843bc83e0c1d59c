#include "core/models/linear/ridge.h"

#include <lapacke.h>
#include <math.h>
#include <string.h>

#include "core/base/memory.h"

/* Features and targets are linear in a window's values, so their products follow from the values' products by
 * applying the same map along each axis. `row` is [lookback + horizon]. */
static void to_features(Anchor anchor, size_t lookback, size_t width, double *row)
{
    double base = row[lookback - 1];
    if (anchor == ANCHOR_MEAN) {
        base = 0;
        for (size_t j = 0; j < lookback; j++)
            base += row[j] / (double)lookback;
    }
    for (size_t j = 0; j < width; j++)
        row[j] = anchor == ANCHOR_LAST && j + 1 < lookback ? row[j + 1] - row[j] : row[j] - base;
}

/* row = feature i times every value of the window. `mean_row` is the same for the inputs' mean. */
static void feature_row(const Moments *moments, Anchor anchor, const double *mean_row, size_t i, double *row)
{
    const double *own = moments->gram + i * moments->width;
    const double *next = i + 1 < moments->lookback ? own + moments->width : own;
    for (size_t j = 0; j < moments->width; j++) {
        if (i == moments->lookback)
            row[j] = moments->spread[j];
        else
            row[j] = anchor == ANCHOR_MEAN ? own[j] - mean_row[j] : next[j] - own[j];
    }
}

bool ridge_start(Ridge *ridge, const Moments *moments, Anchor anchor, GError **error)
{
    size_t lookback = moments->lookback, width = moments->width, size = lookback + 1;
    *ridge = (Ridge){.anchor = anchor, .lookback = lookback, .horizon = width - lookback};
    ridge->normal = TRY_NEW(double, (size * size), error);
    ridge->factor = TRY_NEW(double, (size * size), error);
    ridge->right = TRY_NEW(double, size * ridge->horizon, error);
    ridge->solved = TRY_NEW(double, size * ridge->horizon, error);
    g_autofree double *row = TRY_NEW(double, 2 * width, error);
    if (!ridge->normal || !ridge->factor || !ridge->right || !ridge->solved || !row)
        return false;

    double *mean_row = row + width;
    for (size_t i = 0; i < lookback; i++)
        for (size_t j = 0; j < width; j++)
            mean_row[j] += moments->gram[i * width + j] / (double)lookback;
    for (size_t i = 0; i < size; i++) {
        feature_row(moments, anchor, mean_row, i, row);
        to_features(anchor, lookback, width, row);
        memcpy(ridge->normal + i * size, row, lookback * sizeof *row);
        for (size_t step = 0; step < ridge->horizon; step++)
            ridge->right[step * size + i] = row[lookback + step];
        ridge->typical += i < lookback ? row[i] / (double)lookback : 0;
    }
    for (size_t i = 0; i < lookback; i++)
        ridge->normal[i * size + lookback] = ridge->normal[lookback * size + i];
    ridge->normal[size * size - 1] = moments->spread_squared;
    ridge->typical = ridge->typical > 0 ? ridge->typical : 1;
    return true;
}

bool ridge_solve(Ridge *ridge, double penalty, double *weights)
{
    size_t lookback = ridge->lookback, size = lookback + 1, horizon = ridge->horizon;
    memcpy(ridge->factor, ridge->normal, size * size * sizeof *weights);
    memcpy(ridge->solved, ridge->right, size * horizon * sizeof *weights);
    for (size_t i = 0; i < size; i++)
        ridge->factor[i * size + i] += penalty * ridge->typical;
    /* The deviation can be far larger than a change, and would then escape the penalty. */
    ridge->factor[size * size - 1] += penalty * ridge->normal[size * size - 1];
    int n = (int)size;
    if (LAPACKE_dposv_work(LAPACK_COL_MAJOR, 'L', n, (int)horizon, ridge->factor, n, ridge->solved, n) != 0)
        return false;

    for (size_t step = 0; step < horizon; step++) {
        const double *solved = ridge->solved + step * size;
        for (size_t i = 0; i < size; i++) {
            double weight = solved[i];
            if (ridge->anchor == ANCHOR_LAST && i < lookback)
                weight = (i > 0 ? solved[i - 1] : 0) - (i + 1 < lookback ? solved[i] : -1);
            weights[i * horizon + step] = weight;
        }
    }
    return true;
}

void ridge_clear(Ridge *ridge)
{
    g_free(ridge->normal);
    g_free(ridge->right);
    g_free(ridge->factor);
    g_free(ridge->solved);
    *ridge = (Ridge){0};
}
