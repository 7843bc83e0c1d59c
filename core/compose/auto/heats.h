/* The fits of `auto`'s candidates, and the refits of its members, as parts. Private to core/compose. */
#pragma once

#include "core/compose/auto/candidates.h"
#include "core/compose/training/draft.h"
#include "core/compose/training/materials.h"
#include "core/models/effects/adjusted.h"

typedef struct {
    const ModelKind *kind;
    double seconds_planned;
    Fitted previous; /* in a refit; borrowed, unless the heats were loaded */

    /* The result. A candidate that fails is skipped, unless it is the first, which the blend needs. */
    char *skipped;
    Fitted model;
    double *mean; /* [backtest.count][horizon]; not in a refit */
    double seconds_taken;
} Heat;

/* It must not move once `effects` points to `documents`. */
typedef struct {
    const FitTask *task;
    bool is_refit;
    Backtest backtest;         /* not in a refit */
    Effects effects;           /* the terms, which are chosen once for all; none in a refit */
    DocumentEffects documents; /* likewise fitted once, if `effects` points here */
    size_t count;
    Heat each[MOST_CANDIDATES];

    /* Where they were loaded: what the task was made from. */
    Materials materials;
    Draft draft;
} Heats;

extern const PartType heat_parts;

bool heats_run(Heats *heats, GError **error);
void heats_clear(Heats *heats);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Heats, heats_clear)

static inline Fitted heat_take_model(Heat *heat)
{
    return (Fitted){heat->model.kind, g_steal_pointer(&heat->model.state)};
}
