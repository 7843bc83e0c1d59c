#include "core/compose/auto.h"

#include "core/base/memory.h"
#include "core/compose/auto/contest.h"
#include "core/compose/auto/explanation.h"
#include "core/compose/auto/heats.h"
#include "core/compose/kinds.h"
#include "core/models/effects/documents/document_effects.h"

/* A candidate's backtest, and the models that wait for the blend. */
static double bytes_per_candidate(const FitShape *shape)
{
    double steps = (double)shape_origins(shape) * (double)shape->horizon;
    return fmin(1e6 + 15 * steps + 2000 * (double)shape->series, 6e6);
}

static FitCost cost(const FitShape *shape)
{
    /* Before the data is read, assume that it has what brings in the most candidates. */
    FitShape assumed = *shape;
    if (assumed.season_count == 0)
        assumed.seasons[assumed.season_count++] = CLAMP(shape->steps / MAX(shape->series, 1) / 8, 2, 24);
    Candidate candidates[MOST_CANDIDATES];
    size_t count = candidates_list(&assumed, candidates);
    FitCost total = document_effects_cost(shape);
    size_t fitted = 0;
    for (size_t c = 0; c < count; c++) {
        total = (FitCost){fmax(total.bytes, candidates[c].cost.bytes),
                          total.seconds + candidates[c].cost.seconds};
        fitted += !candidates[c].skipped;
    }
    total.bytes += (double)fitted * bytes_per_candidate(shape);
    return total;
}

static bool fit(const FitTask *task, void *state, GError **error)
{
    return task->previous ? contest_refit(state, task->previous, task, error)
                          : contest_run(state, task, error);
}

static size_t lookback(const void *state)
{
    const Auto *model = state;
    size_t longest = steadying_lookback(&model->steadying);
    for (size_t m = 0; m < model->blend.members; m++)
        longest = MAX(longest, model_lookback(&model->members[m]));
    return longest;
}

static unsigned reads(const void *state)
{
    const Auto *model = state;
    unsigned uses = steadying_acts(&model->steadying) ? USES_ATTRIBUTES : 0;
    for (size_t m = 0; m < model->blend.members; m++)
        uses |= model_reads(&model->members[m]);
    return uses;
}

static bool reads_known(const void *state, size_t channel)
{
    const Auto *model = state;
    bool is_read = false;
    for (size_t m = 0; m < model->blend.members; m++)
        is_read |= model_reads_known(&model->members[m], channel);
    return is_read;
}

static TrackIds trained_cohort(const void *state, size_t id)
{
    const Auto *model = state;
    TrackIds all = {id, id + 1};
    for (const Fitted *member = model->members; member < model->members + model->blend.members; member++) {
        if (!member->kind->trained_cohort)
            continue;
        TrackIds own = member->kind->trained_cohort(member->state, id);
        all = (TrackIds){MIN(all.first, own.first), MAX(all.end, own.end)};
    }
    return all;
}

static bool predict_doubting(const void *state, const Panel *panel, const Origin *origins, size_t count,
                             double *mean, double *doubt, GError **error)
{
    const Auto *model = state;
    size_t members = model->blend.members, cells = count * model->horizon;
    g_autofree double *means = TRY_NEW(double, (members * cells), error);
    if (!means)
        return false;
    for (size_t m = 0; m < members; m++)
        if (!model_predict(&model->members[m], panel, origins, count, NULL,
                           (Points){model->horizon, means + m * cells, NULL}, error))
            return false;
    for (size_t o = 0; o < count; o++) {
        const double *own[MOST_CANDIDATES];
        for (size_t m = 0; m < members; m++)
            own[m] = means + m * cells + o * model->horizon;
        blend_apply(&model->blend, &origins[o], own, model->horizon, mean + o * model->horizon,
                    doubt ? doubt + o * model->horizon : NULL);
        steadying_apply(&model->steadying, panel, &origins[o], mean + o * model->horizon);
    }
    return true;
}

static bool predict(const void *state, const Panel *panel, const Origin *origins, size_t count, double *mean,
                    GError **error)
{
    return predict_doubting(state, panel, origins, count, mean, NULL, error);
}

static bool distribute(const void *state, const Panel *panel, const Origin *origin, Marginal *out)
{
    const Auto *model = state;
    for (const Fitted *member = model->members; member < model->members + model->blend.members; member++)
        if (member->kind->distribute && member->kind->distribute(member->state, panel, origin, out))
            return true;
    return false;
}

static json_t *report(const void *state)
{
    const Auto *model = state;
    const Steadying *steadying = &model->steadying;
    return json_pack("{so so*}", "candidates", json_loads(model->candidates, 0, NULL), "steadying",
                     steadying_acts(steadying)
                         ? json_pack("{sf sf}", "strength", steadying->strength, "echo", steadying->echo)
                         : NULL);
}

static void transfer(Archive *archive, void *state)
{
    Auto *model = state;
    archive_horizon(archive, &model->horizon, MODEL_MAX_HORIZON);
    blend_transfer(archive, &model->blend);
    for (size_t m = 0; m < model->blend.members; m++) {
        kind_transfer_model(archive, &model->members[m], &auto_kind);
        archive_require(archive, model->members[m].kind && model->members[m].kind->predict);
    }
    archive_string(archive, &model->candidates);
    if (archive->format >= 2)
        steadying_transfer(archive, &model->steadying);
}

static void clear(void *state)
{
    Auto *model = state;
    for (size_t m = 0; m < MOST_CANDIDATES; m++)
        model_clear(&model->members[m]);
    blend_clear(&model->blend);
    steadying_clear(&model->steadying);
    g_free(model->candidates);
}

const ModelKind auto_kind = {
    .name = "auto",
    .summary = "A blend of the kinds that suit the data, weighted by how they backtest.",
    .uses = USES_PAST_COVARIATES | USES_KNOWN_COVARIATES | USES_ATTRIBUTES | USES_DOCUMENTS,
    .model_size = sizeof(Auto),
    .parts = &heat_parts,
    .cost = cost,
    .fit = fit,
    .lookback = lookback,
    .reads = reads,
    .reads_known = reads_known,
    .trained_cohort = trained_cohort,
    .predict = predict,
    .predict_doubting = predict_doubting,
    .distribute = distribute,
    .report = report,
    .explain = auto_explain,
    .transfer = transfer,
    .clear = clear,
};
