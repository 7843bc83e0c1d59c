/* The backtest of an outcome's whole training, in which the scored items chose nothing. */
#include <string.h>

#include "core/base/memory.h"
#include "core/compose/outcome/fit.h"
#include "core/compose/outcome/study.h"
#include "core/compose/outcome/training.h"
#include "core/models/outcome/folds.h"

#define PARTS_FOR_ONE_FOLD 5
/* Scoring an item of a smaller class could leave too few of it to train on. */
#define LEAST_SCORED_CLASS 4
#define NEVER_SCORED UINT8_MAX

typedef struct {
    Spec spec; /* borrows; with one fold's share of the budget */
    Study study;
    uint8_t *parts;
    size_t scored, covered;
    double *outputs, *labels; /* [scored][width], [scored] */
    json_t *folds;
} OutcomeTrial;

static void outcome_trial_clear(OutcomeTrial *trial)
{
    study_clear(&trial->study);
    g_free(trial->parts);
    g_free(trial->outputs);
    g_free(trial->labels);
    json_decref(trial->folds);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(OutcomeTrial, outcome_trial_clear)

static bool deal(OutcomeTrial *trial, size_t parts, GError **error)
{
    const Study *study = &trial->study;
    size_t count = study->cases->count, classes = study->labelling.class_count,
           sizes[OUTCOME_MOST_CLASSES] = {0};
    trial->outputs = TRY_NEW(double, count *outcome_width(classes), error);
    trial->labels = TRY_NEW(double, count, error);
    if (!trial->outputs || !trial->labels ||
        !(trial->parts = outcome_folds_deal(study->labels, count, parts, ~trial->spec.seed, error)))
        return false;
    for (size_t c = 0; classes && c < count; c++)
        sizes[(size_t)study->labels[c]]++;
    for (size_t c = 0; classes && c < count; c++)
        if (sizes[(size_t)study->labels[c]] < LEAST_SCORED_CLASS)
            trial->parts[c] = NEVER_SCORED;
    return true;
}

/* Of the cases scored from `first` on, of which `covered` lay inside their bands. */
static json_t *describe(const OutcomeTrial *trial, size_t first, size_t covered)
{
    const Labelling *labelling = &trial->study.labelling;
    size_t count = trial->scored - first, classes = labelling->class_count;
    const double *labels = trial->labels + first;
    json_t *scores = outcome_scores(trial->outputs + first * outcome_width(classes), labels, count, classes,
                                    labelling->scale);
    if (!classes)
        json_object_set_new(scores, "coverage", json_real((double)covered / (double)count));
    return json_pack(
        "{so so sI}", "model", scores, "constant",
        outcome_baseline_scores(labelling, trial->study.labels, trial->study.cases->count, labels, count),
        "items", (json_int_t)count);
}

static bool run_fold(OutcomeTrial *trial, size_t fold, const Work *work, GError **error)
{
    const Labelling *labelling = &trial->study.labelling;
    g_auto(StudyPart) taught = {0}, tested = {0};
    if (!study_part(&taught, &trial->study, trial->parts, fold, false, error) ||
        !study_part(&tested, &trial->study, trial->parts, fold, true, error))
        return false;
    if (taught.cases.count < LEAST_LABELS || tested.cases.count == 0)
        return FAIL(
            error, ERROR_UNPROCESSABLE,
            "%zu labelled items are too few for these folds: each must leave %d to train on, and have "
            "one to score",
            trial->study.cases->count, LEAST_LABELS);
    g_auto(OutcomeFit) fit = {0};
    if (!outcome_fit(&fit, &trial->spec, labelling, &taught.cases, taught.labels, work, error))
        return false;
    g_autofree double *outputs = outcome_outputs(fit.outcome, &tested.cases, work->crew, error);
    if (!outputs)
        return false;
    size_t first = trial->scored, width = outcome_width(labelling->class_count), covered = 0;
    memcpy(trial->outputs + first * width, outputs, tested.cases.count * width * sizeof *outputs);
    for (size_t c = 0; c < tested.cases.count; c++) {
        trial->labels[trial->scored++] = tested.labels[c];
        covered += !labelling->class_count &&
                   outcome_errors_cover(&fit.outcome->errors, outputs[c], tested.labels[c]);
    }
    trial->covered += covered;
    json_array_append_new(trial->folds, describe(trial, first, covered));
    return true;
}

json_t *outcome_trial(const Spec *spec, const Snapshot *snapshot, size_t folds, const Work *work,
                      GError **error)
{
    g_auto(OutcomeTrial) trial = {*spec, .folds = json_array()};
    trial.spec.budget_seconds /= (double)folds;
    if (!study_prepare(&trial.study, spec, snapshot, error) ||
        !deal(&trial, folds > 1 ? folds : PARTS_FOR_ONE_FOLD, error))
        return NULL;
    for (size_t fold = 0; fold < folds && (fold == 0 || work_signal(work) != WORK_OUT_OF_TIME); fold++) {
        Work part = work_part(work, (double)fold / (double)folds, (double)(fold + 1) / (double)folds);
        g_autoptr(GError) failure = NULL;
        if (run_fold(&trial, fold, &part, &failure) || (fold > 0 && work_signal(work) == WORK_OUT_OF_TIME))
            continue;
        g_propagate_error(error, g_steal_pointer(&failure));
        return NULL;
    }
    json_t *report = describe(&trial, 0, trial.covered);
    json_object_update_new(report, json_pack("{sO sb sb}", "folds", trial.folds, "independent", true,
                                             "out_of_time", work_signal(work) == WORK_OUT_OF_TIME));
    return report;
}
