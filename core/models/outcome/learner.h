/* One way to predict an item's outcome from its case. Choosing among learners, blending them, calibration and
 * quantiles are written once, outside them. A fitted learner is immutable, and the same task gives the same
 * model whatever the number of threads, unless time runs out. */
#pragma once

#include "core/models/model.h"
#include "core/series/cases.h"

/* The sizes of a task, which can be told before any data is read. */
typedef struct {
    size_t cases, fields, attributes;
    size_t points;  /* over all cases and fields */
    size_t classes; /* 2 or more; 0 for a regression */
    size_t folds;
    const double *params; /* in the order of outcome_params; NaN where left to be chosen */
    double seconds;       /* plan work that takes at most this long on two modest cores */
} OutcomeShape;

/* A learner's outputs for a case: one log-odds of class 1, a logit for each of three or more classes, or the
 * standardised label. */
static inline size_t outcome_width(size_t classes)
{
    return classes > 2 ? classes : 1;
}

typedef struct {
    OutcomeShape shape;
    const Cases *cases;   /* all labelled */
    const double *labels; /* [cases] a class's number, or the label less its centre over its scale */
    const uint8_t *folds; /* [cases] stratified; each fold has a case */
    uint64_t seed;
    Work work;
} OutcomeTask;

typedef struct {
    const char *name;  /* as the report shows it */
    size_t model_size; /* the caller allocates this many zeroed bytes for `fit` or `transfer` to fill */
    FitCost (*cost)(const OutcomeShape *shape);
    /* Fits a member without each fold, learning every statistic inside it, and fills held_out[cases][width]
     * with each case's outputs from the member that did not see it. The model gives the mean of the members.
     * If time runs out it returns at once with what it has, and NaN for the cases of the folds that it did
     * not reach. ERROR_UNPROCESSABLE if the data does not suit it. */
    bool (*fit)(const OutcomeTask *task, void *model, float *held_out, GError **error);
    /* Fills outputs[cases->count][width], all finite. `crew` may be NULL. */
    bool (*predict)(const void *model, const Cases *cases, Crew *crew, float *outputs, GError **error);
    /* Optional. Appends to the array `features` an object for each input of one case: `name` in words,
     * `value`, and `contribution` to this output. They and *base add up to what `predict` gives. */
    bool (*contribute)(const void *model, const Cases *cases, size_t position, size_t output,
                       json_t *features, double *base, GError **error);
    /* Optional: a new object of keys for its entry in the report. */
    json_t *(*report)(const void *model);
    /* Saves or loads. Loading must leave `predict` safe for cases of this many fields and outputs of this
     * width, or fail the archive. */
    void (*transfer)(Archive *archive, void *model, size_t fields, size_t width);
    void (*clear)(void *model);
} Learner;
