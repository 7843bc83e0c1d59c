/* A network for each fold, all of one design. Once fitted it is immutable, and any thread may run it. */
#pragma once

#include "core/models/outcome/case_network.h"
#include "core/models/outcome/learner.h"

/* Starts zeroed. */
typedef struct {
    CaseDesign design;
    CaseSteps plan;
    size_t count;         /* fewer than the folds, or none, if time ran out */
    CaseNetwork *members; /* [count] member k did not see fold k */
    size_t steps_taken;   /* of training, by all together */
} Committee;

/* Of a design they read only the role, the cell and the pooling. */
FitCost committee_cost(CaseDesign design, const OutcomeShape *shape);
bool committee_fit(Committee *committee, CaseDesign design, const OutcomeTask *task, GError **error);

/* Fills outputs[cases][design.outputs] with the mean of the members; or, given folds[cases], from the member
 * of each case's fold, with NaN where there is none. `crew` may be NULL. */
bool committee_run(const Committee *committee, const Cases *cases, const uint8_t *folds, Crew *crew,
                   float *outputs, GError **error);
void committee_report(const Committee *committee, json_t *report);
/* Loading leaves the caller to check the role and the number of outputs. */
void committee_transfer(Archive *archive, Committee *committee, size_t fields);
void committee_clear(void *committee);
