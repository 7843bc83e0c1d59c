#include "core/compose/auto/contest.h"

#include "core/base/memory.h"
#include "core/compose/auto/heats.h"
#include "core/evaluate/scores.h"
#include "core/models/effects/adjusted.h"

typedef struct {
    Heats heats;
    size_t count;                         /* of those fitted */
    Heat *fitted[MOST_CANDIDATES];        /* borrowed from `heats`, as are */
    const double *means[MOST_CANDIDATES]; /* their backtests */
    json_t *entries[MOST_CANDIDATES];     /* borrowed from `report` */
    json_t *report;
} Contest;

static void contest_clear(Contest *contest)
{
    heats_clear(&contest->heats);
    json_decref(contest->report);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Contest, contest_clear)

static void admit(Contest *contest, Heat *heat, json_t *entry)
{
    const Fitted *model = &heat->model;
    json_t *more = model->kind->report ? model->kind->report(model->state) : json_object();
    double loss = backtest_loss(&contest->heats.backtest, heat->mean);
    json_object_update_new(entry,
                           json_pack("{so si so so}", "mase", score_to_json(loss), "weight", 0, "seconds",
                                     score_to_json(heat->seconds_taken), "params", model_describe(model)));
    json_object_update_new(entry, more);
    size_t position = contest->count++;
    contest->entries[position] = entry;
    contest->means[position] = heat->mean;
    contest->fitted[position] = heat;
}

static bool try_candidates(Contest *contest, GError **error)
{
    Heats *heats = &contest->heats;
    Candidate candidates[MOST_CANDIDATES];
    size_t count = candidates_list(&heats->task->shape, candidates);
    for (const Candidate *candidate = candidates; candidate < candidates + count; candidate++)
        if (!candidate->skipped)
            heats->each[heats->count++] = (Heat){candidate->kind, .seconds_planned = candidate->seconds};
    if (!heats_run(heats, error))
        return false;
    Heat *next = heats->each;
    for (const Candidate *candidate = candidates; candidate < candidates + count; candidate++) {
        json_t *entry = json_pack("{ss}", "kind", candidate->kind->name);
        json_array_append_new(contest->report, entry);
        Heat *heat = candidate->skipped ? NULL : next++;
        if (heat && !heat->skipped)
            admit(contest, heat, entry);
        else
            json_object_set_new(entry, "skipped", json_string(heat ? heat->skipped : candidate->skipped));
    }
    return true;
}

static bool choose_steadying(Auto *model, const Contest *contest, const size_t *kept, GError **error)
{
    const Backtest *backtest = &contest->heats.backtest;
    size_t horizon = backtest->horizon;
    g_autofree double *blended = TRY_NEW(double, (backtest->count * horizon), error);
    for (size_t o = 0; o < backtest->count && blended; o++) {
        const double *own[MOST_CANDIDATES];
        for (size_t m = 0; m < model->blend.members; m++)
            own[m] = contest->means[kept[m]] + o * horizon;
        blend_apply(&model->blend, &backtest->origins[o], own, horizon, blended + o * horizon, NULL);
    }
    return blended && steadying_choose(&model->steadying, contest->heats.task, backtest, blended, error);
}

bool contest_run(Auto *model, const FitTask *task, GError **error)
{
    g_auto(Contest) contest = {{.task = task}, .report = json_array()};
    Heats *heats = &contest.heats;
    size_t kept[MOST_CANDIDATES];
    model->horizon = task->shape.horizon;
    if (!backtest_start(&heats->backtest, task, error) || !effects_choose(&heats->effects, task, error) ||
        !adjusted_fit_documents(&heats->documents, NULL, &heats->effects, task, error))
        return false;
    heats->effects.documents = &heats->documents;
    if (!try_candidates(&contest, error))
        return false;
    BlendTask blending = {&heats->backtest, contest.means, contest.count,
                          .squared = shape_is_sparse(&task->shape)};
    /* A kind with quantiles of its own stays for them, whatever its point forecasts are worth. */
    for (size_t c = 0; c < contest.count; c++)
        blending.required |= contest.fitted[c]->kind->distribute ? 1U << c : 0;
    if (!blend_fit(&model->blend, &blending, kept, error) ||
        (task->shape.attributes > 0 && !choose_steadying(model, &contest, kept, error)))
        return false;
    for (size_t m = 0; m < model->blend.members; m++) {
        Heat *heat = contest.fitted[kept[m]];
        json_object_set_new(contest.entries[kept[m]], "weight",
                            score_to_json(blend_weights(&model->blend, TRACK_UNKNOWN)[m]));
        model->members[m] = heat_take_model(heat);
        model->planned[m] = heat->seconds_planned;
    }
    model->candidates = json_dumps(contest.report, JSON_COMPACT);
    return true;
}

/* Fits the members' shared effects of documents again, if there are any. */
static bool refit_documents(Heats *heats, const Auto *previous, GError **error)
{
    for (size_t m = 0; m < previous->blend.members; m++) {
        const Adjusted *member = adjusted_of(&previous->members[m]);
        if (!member || member->documents.count == 0)
            continue;
        heats->effects.documents = &heats->documents;
        return adjusted_fit_documents(&heats->documents, &member->documents, &member->effects, heats->task,
                                      error);
    }
    return true;
}

bool contest_refit(Auto *model, const Auto *previous, const FitTask *task, GError **error)
{
    model->horizon = previous->horizon;
    model->candidates = g_strdup(previous->candidates);
    model->blend = blend_copy(&previous->blend);
    g_auto(Heats) heats = {task, .is_refit = true, .count = previous->blend.members};
    for (size_t m = 0; m < heats.count; m++)
        heats.each[m] =
            (Heat){previous->members[m].kind, previous->planned[m], .previous = previous->members[m]};
    if (!refit_documents(&heats, previous, error) || !heats_run(&heats, error))
        return false;
    for (size_t m = 0; m < heats.count; m++)
        model->members[m] = heat_take_model(&heats.each[m]);
    return steadying_refit(&model->steadying, &previous->steadying, task, error);
}
