/* What to train and for how long, from a task's sizes and the user's parameters alone. */
#pragma once

#include "core/models/mixer/network.h"
#include "core/models/model.h"

typedef enum {
    MIXER_BLOCKS,
    MIXER_HIDDEN,
    MIXER_DROPOUT,
    MIXER_NORMALISE,
    MIXER_RATE,
    MIXER_STEPS,
    MIXER_CALENDAR,
    MIXER_PARAM_COUNT
} MixerParam;

typedef enum { AIR_CODES = MIXER_PARAM_COUNT, AIR_MEMBERS, AIR_PARAM_COUNT } AirParam;

/* Rows of each kind's table. */
#define MIXER_SHARED_PARAMS \
    [MIXER_NORMALISE] = {"normalise", \
                         PARAM_BOOLEAN, \
                         0, \
                         1, \
                         NULL, \
                         "Whether each window is scaled by its own mean and deviation, rather than its " \
                         "series'. Default: chosen on the held-out steps."}, \
    [MIXER_RATE] = {"learning_rate", \
                    PARAM_NUMBER, \
                    1e-6, \
                    1, \
                    NULL, \
                    "Adam's highest rate; layers of over 64 inputs take less. Default: 0.003."}, \
    [MIXER_STEPS] = { \
        "steps", PARAM_INTEGER, \
        1,       1e7, \
        NULL,    "The most batches in a training run. Default: by the size of the data and the budget."}

/* Those of tsmixer come first. */
extern const Param mixer_params[AIR_PARAM_COUNT];

#define CODE_RUNS 0.5 /* what quantisation adds to a run, in runs */

typedef struct {
    Design design; /* the first to try; its traits only stand in for those of the data */
    /* The changes to try on the best design so far, each with a run of its own: */
    bool tries_raw_windows, tries_more_dropout, tries_no_documents, tries_no_tables, tries_calendar;
    bool tries_other_caution;
    bool prefers_calendar; /* it is kept unless clearly worse, since the members average its noise away */
    bool documents_tell;   /* their direct effects show it, so the router need not prove it again */
    size_t members;        /* networks of the best design to average; 0 counts as 1 */
    size_t steps, held_out_shards; /* of each run */
    double rate;
    FitCost cost;
} MixerPlan;

/* `routed` for air. */
MixerPlan mixer_plan(const FitShape *shape, bool routed);
/* For another form of network: what all forms share, and then, once the design is whole, its runs. */
MixerPlan mixer_plan_start(const FitShape *shape);
void mixer_plan_fit_into_budget(MixerPlan *plan, const FitShape *shape);
/* A routed design with this caution, and the dropout that goes with it. */
Design mixer_design_cautious(Design design, const FitShape *shape, bool cautious);
/* For costs. Seasons are not known before the data is read, so this assumes those of hourly data. */
FitShape mixer_shape_unread(const FitShape *shape);

static inline size_t mixer_plan_runs(const MixerPlan *plan)
{
    return MAX(plan->members, 1) + plan->tries_raw_windows + plan->tries_more_dropout +
           plan->tries_no_documents + plan->tries_no_tables + plan->tries_calendar +
           plan->tries_other_caution;
}
