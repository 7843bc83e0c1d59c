/* The fitting of `auto`. Private to core/compose. */
#pragma once

#include "core/compose/auto/candidates.h"
#include "core/compose/auto/steadying.h"
#include "core/evaluate/blend.h"

typedef struct {
    size_t horizon;
    Blend blend;
    Steadying steadying;
    Fitted members[MOST_CANDIDATES]; /* [blend.members] */
    double planned[MOST_CANDIDATES]; /* the seconds that each planned for; not saved */
    char *candidates;                /* JSON text: each one's score, weight and cost, or why it has none */
} Auto;

/* Fits and backtests the candidates, and keeps those that earn a weight. */
bool contest_run(Auto *model, const FitTask *task, GError **error);
/* Fits the same members again, with the same weights. */
bool contest_refit(Auto *model, const Auto *previous, const FitTask *task, GError **error);
