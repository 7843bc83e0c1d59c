#include "core/compose/outcome/fit.h"

#include <string.h>

#include "core/base/memory.h"
#include "core/compose/outcome/lineup.h"
#include "core/models/outcome/folds.h"

#define ALL_FOLDS SIZE_MAX
#define LEAST_SECONDS 0.01

typedef struct {
    Outcome *outcome;
    OutcomeTask task;
    size_t width;
    json_t *learners;                       /* an entry of the report for each of the lineup */
    json_t *entries[OUTCOME_MOST_LEARNERS]; /* those of the members, borrowed */
    float *held_out[OUTCOME_MOST_LEARNERS]; /* the members' */
    GError *refusal;                        /* of the first learner that the data did not suit */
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
    g_clear_error(&blending->refusal);
    g_free(blending->positions);
    g_free(blending->labels);
    g_free(blending->folds);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Blending, blending_clear)

static OutcomeShape shape_of(const Cases *cases, size_t classes)
{
    size_t attributes = 0;
    for (size_t c = 0; c < cases->count; c++)
        attributes += cases->cases[c].attributes.count;
    return (OutcomeShape){cases->count, cases->field_count,
                          (attributes + cases->count - 1) / MAX(cases->count, 1), cases_point_count(cases),
                          .classes = classes};
}

static bool is_reached(const float *held_out, size_t width, size_t position)
{
    bool finite = true;
    for (size_t k = 0; k < width; k++)
        finite &= isfinite(held_out[position * width + k]) != 0;
    return finite;
}

static bool skip(json_t *entry, const char *why)
{
    json_object_set_new(entry, "skipped", json_string(why));
    return true;
}

/* A learner that was cut short serves only if there is no other. */
static bool admit(Blending *blending, OutcomeMember *member, float **held_out, json_t *entry)
{
    Outcome *outcome = blending->outcome;
    size_t reached = 0, cases = blending->task.shape.cases;
    for (size_t c = 0; c < cases; c++)
        reached += is_reached(*held_out, blending->width, c);
    if (reached < (outcome->member_count ? cases : 1)) {
        outcome_member_clear(member);
        return skip(entry, "time ran out before it had finished");
    }
    blending->entries[outcome->member_count] = entry;
    blending->held_out[outcome->member_count] = g_steal_pointer(held_out);
    outcome->members[outcome->member_count++] = *member;
    return true;
}

static bool run_learner(Blending *blending, const LineupEntry *planned, Work work, GError **error)
{
    const Learner *learner = planned->learner;
    json_t *entry = json_pack("{ss}", "name", learner->name);
    json_array_append_new(blending->learners, entry);
    if (!planned->affordable || work_signal(&work) == WORK_OUT_OF_TIME)
        return skip(entry, "the budget does not allow it");
    OutcomeTask task = blending->task;
    task.shape = planned->shape;
    task.work = work;
    g_autofree float *held_out = TRY_NEW(float, task.shape.cases * blending->width, error);
    if (!held_out)
        return false;
    OutcomeMember member = {learner, g_malloc0(learner->model_size)};
    g_autoptr(GError) failure = NULL;
    double began = work.clock ? work.clock() : 0;
    bool fitted = learner->fit(&task, member.model, held_out, &failure);
    if (work.clock)
        json_object_set_new(entry, "seconds", json_real(round(100 * (work.clock() - began)) / 100));
    if (fitted && work_signal(&work) != WORK_CANCELLED)
        return admit(blending, &member, &held_out, entry);
    outcome_member_clear(&member);
    if (work_signal(&work) == WORK_CANCELLED)
        return FAIL(error, ERROR_CANCELLED, "the training was cancelled");
    if (!g_error_matches(failure, FORECASTD_ERROR, ERROR_UNPROCESSABLE)) {
        g_propagate_error(error, g_steal_pointer(&failure));
        return false;
    }
    if (!blending->refusal)
        blending->refusal = g_error_copy(failure);
    return skip(entry, failure->message);
}

/* A job that reaches its budget must still leave a model, so the cheapest learner does the least that it can,
 * and is not stopped. */
static bool run_last_resort(Blending *blending, const Lineup *lineup, Work work, GError **error)
{
    LineupEntry cheapest = {.cost.seconds = INFINITY};
    for (size_t e = 0; e < lineup->count; e++) {
        LineupEntry entry = lineup->entries[e];
        entry.shape.seconds = LEAST_SECONDS;
        entry.cost = entry.learner->cost(&entry.shape);
        entry.affordable = true;
        if (e == 0 || entry.cost.seconds < cheapest.cost.seconds)
            cheapest = entry;
    }
    work.signal = NULL;
    return !cheapest.learner || run_learner(blending, &cheapest, work, error);
}

static bool run_lineup(Blending *blending, const Lineup *lineup, const Work *work, GError **error)
{
    double done = 0, whole = fmax(lineup->cost.seconds, 1e-9);
    for (const LineupEntry *entry = lineup->entries; entry < lineup->entries + lineup->count; entry++) {
        double next = done + (entry->affordable ? entry->cost.seconds / whole : 0);
        if (!run_learner(blending, entry, work_part(work, done, next), error))
            return false;
        work_progress(work, done = next, NAN);
    }
    if (!blending->outcome->member_count && work_signal(work) == WORK_OUT_OF_TIME &&
        !run_last_resort(blending, lineup, *work, error))
        return false;
    if (blending->held_out[0])
        return true;
    return FAIL(error, ERROR_UNPROCESSABLE, "%s",
                blending->refusal ? blending->refusal->message
                                  : "time ran out before anything was fitted; raise budget_seconds");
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
        blending->folds[to] = blending->folds[c];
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
    if (!outputs || !fit->held_out || !blending->positions || !blending->labels)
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

bool outcome_fit(OutcomeFit *fit, const Spec *spec, const Labelling *labelling, const Cases *cases,
                 const double *labels, const Work *work, GError **error)
{
    fit->outcome = g_new0(Outcome, 1);
    labelling_copy(&fit->outcome->labelling, labelling);
    fit->outcome->fields = g_strdupv((char **)cases->fields);
    Lineup lineup = lineup_plan(spec, shape_of(cases, labelling->class_count));
    OutcomeShape shape = lineup.entries[0].shape;
    g_auto(Blending)
        blending = {fit->outcome, .width = outcome_width(shape.classes), .learners = json_array()};
    blending.folds =
        outcome_folds_deal(labels, cases->count, lineup_folds(spec, cases->count), spec->seed, error);
    blending.task = (OutcomeTask){shape, cases, labels, blending.folds, .seed = spec->seed};
    return blending.folds && run_lineup(&blending, &lineup, work, error) && finish(&blending, fit, error);
}

void outcome_fit_clear(OutcomeFit *fit)
{
    outcome_free(fit->outcome);
    g_free(fit->held_out);
    json_decref(fit->report);
}
