/* Lends a new item's known covariates to the items that stand in for it. Private to core/compose. */
#pragma once

#include "core/compose/forecast/scope.h"

/* Starts zeroed. Clearing it gives the panel its own values back. */
typedef struct {
    GArray *loans; /* one for each track that was changed */
} LentPlans;

/* Changes the scope's panel after its origins, which are of different items, so no other thread may read that
 * panel. The caller clears `lent`, even on failure. */
bool plans_lend(LentPlans *lent, const Scope *scope, const Snapshot *snapshot, const char *item,
                GError **error);
void lent_plans_clear(LentPlans *lent);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(LentPlans, lent_plans_clear)
