#include "core/compose/training/document_arms.h"

#include "core/base/memory.h"
#include "core/series/document_dates.h"

void document_arms_clear(DocumentArms *arms)
{
    for (DocumentArm arm = 0; arm < ARM_COUNT; arm++)
        draft_clear(&arms->drafts[arm]);
    g_clear_pointer(&arms->shuffled, g_free);
    g_clear_pointer(&arms->losses, g_free);
    backtest_clear(&arms->common);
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

static double *losses_of(const DocumentArms *arms, DocumentArm arm)
{
    return arms->losses + arm * arms->common.count;
}

/* The arms' panels differ in their documents alone, so their tracks correspond. */
static bool score_arm(DocumentArms *arms, DocumentArm arm, Crew *crew, GError **error)
{
    const Backtest *common = &arms->common;
    const Panel *panel = arms->drafts[arm].panel;
    g_autofree Origin *origins = TRY_NEW(Origin, common->count, error);
    if (!origins)
        return false;
    for (size_t o = 0; o < common->count; o++)
        origins[o] = origin_at(panel, &panel->tracks[backtest_track(common, o)], common->origins[o].index);
    g_auto(Outlook) outlook = {0};
    arms->reports[arm].losses = losses_of(arms, arm);
    return outlook_start(&outlook, document_arms_model(arms, arm)->version, panel, origins, common->count,
                         crew, error) &&
           report_add(&arms->reports[arm], &outlook, common->scales, NULL, error);
}

static bool roll_common(DocumentArms *arms, size_t origins, GError **error)
{
    const Backtest *held = &arms->drafts[ARM_WITHOUT].backtest;
    const Fitted *model = &arms->drafts[ARM_WITH].version->main.model;
    if (!(model_reads(model) & USES_ALL_SERIES))
        model = &arms->drafts[ARM_WITHOUT].version->main.model;
    arms->common = (Backtest){held->panel, held->splits, held->horizon, .season = held->season};
    bool rolled = model_reads(model) & USES_ALL_SERIES
                      ? backtest_roll_together(&arms->common, held, model, error)
                      : backtest_roll(&arms->common, origins, error);
    return rolled && (arms->losses = TRY_NEW(double, (ARM_COUNT * arms->common.count), error));
}

static PairedGain gain_over(const DocumentArms *arms, DocumentArm rival)
{
    const Draft *with = &arms->drafts[ARM_WITH];
    bool items_apart = 10 * with->panel->document_count < with->task.shape.documents;
    return paired_gain(&arms->common, losses_of(arms, ARM_WITH), losses_of(arms, rival), items_apart);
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
        count += about <= draft->issued && grid_index_of_moment(&draft->panel->layout->grid, about) > first;
    }
    return count;
}

bool document_arms_compare(DocumentArms *arms, size_t origins, const Work *work, GError **error)
{
    Draft *with = &arms->drafts[ARM_WITH];
    if (!draft_fit(with, work, error) || !roll_common(arms, origins, error) ||
        !score_arm(arms, ARM_WITHOUT, work->crew, error) || !score_arm(arms, ARM_WITH, work->crew, error))
        return false;
    arms->held_out_documents = count_held_out_documents(with);
    arms->over_without = gain_over(arms, ARM_WITHOUT);
    return true;
}

bool document_arms_add_shuffled(DocumentArms *arms, bool fits, const Work *work, GError **error)
{
    if (!start_shuffled(arms, error) || (fits && !draft_fit(&arms->drafts[ARM_SHUFFLED], work, error)) ||
        !score_arm(arms, ARM_SHUFFLED, work->crew, error))
        return false;
    arms->over_shuffled = gain_over(arms, ARM_SHUFFLED);
    return true;
}
