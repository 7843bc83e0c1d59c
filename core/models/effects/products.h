/* What one series tells of its covariates' effects. Private to this folder.
 *
 * The target and each term lose their mean at each place in the season, and then whatever their own earlier
 * values foretell half a horizon ahead, by one filter that is fitted to the regression's errors. At a horizon
 * of 1 this is generalised least squares. At longer ones it also credits an effect that builds up slowly,
 * which changes from one step to the next would hide. */
#pragma once

#include "core/models/effects/terms.h"

/* Keeps terms that are nearly alike, or seldom other than 0, from getting wild coefficients. */
#define EFFECT_RIDGE 0.02

typedef struct {
    const Rhythm *rhythm;
    const EffectTerm *terms;
    size_t count;
    size_t settled;      /* the first terms, whose errors the filter is fitted to */
    size_t folds, block; /* the steps go to the folds in turn, `block` at a time, alike in all series */
} ProductsPlan;

typedef struct {
    double unit; /* of the target; 0 for a series that tells nothing */
    size_t rows;
    double
        *sums; /* [folds][count + 1][count + 1] lower triangles of the columns' products; the target last */
    double *week; /* [rhythm_week] */
} Products;

static inline size_t products_size(const ProductsPlan *plan)
{
    return plan->folds * (plan->count + 1) * (plan->count + 1);
}

/* The steps between a value and the newest that the filter foretells it from. */
static inline size_t products_gap(const Rhythm *rhythm, size_t steps)
{
    return CLAMP(steps / 8, 1, (rhythm->horizon + 1) / 2);
}

/* From the newest `most` steps of a track before the index `end`. `sums` and `week` are the caller's. */
void products_measure(const ProductsPlan *plan, const Panel *panel, const Track *track, int64_t end,
                      size_t most, Products *products);

/* Fills out[count] with the coefficients of the `chosen` columns of one triangle sums[width][width], each
 * held to prior[k] by penalties[k]. With NULL for those two they are held to 0, by EFFECT_RIDGE. */
void products_solve(const double *sums, size_t width, const size_t *chosen, size_t count, const double *prior,
                    const double *penalties, double *out);
/* The sum of the squared errors that these coefficients leave. */
double products_loss(const double *sums, size_t width, const size_t *chosen, size_t count,
                     const double *coefficients);
/* The columns 0, 1, 2 and so on. */
const size_t *products_in_order(size_t chosen[EFFECT_MOST_TERMS]);
