#include "core/compose/document_arms.h"

#include "core/base/memory.h"
#include "core/series/document_dates.h"

void document_arms_clear(DocumentArms *arms)
{
    for (DocumentArm arm = 0; arm < ARM_COUNT; arm++)
        draft_clear(&arms->drafts[arm]);
    g_clear_pointer(&arms->shuffled, g_free);
}

Draft *document_arms_model(DocumentArms *arms, DocumentArm arm)
{
    while (arm > ARM_WITHOUT && !arms->drafts[arm].fitted)
        arm--;
    return &arms->drafts[arm];
}

json_t *document_arms_to_json(const Report reports[ARM_COUNT])
{
    return json_pack("{so so so sI}", "with", scores_to_json(&reports[ARM_WITH].model), "without",
                     scores_to_json(&reports[ARM_WITHOUT].model), "shuffled",
                     scores_to_json(&reports[ARM_SHUFFLED].model), "origins",
                     (json_int_t)reports[ARM_WITH].origins);
}

static bool start_shuffled(DocumentArms *arms, GError **error)
{
    const Draft *with = &arms->drafts[ARM_WITH];
    Draft *shuffled = &arms->drafts[ARM_SHUFFLED];
    *shuffled = (Draft){with->spec, with->snapshot, .holds_out_half = with->holds_out_half};
    shuffled->snapshot.documents = arms->shuffled =
        documents_shuffled(&with->snapshot, with->panel, with->spec->seed, error);
    if (!arms->shuffled || !draft_start(shuffled, error))
        return false;
    shuffled->task.shape.seconds = with->task.shape.seconds;
    return true;
}

/* The arms' panels differ in their documents alone, so their tracks correspond. */
static bool score_arm(DocumentArms *arms, DocumentArm arm, const Backtest *common, Crew *crew, double *losses,
                      GError **error)
{
    const Panel *panel = arms->drafts[arm].panel;
    g_autofree Origin *origins = TRY_NEW(Origin, common->count, error);
    if (!origins)
        return false;
    for (size_t o = 0; o < common->count; o++)
        origins[o] = origin_at(panel, &panel->tracks[backtest_track(common, o)], common->origins[o].index);
    g_auto(Outlook) outlook = {0};
    Report *report = &arms->reports[arm];
    report->losses = losses;
    bool scored = outlook_start(&outlook, document_arms_model(arms, arm)->version, panel, origins, common->count,
                                crew, error) &&
                  report_add(report, &outlook, common->scales, NULL, error);
    report->losses = NULL;
    return scored;
}

/* NULL if none does. */
static const Fitted *model_that_reads_all_series(DocumentArms *arms)
{
    for (DocumentArm arm = 0; arm < ARM_COUNT; arm++) {
        const Fitted *model = &document_arms_model(arms, arm)->version->main.model;
        if (model_reads(model) & USES_ALL_SERIES)
            return model;
    }
    return NULL;
}

static bool score_arms(DocumentArms *arms, Crew *crew, GError **error)
{
    const Backtest *held = &arms->drafts[ARM_WITHOUT].backtest;
    const Fitted *together = model_that_reads_all_series(arms);
    g_auto(Backtest) shared = {held->panel, held->splits, held->horizon, .season = held->season};
    if (together && !backtest_roll_together(&shared, held, together, error))
        return false;
    const Backtest *common = together ? &shared : held;
    size_t count = common->count;
    g_autofree double *losses = TRY_NEW(double, (ARM_COUNT * count), error);
    if (!losses)
        return false;
    for (DocumentArm arm = 0; arm < ARM_COUNT; arm++)
        if (!score_arm(arms, arm, common, crew, losses + arm * count, error))
            return false;
    const Draft *with = &arms->drafts[ARM_WITH];
    bool items_apart = 10 * with->panel->document_count < with->task.shape.documents;
    const double *ours = losses + ARM_WITH * count;
    arms->over_without = paired_gain(common, ours, losses + ARM_WITHOUT * count, items_apart);
    arms->over_shuffled = paired_gain(common, ours, losses + ARM_SHUFFLED * count, items_apart);
    return true;
}

static size_t count_held_out_documents(const Draft *draft)
{
    const Backtest *held = &draft->backtest;
    int64_t first = INT64_MAX;
    for (size_t o = 0; o < held->count; o++)
        first = MIN(first, held->origins[o].index);
    size_t count = 0;
    for (size_t d = 0; d < draft->snapshot.document_count; d++) {
        int64_t about = draft->snapshot.documents[d].about;
        count += about <= draft->issued && grid_index(&draft->panel->layout->grid, about) > first;
    }
    return count;
}

bool document_arms_compare(DocumentArms *arms, bool fits_shuffled, const Work *work, GError **error)
{
    Draft *with = &arms->drafts[ARM_WITH];
    Work first = work_part(work, 0, 0.5), second = work_part(work, 0.5, 1);
    if (!draft_fit(with, &first, error) || !start_shuffled(arms, error))
        return false;
    arms->held_out_documents = count_held_out_documents(with);
    fits_shuffled &= with->version->reads_documents && work_signal(work) != WORK_OUT_OF_TIME;
    return (!fits_shuffled || draft_fit(&arms->drafts[ARM_SHUFFLED], &second, error)) &&
           score_arms(arms, work->crew, error);
}
