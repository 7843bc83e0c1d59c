#include "core/compose/outcome/fit.h"

#include <string.h>

#include "core/base/memory.h"

#define ALL_FOLDS SIZE_MAX
#define LEAST_SECONDS 0.01

typedef struct {
    Outcome *outcome;
    OutcomeTask task;
    size_t width;
    json_t *learners;                       /* an entry of the report for each of the lineup */
    json_t *entries[OUTCOME_MOST_LEARNERS]; /* those of the members, borrowed */
    float *held_out[OUTCOME_MOST_LEARNERS]; /* the members' */
    const char *refusal;                    /* of the first learner that the data did not suit; borrowed */
    /* The cases that the members reached, moved to the front of these and of `held_out`. */
    size_t count;
    size_t *positions;
    double *labels;
    uint8_t *folds;
} Blending;

static void blending_clear(Blending *blending)
{
    json_decref(blending->learners);
    for (size_t m = 0; m < OUTCOME_MOST_LEARNERS; m++)
        g_free(blending->held_out[m]);
    g_free(blending->positions);
    g_free(blending->labels);
    g_free(blending->folds);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Blending, blending_clear)

static bool is_reached(const float *held_out, size_t width, size_t position)
{
    bool finite = true;
    for (size_t k = 0; k < width; k++)
        finite &= isfinite(held_out[position * width + k]) != 0;
    return finite;
}

static size_t count_reached(const Blending *blending, const LearnerRun *run)
{
    size_t reached = 0;
    for (size_t c = 0; run->member.model && c < blending->task.shape.cases; c++)
        reached += is_reached(run->held_out, blending->width, c);
    return reached;
}

static void skip(json_t *entry, const char *why)
{
    json_object_set_new(entry, "skipped", json_string(why));
}

/* Reports a learner, whose run may be NULL, and takes its model if that has reached `least` cases. */
static void admit(Blending *blending, const Learner *learner, LearnerRun *run, size_t least)
{
    Outcome *outcome = blending->outcome;
    json_t *entry = json_pack("{ss}", "name", learner->name);
    json_array_append_new(blending->learners, entry);
    if (!run || (!run->member.model && !run->refusal)) {
        skip(entry, "the budget does not allow it");
        return;
    }
    if (isfinite(run->seconds))
        json_object_set_new(entry, "seconds", json_real(round(100 * run->seconds) / 100));
    blending->refusal = blending->refusal ?: run->refusal;
    if (count_reached(blending, run) < least) {
        skip(entry, run->refusal ?: "time ran out before it had finished");
        return;
    }
    blending->entries[outcome->member_count] = entry;
    blending->held_out[outcome->member_count] = g_steal_pointer(&run->held_out);
    outcome->members[outcome->member_count++] = (OutcomeMember){learner, g_steal_pointer(&run->member.model)};
}

/* A learner that was cut short serves only if there is no other. */
static void admit_lineup(Blending *blending, LearnerRuns *runs)
{
    size_t cases = blending->task.shape.cases;
    bool any_finished = false;
    for (size_t r = 0; r < runs->count; r++)
        any_finished |= count_reached(blending, &runs->each[r]) == cases;
    LearnerRun *next = runs->each;
    for (size_t e = 0; e < runs->lineup.count; e++) {
        const LineupEntry *entry = &runs->lineup.entries[e];
        admit(blending, entry->learner, entry->affordable ? next++ : NULL,
              any_finished || blending->outcome->member_count ? cases : 1);
    }
}

/* The cheapest learner, with the least that it can do. */
static LineupEntry plan_last_resort(const Lineup *lineup)
{
    LineupEntry cheapest = lineup->entries[0];
    for (size_t e = 0; e < lineup->count; e++) {
        LineupEntry entry = lineup->entries[e];
        entry.shape.seconds = LEAST_SECONDS;
        entry.cost = entry.learner->cost(&entry.shape);
        if (e == 0 || entry.cost.seconds < cheapest.cost.seconds)
            cheapest = entry;
    }
    return cheapest;
}

/* A job that reaches its budget must still leave a model, so its last resort is not stopped. */
static bool choose_members(Blending *blending, LearnerRuns *runs, const Work *work, GError **error)
{
    admit_lineup(blending, runs);
    LineupEntry cheapest = plan_last_resort(&runs->lineup);
    g_auto(LearnerRun) last_resort = {.planned = &cheapest};
    if (!blending->held_out[0] && work_signal(work) == WORK_OUT_OF_TIME) {
        Work unstopped = *work;
        unstopped.signal = NULL;
        if (!learner_run_fit(&last_resort, &runs->task, &unstopped, error))
            return false;
        admit(blending, cheapest.learner, &last_resort, 1);
    }
    const char *refusal = g_steal_pointer(&blending->refusal);
    return blending->held_out[0] ||
           FAIL(error, ERROR_UNPROCESSABLE, "%s",
                refusal ?: "time ran out before anything was fitted; raise budget_seconds");
}

static void gather_reached(Blending *blending)
{
    size_t width = blending->width;
    for (size_t c = 0; c < blending->task.shape.cases; c++) {
        if (!is_reached(blending->held_out[0], width, c))
            continue;
        size_t to = blending->count++;
        for (size_t m = 0; m < blending->outcome->member_count; m++)
            memmove(blending->held_out[m] + to * width, blending->held_out[m] + c * width,
                    width * sizeof(float));
        blending->positions[to] = c;
        blending->labels[to] = blending->task.labels[c];
        blending->folds[to] = blending->task.folds[c];
    }
}

/* For a regression, with how often the band learnt on the other folds holds the label. */
static json_t *score(const Blending *blending, const double *outputs)
{
    const Labelling *labelling = &blending->outcome->labelling;
    size_t count = blending->count, covered = 0;
    json_t *scores =
        outcome_scores(outputs, blending->labels, count, labelling->class_count, labelling->scale);
    if (labelling->class_count)
        return scores;
    for (size_t fold = 0; fold < blending->task.shape.folds; fold++) {
        OutcomeErrors errors = outcome_errors_learn(outputs, blending->labels, blending->folds, count, fold);
        for (size_t c = 0; c < count; c++)
            covered +=
                blending->folds[c] == fold && outcome_errors_cover(&errors, outputs[c], blending->labels[c]);
    }
    json_object_set_new(scores, "coverage", json_real((double)covered / (double)count));
    return scores;
}

/* `scratch` is [count][width]. Members without weight are let go, so that they cost nothing in serving. */
static void report_members(Blending *blending, double *scratch)
{
    Outcome *outcome = blending->outcome;
    size_t kept = 0;
    for (size_t m = 0; m < outcome->member_count; m++) {
        OutcomeMember member = outcome->members[m];
        double weight = outcome->stack.weights[m];
        for (size_t cell = 0; cell < blending->count * blending->width; cell++)
            scratch[cell] = blending->held_out[m][cell];
        json_object_set_new(blending->entries[m], "weight", json_real(weight));
        json_object_update_new(blending->entries[m], score(blending, scratch));
        if (member.learner->report)
            json_object_update_missing_new(blending->entries[m], member.learner->report(member.model));
        if (weight > 0) {
            outcome->stack.weights[kept] = weight;
            outcome->members[kept++] = member;
        } else {
            outcome_member_clear(&member);
        }
    }
    outcome->member_count = kept;
}

/* Fills outputs[count][width], each case's with weights that were fitted on the other folds. */
static void blend(const Blending *blending, double *outputs)
{
    Outcome *outcome = blending->outcome;
    StackInputs inputs = {outcome->member_count, blending->count, outcome->labelling.class_count,
                          .labels = blending->labels, .folds = blending->folds};
    memcpy(inputs.outputs, blending->held_out, sizeof inputs.outputs);
    for (size_t fold = 0; fold < blending->task.shape.folds; fold++) {
        OutcomeStack stack = outcome_stack_fit(&inputs, fold);
        for (size_t c = 0; c < inputs.count; c++)
            if (inputs.folds[c] == fold)
                outcome_stack_apply(&stack, &inputs, c, outputs + c * blending->width);
    }
    outcome->stack = outcome_stack_fit(&inputs, ALL_FOLDS);
    if (!inputs.classes)
        outcome->errors = outcome_errors_learn(outputs, inputs.labels, inputs.folds, inputs.count, ALL_FOLDS);
}

json_t *outcome_baseline_scores(const Labelling *labelling, const double *taught, size_t taught_count,
                                const double *labels, size_t count)
{
    size_t width = outcome_width(labelling->class_count);
    g_autofree double *outputs = g_new(double, (count + 1) * width);
    outcome_constant(taught, taught_count, labelling->class_count, outputs);
    for (size_t cell = width; cell < count * width; cell++)
        outputs[cell] = outputs[cell - width];
    return outcome_scores(outputs, labels, count, labelling->class_count, labelling->scale);
}

static bool finish(Blending *blending, OutcomeFit *fit, GError **error)
{
    size_t cases = blending->task.shape.cases, width = blending->width;
    g_autofree double *outputs = TRY_NEW(double, cases *width, error);
    fit->held_out = TRY_NEW(double, cases *width, error);
    blending->positions = TRY_NEW(size_t, cases, error);
    blending->labels = TRY_NEW(double, cases, error);
    blending->folds = TRY_NEW(uint8_t, cases, error);
    if (!outputs || !fit->held_out || !blending->positions || !blending->labels || !blending->folds)
        return false;
    gather_reached(blending);
    blend(blending, outputs);
    for (size_t cell = 0; cell < cases * width; cell++)
        fit->held_out[cell] = NAN;
    for (size_t c = 0; c < blending->count; c++)
        memcpy(fit->held_out + blending->positions[c] * width, outputs + c * width, width * sizeof *outputs);
    json_t *baseline = outcome_baseline_scores(&fit->outcome->labelling, blending->task.labels, cases,
                                               blending->labels, blending->count);
    fit->report = json_pack("{so so sO sI sI}", "model", score(blending, outputs), "constant", baseline,
                            "learners", blending->learners, "items", (json_int_t)cases, "folds",
                            (json_int_t)blending->task.shape.folds);
    report_members(blending, outputs);
    return true;
}

bool outcome_fit(OutcomeFit *fit, const Syllabus *syllabus, const Work *work, GError **error)
{
    g_auto(LearnerRuns) runs = {.syllabus = *syllabus};
    if (!learner_runs_fit(&runs, work, error))
        return false;
    fit->outcome = g_new0(Outcome, 1);
    labelling_copy(&fit->outcome->labelling, &syllabus->study->labelling);
    fit->outcome->fields = g_strdupv((char **)runs.task.cases->fields);
    g_auto(Blending) blending = {fit->outcome, runs.task, outcome_width(runs.task.shape.classes),
                                 .learners = json_array()};
    return choose_members(&blending, &runs, work, error) && finish(&blending, fit, error);
}

void outcome_fit_clear(OutcomeFit *fit)
{
    outcome_free(fit->outcome);
    g_free(fit->held_out);
    json_decref(fit->report);
}
