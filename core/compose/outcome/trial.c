/* The backtest of an outcome's whole training, in which the scored items chose nothing. */
#include <string.h>

#include "core/base/memory.h"
#include "core/compose/outcome/fit.h"
#include "core/compose/outcome/study.h"
#include "core/compose/outcome/training.h"
#include "core/compose/training/materials.h"
#include "core/compose/training/trial.h"
#include "core/models/outcome/folds.h"

#define PARTS_FOR_ONE_FOLD 5
/* Scoring an item of a smaller class could leave too few of it to train on. */
#define LEAST_SCORED_CLASS 4
#define NEVER_SCORED UINT8_MAX

typedef struct {
    size_t count, covered;    /* cases scored, which are none if time ran out; those inside their bands */
    double *outputs, *labels; /* [count][width], [count] */
} Scored;

typedef struct {
    Materials materials;
    size_t count;
    Scored folds[TRIAL_MAX_FOLDS];

    Spec spec; /* borrows; with one fold's share of the budget */
    Study study;
    uint8_t *parts;
} OutcomeTrial;

static void scored_clear(Scored *scored)
{
    g_free(scored->outputs);
    g_free(scored->labels);
    *scored = (Scored){0};
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Scored, scored_clear)

static void outcome_trial_clear(void *context)
{
    OutcomeTrial *trial = context;
    study_clear(&trial->study);
    g_free(trial->parts);
    for (size_t fold = 0; fold < trial->count; fold++)
        scored_clear(&trial->folds[fold]);
    materials_clear(&trial->materials);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(OutcomeTrial, outcome_trial_clear)

static size_t width_of(const OutcomeTrial *trial)
{
    return outcome_width(trial->study.labelling.class_count);
}

static bool deal(OutcomeTrial *trial, size_t parts, GError **error)
{
    const Study *study = &trial->study;
    size_t count = study->cases->count, classes = study->labelling.class_count,
           sizes[OUTCOME_MOST_CLASSES] = {0};
    trial->parts = outcome_folds_deal(study->labels, count, parts, ~trial->spec.seed, error);
    if (!trial->parts)
        return false;
    for (size_t c = 0; classes && c < count; c++)
        sizes[(size_t)study->labels[c]]++;
    for (size_t c = 0; classes && c < count; c++)
        if (sizes[(size_t)study->labels[c]] < LEAST_SCORED_CLASS)
            trial->parts[c] = NEVER_SCORED;
    return true;
}

static bool trial_start(OutcomeTrial *trial, GError **error)
{
    trial->spec = *trial->materials.spec;
    trial->spec.whole = trial->materials.spec;
    trial->spec.budget_seconds /= (double)trial->count;
    return study_prepare(&trial->study, trial->materials.spec, trial->materials.snapshot, error) &&
           deal(trial, trial->count > 1 ? trial->count : PARTS_FOR_ONE_FOLD, error);
}

static bool score_fold(OutcomeTrial *trial, size_t fold, const Work *work, GError **error)
{
    const Labelling *labelling = &trial->study.labelling;
    g_auto(StudyPart) tested = {0};
    if (!study_part(&tested, &trial->study, trial->parts, fold, true, error))
        return false;
    if (trial->study.cases->count - tested.cases.count < LEAST_LABELS || tested.cases.count == 0)
        return FAIL(
            error, ERROR_UNPROCESSABLE,
            "%zu labelled items are too few for these folds: each must leave %d to train on, and have "
            "one to score",
            trial->study.cases->count, LEAST_LABELS);
    g_auto(OutcomeFit) fit = {0};
    Syllabus syllabus = {&trial->spec, trial->materials.snapshot, &trial->study, trial->parts, fold};
    if (!outcome_fit(&fit, &syllabus, work, error))
        return false;
    Scored *scored = &trial->folds[fold];
    scored->outputs = outcome_outputs(fit.outcome, &tested.cases, work->crew, error);
    if (!scored->outputs)
        return false;
    scored->count = tested.cases.count;
    scored->labels = g_memdup2(tested.labels, scored->count * sizeof(double));
    for (size_t c = 0; c < scored->count && !labelling->class_count; c++)
        scored->covered += outcome_errors_cover(&fit.outcome->errors, scored->outputs[c], scored->labels[c]);
    return true;
}

/* Once time has run out, the first fold is enough. */
static bool run_fold(void *context, size_t fold, const Work *work, GError **error)
{
    scored_clear(&((OutcomeTrial *)context)->folds[fold]);
    g_autoptr(GError) failure = NULL;
    if (fold > 0 && work_signal(work) == WORK_OUT_OF_TIME)
        return true;
    if (score_fold(context, fold, work, &failure) || (fold > 0 && work_signal(work) == WORK_OUT_OF_TIME))
        return true;
    g_propagate_error(error, g_steal_pointer(&failure));
    return false;
}

static void transfer_input(Archive *archive, void *context, size_t index)
{
    OutcomeTrial *trial = context;
    archive_positive(archive, &trial->count, TRIAL_MAX_FOLDS);
    materials_transfer(archive, &trial->materials);
    if (archive->loading && archive_ok(archive))
        archive_require(archive, index < trial->count && trial_start(trial, NULL));
}

static void transfer_result(Archive *archive, void *context, size_t fold)
{
    OutcomeTrial *trial = context;
    Scored *scored = &trial->folds[fold];
    archive_count(archive, &scored->count);
    archive_size(archive, &scored->covered, scored->count);
    ARCHIVE_ARRAY(archive, scored->outputs, scored->count * width_of(trial));
    ARCHIVE_ARRAY(archive, scored->labels, scored->count);
}

const PartType outcome_fold_parts = {.name = "outcome folds",
                                     .context_size = sizeof(OutcomeTrial),
                                     .run = run_fold,
                                     .transfer_input = transfer_input,
                                     .transfer_result = transfer_result,
                                     .clear = outcome_trial_clear};

static json_t *describe(const OutcomeTrial *trial, const Scored *scored)
{
    const Study *study = &trial->study;
    const Labelling *labelling = &study->labelling;
    json_t *scores = outcome_scores(scored->outputs, scored->labels, scored->count, labelling->class_count,
                                    labelling->scale);
    if (!labelling->class_count)
        json_object_set_new(scores, "coverage", json_real((double)scored->covered / (double)scored->count));
    return json_pack(
        "{so so sI}", "model", scores, "constant",
        outcome_baseline_scores(labelling, study->labels, study->cases->count, scored->labels, scored->count),
        "items", (json_int_t)scored->count);
}

static json_t *describe_all(const OutcomeTrial *trial, const Work *work, GError **error)
{
    const Scored *end = trial->folds + trial->count;
    size_t width = width_of(trial), count = 0;
    for (const Scored *fold = trial->folds; fold < end; fold++)
        count += fold->count;
    g_auto(Scored)
        all = {.outputs = TRY_NEW(double, (count * width), error), .labels = TRY_NEW(double, count, error)};
    if (!all.outputs || !all.labels)
        return NULL;
    json_t *entries = json_array();
    for (const Scored *fold = trial->folds; fold < end; fold++) {
        if (fold->count == 0)
            continue;
        memcpy(all.outputs + all.count * width, fold->outputs, fold->count * width * sizeof(double));
        memcpy(all.labels + all.count, fold->labels, fold->count * sizeof(double));
        all.count += fold->count;
        all.covered += fold->covered;
        json_array_append_new(entries, describe(trial, fold));
    }
    json_t *report = describe(trial, &all);
    json_object_update_new(report, json_pack("{so sb sb}", "folds", entries, "independent", true,
                                             "out_of_time", work_signal(work) == WORK_OUT_OF_TIME));
    return report;
}

json_t *outcome_trial(const Spec *spec, const Snapshot *snapshot, size_t folds, const Work *work,
                      GError **error)
{
    g_auto(OutcomeTrial) trial = {{spec, .snapshot = snapshot}, .count = folds};
    bool done =
        trial_start(&trial, error) &&
        parts_run(&(PartSet){&outcome_fold_parts, &trial, fold_costs(folds, &trial.spec)}, work, error);
    return done ? describe_all(&trial, work, error) : NULL;
}
