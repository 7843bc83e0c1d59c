/* Made-up items with outcomes, and tasks for a learner. Anything unexpected fails the test. */
#pragma once

#include "core/models/outcome/params.h"
#include "tests/support/made_up.h"

enum { WARD_STEPS = 24 };

/* Gives the item a category, or if that is NULL the number, in place of any attribute of that name. */
void set_attribute(Snapshot *snapshot, const char *item, const char *name, const char *category,
                   double number);

/* Items p00000, p00001, ... over WARD_STEPS steps, a quarter of which are missing. The attribute `outcome`
 * follows the slope of the field `pulse` and, half as much, the attribute `age`; the field `noise` and the
 * category `wing` tell nothing. It is a number of deviation 1.15 of which 0.25 cannot be told, or for 2 or
 * more classes the number of its range. */
Snapshot *make_ward(size_t items, size_t classes, uint64_t seed);

/* A task over all the items of a snapshot, whose attribute `outcome` is the label as a learner takes it. */
typedef struct {
    OutcomeTask task;                /* five folds, 60 seconds */
    double params[MODEL_MAX_PARAMS]; /* the task's, all NaN at first */
    Cases *cases;
    double *labels;
    uint8_t *folds;
    float *held_out; /* [cases][width] for `fit` to fill */
    const char **items;
    char **fields;
} MadeTask;

MadeTask *made_task_new(const Snapshot *snapshot, size_t classes);
void made_task_free(MadeTask *made);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(MadeTask, made_task_free)

/* The learner's model, to clear and g_free. Fills `held_out`. */
void *made_task_fit(const Learner *learner, const MadeTask *made);
/* Of outputs[cases] for two classes. */
double made_task_auroc(const MadeTask *made, const float *outputs);
