/* The fits of an outcome's learners, as parts. Private to core/compose. */
#pragma once

#include "core/compose/outcome/lineup.h"
#include "core/compose/outcome/outcome.h"
#include "core/compose/outcome/study.h"
#include "core/compose/training/materials.h"

/* What is learnt from. It borrows all. */
typedef struct {
    const Spec *spec;
    const Snapshot *snapshot;
    const Study *study;   /* of those two */
    const uint8_t *marks; /* [study->cases->count], or NULL to learn from all */
    size_t held_back;     /* the mark of the cases that are left out */
} Syllabus;

/* It has neither a model nor a refusal if time ran out before it began. */
typedef struct {
    const LineupEntry *planned;
    char *refusal; /* why the data does not suit the learner */
    OutcomeMember member;
    float *held_out; /* [cases][width] */
    double seconds;  /* NaN without a clock */
} LearnerRun;

/* It must not move once it has started. */
typedef struct {
    Syllabus syllabus;
    StudyPart taught;
    uint8_t *folds;
    Lineup lineup;
    OutcomeTask task;
    size_t count;
    LearnerRun each[OUTCOME_MOST_LEARNERS]; /* the affordable ones of the lineup, in its order */

    /* Where they were loaded: what the syllabus points to. */
    Materials materials;
    Study study;
    uint8_t *marks;
} LearnerRuns;

extern const PartType learner_parts;

/* For runs that are zeroed but for their syllabus. */
bool learner_runs_fit(LearnerRuns *runs, const Work *work, GError **error);
void learner_runs_clear(LearnerRuns *runs);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(LearnerRuns, learner_runs_clear)

/* One more on the same task, here. */
bool learner_run_fit(LearnerRun *run, const OutcomeTask *task, const Work *work, GError **error);
/* Keeps `planned`. */
void learner_run_clear(LearnerRun *run);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(LearnerRun, learner_run_clear)
