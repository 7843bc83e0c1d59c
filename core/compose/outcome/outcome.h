/* What a version that classifies or regresses holds. Private to core/compose. Immutable once fitted. */
#pragma once

#include "core/compose/outcome/labels.h"
#include "core/evaluate/outcome_errors.h"
#include "core/evaluate/outcome_stack.h"

typedef struct {
    const Learner *learner;
    void *model;
} OutcomeMember;

typedef struct Outcome {
    Labelling labelling;
    char **fields; /* that its cases have; NULL-terminated */
    char **items;  /* [item_count] that it was trained on, in strcmp order; NULL-terminated */
    size_t item_count;
    OutcomeMember members[OUTCOME_MOST_LEARNERS];
    size_t member_count;
    OutcomeStack stack;
    OutcomeErrors errors; /* of a regression */
} Outcome;

void outcome_member_clear(OutcomeMember *member);
void outcome_free(Outcome *outcome);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Outcome, outcome_free)
void outcome_transfer(Archive *archive, Outcome *outcome);

bool outcome_trained_on(const Outcome *outcome, const char *item);
/* The cases of `items` (NULL-terminated and borrowed), as training made them. */
Cases *outcome_cases(const Outcome *outcome, const Snapshot *snapshot, const char *const *items,
                     GError **error);
/* The blend's calibrated outputs, [cases->count][width], for g_free. `crew` may be NULL. */
double *outcome_outputs(const Outcome *outcome, const Cases *cases, Crew *crew, GError **error);
