/* Where a tabular learner (tabular.h) gets the columns that stand for a case's series. It adds the attributes
 * itself. Once learnt, a source's state is immutable, and any thread may read it. */
#pragma once

#include "core/models/outcome/learner.h"

typedef struct {
    const Cases *cases;
    size_t
        member; /* the fold that was left out of the member that asks; 0 unless the source is `by_member` */
    /* [cases->count] while fitting, the fold of each case, so that a column that was itself fitted to the
     * labels can come from a model that did not see the case. NULL afterwards. */
    const uint8_t *folds;
    Crew *crew; /* may be NULL */
} ColumnRequest;

typedef struct {
    size_t state_size; /* the caller allocates this many zeroed bytes for `learn` or `transfer` to fill */
    bool by_member;    /* whether the columns differ from one member to the next */
    double share;      /* of the learner's seconds: `cost` and `learn` are given only this much */
    size_t (*most_columns)(const OutcomeShape *shape);
    /* Of `learn`, and of filling the columns of every case for every member. */
    FitCost (*cost)(const OutcomeShape *shape);
    /* ERROR_UNPROCESSABLE if the data does not suit it. */
    bool (*learn)(const OutcomeTask *task, void *state, GError **error);
    size_t (*width)(const void *state);
    /* Fills out[cases->count][width], with NaN for what is missing. */
    bool (*fill)(const void *state, const ColumnRequest *request, float *out, GError **error);
    /* In words, for g_free. */
    char *(*describe)(const void *state, const Cases *cases, size_t column);
    /* Optional: adds keys to the learner's report. */
    void (*report)(const void *state, json_t *report);
    /* Loading must leave `fill` safe for cases of this many fields and this many members, or fail. */
    void (*transfer)(Archive *archive, void *state, size_t fields, size_t members);
    void (*clear)(void *state); /* optional */
} ColumnSource;
