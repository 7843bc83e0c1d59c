#include "core/compose/outcome/runs.h"

#include "core/base/memory.h"
#include "core/models/outcome/folds.h"

G_STATIC_ASSERT(OUTCOME_MOST_LEARNERS <= PARTS_MOST);

static OutcomeShape shape_of(const Cases *cases, size_t classes)
{
    size_t attributes = 0;
    for (size_t c = 0; c < cases->count; c++)
        attributes += cases->cases[c].attributes.count;
    return (OutcomeShape){cases->count, cases->field_count,
                          (attributes + cases->count - 1) / MAX(cases->count, 1), cases_point_count(cases),
                          .classes = classes};
}

static bool start(LearnerRuns *runs, GError **error)
{
    const Syllabus *syllabus = &runs->syllabus;
    const Spec *spec = syllabus->spec;
    const Cases *cases = &runs->taught.cases;
    if (!study_part(&runs->taught, syllabus->study, syllabus->marks, syllabus->held_back, false, error))
        return false;
    const double *labels = runs->taught.labels;
    Lineup *lineup = &runs->lineup;
    *lineup = lineup_plan(spec, shape_of(cases, syllabus->study->labelling.class_count));
    for (const LineupEntry *entry = lineup->entries; entry < lineup->entries + lineup->count; entry++)
        if (entry->affordable)
            runs->each[runs->count++].planned = entry;
    runs->folds =
        outcome_folds_deal(labels, cases->count, lineup_folds(spec, cases->count), spec->seed, error);
    runs->task = (OutcomeTask){lineup->entries[0].shape, cases, labels, runs->folds, .seed = spec->seed};
    return runs->folds != NULL;
}

static size_t count_outputs(const OutcomeTask *task)
{
    return task->shape.cases * outcome_width(task->shape.classes);
}

bool learner_run_fit(LearnerRun *run, const OutcomeTask *task, const Work *work, GError **error)
{
    const Learner *learner = run->planned->learner;
    OutcomeTask own = *task;
    own.shape = run->planned->shape;
    own.work = *work;
    if (!(run->held_out = TRY_NEW(float, count_outputs(task), error)))
        return false;
    run->member = (OutcomeMember){learner, g_malloc0(learner->model_size)};
    g_autoptr(GError) failure = NULL;
    double began = work_time(work);
    bool fitted = learner->fit(&own, run->member.model, run->held_out, &failure);
    run->seconds = work_time(work) - began;
    if (!work_is_wanted(work, error))
        return false;
    if (fitted)
        return true;
    outcome_member_clear(&run->member);
    if (g_error_matches(failure, FORECASTD_ERROR, ERROR_UNPROCESSABLE))
        run->refusal = g_strdup(failure->message);
    else
        g_propagate_error(error, g_steal_pointer(&failure));
    return run->refusal != NULL;
}

void learner_run_clear(LearnerRun *run)
{
    g_free(run->refusal);
    outcome_member_clear(&run->member);
    g_free(run->held_out);
    *run = (LearnerRun){.planned = run->planned};
}

static bool run_learner(void *context, size_t index, const Work *work, GError **error)
{
    LearnerRuns *runs = context;
    learner_run_clear(&runs->each[index]);
    return work_signal(work) == WORK_OUT_OF_TIME ||
           learner_run_fit(&runs->each[index], &runs->task, work, error);
}

bool learner_runs_fit(LearnerRuns *runs, const Work *work, GError **error)
{
    if (!start(runs, error))
        return false;
    PartSet parts = {&learner_parts, runs, {.count = runs->count}};
    for (size_t r = 0; r < runs->count; r++)
        parts.costs.seconds[r] = runs->each[r].planned->cost.seconds;
    return parts_run(&parts, work, error);
}

static void save_input(Archive *archive, Syllabus syllabus)
{
    size_t marked = syllabus.marks ? syllabus.study->cases->count : 0;
    materials_transfer(archive, &(Materials){syllabus.spec, .snapshot = syllabus.snapshot});
    archive_size(archive, &syllabus.held_back, UINT8_MAX);
    archive_count(archive, &marked);
    ARCHIVE_ARRAY(archive, syllabus.marks, marked);
}

static void load_input(Archive *archive, LearnerRuns *runs, size_t index)
{
    size_t held_back = 0, marked = 0;
    materials_transfer(archive, &runs->materials);
    archive_size(archive, &held_back, UINT8_MAX);
    archive_count(archive, &marked);
    ARCHIVE_ARRAY(archive, runs->marks, marked);
    const Spec *spec = runs->materials.spec;
    const Snapshot *snapshot = runs->materials.snapshot;
    runs->syllabus = (Syllabus){spec, snapshot, &runs->study, marked ? runs->marks : NULL, held_back};
    archive_require(archive, archive_ok(archive) && spec->task != SPEC_FORECAST &&
                                 study_prepare(&runs->study, spec, snapshot, NULL) &&
                                 (marked == 0 || marked == runs->study.cases->count) && start(runs, NULL) &&
                                 index < runs->count);
}

static void transfer_input(Archive *archive, void *context, size_t index)
{
    LearnerRuns *runs = context;
    if (archive->loading)
        load_input(archive, runs, index);
    else
        save_input(archive, runs->syllabus);
}

static void transfer_result(Archive *archive, void *context, size_t index)
{
    LearnerRuns *runs = context;
    LearnerRun *run = &runs->each[index];
    const Learner *learner = run->planned->learner;
    bool is_fitted = run->member.model != NULL;
    archive_string(archive, &run->refusal);
    ARCHIVE_VALUE(archive, run->seconds);
    archive_bool(archive, &is_fitted);
    if (!is_fitted)
        return;
    if (archive->loading)
        run->member = (OutcomeMember){learner, g_malloc0(learner->model_size)};
    learner->transfer(archive, run->member.model, runs->task.cases->field_count,
                      outcome_width(runs->task.shape.classes));
    ARCHIVE_ARRAY(archive, run->held_out, count_outputs(&runs->task));
}

void learner_runs_clear(LearnerRuns *runs)
{
    for (size_t r = 0; r < runs->count; r++)
        learner_run_clear(&runs->each[r]);
    g_free(runs->folds);
    study_part_clear(&runs->taught);
    g_free(runs->marks);
    study_clear(&runs->study);
    materials_clear(&runs->materials);
}

static void clear(void *context)
{
    learner_runs_clear(context);
}

const PartType learner_parts = {.name = "learners",
                                .context_size = sizeof(LearnerRuns),
                                .run = run_learner,
                                .transfer_input = transfer_input,
                                .transfer_result = transfer_result,
                                .clear = clear};
