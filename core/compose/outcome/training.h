/* What plan_new, train and train_trial do for a spec that classifies or regresses. Private to core/compose.
 */
#pragma once

#include "core/compose/plan.h"
#include "core/compose/train.h"

Plan *outcome_plan(const Spec *spec, const Catalog *catalog, GError **error);
/* Fills in `trained`, whose version is new. */
bool outcome_train(const Spec *spec, const Snapshot *snapshot, const Version *active, const Work *work,
                   Trained *trained, GError **error);
/* Nested validation: trains from the start without each of `folds` parts of the items, and scores on it. */
json_t *outcome_trial(const Spec *spec, const Snapshot *snapshot, size_t folds, const Work *work,
                      GError **error);
extern const PartType outcome_fold_parts;
