#include "core/compose/auto/contest.h"

#include "core/base/memory.h"
#include "core/evaluate/scores.h"
#include "core/models/effects/adjusted.h"

typedef struct {
    const FitTask *task;
    Backtest backtest;
    Effects effects;           /* the terms, which are chosen once for all candidates */
    DocumentEffects documents; /* likewise fitted once */
    size_t count;              /* of those fitted */
    Fitted fitted[MOST_CANDIDATES];
    double planned[MOST_CANDIDATES];
    double *means[MOST_CANDIDATES];   /* each [origins][horizon] */
    json_t *entries[MOST_CANDIDATES]; /* borrowed from `report` */
    json_t *report;
} Contest;

static void contest_clear(Contest *contest)
{
    backtest_clear(&contest->backtest);
    effects_clear(&contest->effects);
    document_effects_clear(&contest->documents);
    for (size_t c = 0; c < MOST_CANDIDATES; c++) {
        model_clear(&contest->fitted[c]);
        g_free(contest->means[c]);
    }
    json_decref(contest->report);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Contest, contest_clear)

static double read_clock(const Work *work)
{
    return work->clock ? work->clock() : NAN;
}

static bool try_candidate(Contest *contest, const Candidate *candidate, Work work, json_t *entry,
                          GError **error)
{
    const Backtest *backtest = &contest->backtest;
    double params[MODEL_MAX_PARAMS], started = read_clock(&work);
    FitTask task = *contest->task;
    task.shape = candidate_shape(&task.shape, candidate->seconds, params);
    task.work = work;
    task.effects = &contest->effects;
    g_auto(Fitted) model = {0};
    g_autofree double *mean = TRY_NEW(double, (backtest->count * backtest->horizon), error);
    if (!mean || !model_fit(&model, candidate->kind, &task, error) ||
        !model_predict(&model, task.panel, backtest->origins, backtest->count, work.crew,
                       (Points){backtest->horizon, mean, NULL}, error))
        return false;

    json_t *more = model.kind->report ? model.kind->report(model.state) : json_object();
    json_object_update_new(entry,
                           json_pack("{so si so so}", "mase", score_to_json(backtest_loss(backtest, mean)),
                                     "weight", 0, "seconds", score_to_json(read_clock(&work) - started),
                                     "params", model_describe(&model)));
    json_object_update_new(entry, more);
    size_t position = contest->count++;
    contest->entries[position] = entry;
    contest->planned[position] = candidate->seconds;
    contest->means[position] = g_steal_pointer(&mean);
    contest->fitted[position] = model;
    model = (Fitted){0};
    return true;
}

/* A candidate that fails is reported and left out, unless it is the first, which the blend cannot do without.
 */
static bool try_candidates(Contest *contest, GError **error)
{
    const Work *work = &contest->task->work;
    Candidate candidates[MOST_CANDIDATES];
    size_t count = candidates_list(&contest->task->shape, candidates);
    double total = 1e-9, done = 0;
    for (size_t c = 0; c < count; c++)
        total += candidates[c].cost.seconds;
    for (size_t c = 0; c < count; c++) {
        json_t *entry = json_pack("{ss}", "kind", candidates[c].kind->name);
        json_array_append_new(contest->report, entry);
        const char *skipped = candidates[c].skipped;
        if (!skipped && c > 0 && work_signal(work) != WORK_GO_ON)
            skipped = "time ran out";
        Work part = work_part(work, done / total, (done + candidates[c].cost.seconds) / total);
        done += candidates[c].cost.seconds;
        g_autoptr(GError) failure = NULL;
        if (!skipped && !try_candidate(contest, &candidates[c], part, entry, c == 0 ? error : &failure)) {
            if (c == 0)
                return false;
            skipped = failure->message;
        }
        if (skipped)
            json_object_set_new(entry, "skipped", json_string(skipped));
    }
    return true;
}

static bool choose_steadying(Auto *model, const Contest *contest, const size_t *kept, GError **error)
{
    const Backtest *backtest = &contest->backtest;
    size_t horizon = backtest->horizon;
    g_autofree double *blended = TRY_NEW(double, (backtest->count * horizon), error);
    for (size_t o = 0; o < backtest->count && blended; o++) {
        const double *own[MOST_CANDIDATES];
        for (size_t m = 0; m < model->blend.members; m++)
            own[m] = contest->means[kept[m]] + o * horizon;
        blend_apply(&model->blend, &backtest->origins[o], own, horizon, blended + o * horizon, NULL);
    }
    return blended && steadying_choose(&model->steadying, contest->task, backtest, blended, error);
}

bool contest_run(Auto *model, const FitTask *task, GError **error)
{
    g_auto(Contest) contest = {task, .report = json_array()};
    size_t kept[MOST_CANDIDATES];
    model->horizon = task->shape.horizon;
    if (!backtest_start(&contest.backtest, task, error) || !effects_choose(&contest.effects, task, error) ||
        !adjusted_fit_documents(&contest.documents, NULL, &contest.effects, task, error))
        return false;
    contest.effects.documents = &contest.documents;
    if (!try_candidates(&contest, error))
        return false;
    BlendTask blending = {&contest.backtest, (const double *const *)contest.means, contest.count,
                          .squared = shape_is_sparse(&task->shape)};
    /* A kind with quantiles of its own stays for them, whatever its point forecasts are worth. */
    for (size_t c = 0; c < contest.count; c++)
        blending.required |= contest.fitted[c].kind->distribute ? 1U << c : 0;
    if (!blend_fit(&model->blend, &blending, kept, error) ||
        (task->shape.attributes > 0 && !choose_steadying(model, &contest, kept, error)))
        return false;
    for (size_t m = 0; m < model->blend.members; m++) {
        json_object_set_new(contest.entries[kept[m]], "weight",
                            score_to_json(blend_weights(&model->blend, TRACK_UNKNOWN)[m]));
        model->members[m] = contest.fitted[kept[m]];
        model->planned[m] = contest.planned[kept[m]];
        contest.fitted[kept[m]] = (Fitted){0};
    }
    model->candidates = json_dumps(contest.report, JSON_COMPACT);
    return true;
}

/* Fits the members' shared effects of documents again, and points `shared` to them if there are any. */
static bool refit_documents(DocumentEffects *documents, Effects *shared, const Auto *previous,
                            const FitTask *task, GError **error)
{
    for (size_t m = 0; m < previous->blend.members; m++) {
        const Adjusted *member = adjusted_of(&previous->members[m]);
        if (!member || member->documents.count == 0)
            continue;
        shared->documents = documents;
        return adjusted_fit_documents(documents, &member->documents, &member->effects, task, error);
    }
    return true;
}

bool contest_refit(Auto *model, const Auto *previous, const FitTask *task, GError **error)
{
    size_t members = previous->blend.members;
    model->horizon = previous->horizon;
    model->candidates = g_strdup(previous->candidates);
    model->blend = blend_copy(&previous->blend);
    g_auto(DocumentEffects) documents = {0};
    Effects shared = {0};
    if (!refit_documents(&documents, &shared, previous, task, error))
        return false;
    for (size_t m = 0; m < members; m++) {
        double params[MODEL_MAX_PARAMS];
        FitTask own = *task;
        own.shape = candidate_shape(&task->shape, previous->planned[m], params);
        own.previous = previous->members[m].state;
        own.effects = shared.documents ? &shared : NULL;
        own.work = work_part(&task->work, (double)m / (double)members, (double)(m + 1) / (double)members);
        if (!model_fit(&model->members[m], previous->members[m].kind, &own, error))
            return false;
    }
    return steadying_refit(&model->steadying, &previous->steadying, task, error);
}
