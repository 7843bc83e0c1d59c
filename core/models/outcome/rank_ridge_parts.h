/* Private to rank_ridge.c and rank_ridge_fit.c. */
#pragma once

#include "core/models/outcome/screen.h"
#include "core/models/outcome/tabular.h"

enum { RANK_TERMS = 3 }; /* of a column */

typedef struct {
    size_t width, outputs;
    float *knots;   /* [width][RANK_KNOTS] */
    float *centres; /* [width][RANK_TERMS] */
    float *weights; /* [outputs][rank_terms], the constant last */
    double penalty;
} RankRidge;

static inline size_t rank_terms(const RankRidge *ridge)
{
    return ridge->width * RANK_TERMS + 1;
}

/* Fills terms[rank_terms]. */
void rank_ridge_expand(const RankRidge *ridge, const float *row, float *terms);
/* out[count][outputs] = terms[count][rank_terms] x weights. */
void rank_ridge_multiply(const RankRidge *ridge, const float *terms, size_t count, const float *weights,
                         float *out);
bool rank_ridge_fit(const OutcomeTask *task, const FoldTables *tables, void *members, GError **error);
