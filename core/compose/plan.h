/* What a training will read and cost, told from the catalog before any point is loaded. */
#pragma once

#include "core/compose/spec.h"
#include "core/series/selection.h"

typedef struct {
    Selection *selection; /* borrows the catalog's names */
    double bytes;         /* peak memory, the snapshot included */
    double data_bytes;    /* of that, what holds the data; the rest is for fitting */
    double seconds;       /* a rough figure, to tell short jobs from long ones */
} Plan;

/* `catalog` is of the whole dataset. Fails with a 4xx error where the spec does not suit it (a field that
 * does not exist, a duration on a dataset of steps), so this also checks a spec before it is stored. */
Plan *plan_new(const Spec *spec, const Catalog *catalog, GError **error);
/* The same, but where that needs more than `bytes`, it has the spec plan for less time, and so for smaller
 * samples and fewer candidates. If that does not help enough, the result is the smallest plan worth making.
 */
Plan *plan_within(Spec *spec, const Catalog *catalog, double bytes, GError **error);
void plan_free(Plan *plan);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Plan, plan_free)
