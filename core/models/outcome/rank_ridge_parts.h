/* Private to rank_ridge.c and rank_ridge_fit.c. */
#pragma once

#include "core/models/outcome/landmarks.h"
#include "core/models/outcome/screen.h"
#include "core/models/outcome/tabular.h"

/* A column's terms. Only a regression has the last. */
enum { TERM_RANK, TERM_BEND, TERM_MISSING, TERM_VALUE, TERM_KINDS };

/* A row's terms are those of its columns, then its likeness to each landmark, then a 1. */
typedef struct {
    size_t width, outputs;
    size_t each;         /* terms of a column */
    Landmarks landmarks; /* its inputs are the columns' terms */
    float *knots;        /* [width][RANK_KNOTS] */
    float *centres;      /* [width][each] */
    float *weights;      /* [outputs][rank_terms] */
    double penalty;
} RankRidge;

static inline RankRidge rank_ridge_sized(size_t width, size_t outputs, size_t each, size_t count)
{
    return (RankRidge){width, outputs, each, .landmarks = {width * each, .count = count}};
}

static inline size_t rank_terms(const RankRidge *ridge)
{
    return ridge->landmarks.inputs + ridge->landmarks.count + 1;
}

/* Fills terms[rank_terms], but for the likenesses. */
void rank_ridge_expand(const RankRidge *ridge, const float *row, float *terms);
/* out[count][outputs] = terms[count][rank_terms] x weights. */
void rank_ridge_multiply(const RankRidge *ridge, const float *terms, size_t count, const float *weights,
                         float *out);
bool rank_ridge_fit(const OutcomeTask *task, const FoldTables *tables, void *members, GError **error);
