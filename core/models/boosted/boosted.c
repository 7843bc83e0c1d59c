#include "core/models/boosted/boosted.h"

#include "core/base/memory.h"
#include "core/models/boosted/explain.h"
#include "core/models/effects/adjusted.h"
#include "core/models/linear/linear.h"

#define MOST_ROUNDS 5000

static const Param params[] = {
    [BOOSTED_ROUNDS] = {"rounds", PARAM_INTEGER, 0, MOST_ROUNDS, NULL,
                        "The most trees in each of two boosters; held-out steps may stop them sooner. Chosen "
                        "from the data's size and the budget."},
    [BOOSTED_DEPTH] = {"depth", PARAM_INTEGER, 1, FOREST_MOST_DEPTH, NULL,
                       "The depth of a tree. Chosen from the data's size and the budget."},
    [BOOSTED_RATE] = {"learning_rate", PARAM_NUMBER, 1e-3, 1, NULL,
                      "The share of each tree's correction that is kept. Default: 0.1."},
    [BOOSTED_LINEAR] = {"linear", PARAM_BOOLEAN, 0, 0, NULL,
                        "Whether the forecast that the trees correct draws on the kind linear. By default it "
                        "does, unless the series are too short for that."},
};

static FitCost cost(const FitShape *shape)
{
    return boosted_plan(shape).cost;
}

static bool fit(const FitTask *task, void *state, GError **error)
{
    return boosted_fit(task, state, error);
}

static size_t lookback(const void *state)
{
    const Design *design = &((const Boosted *)state)->design;
    return MAX(design->lags.lookback, design->linear.kind ? model_lookback(&design->linear) : 0);
}

static unsigned reads(const void *state)
{
    const Boosted *model = state;
    if (model->forest.count == 0)
        return 0;
    return (model->design.covariates > 0 ? USES_PAST_COVARIATES : 0) |
           (model->design.peers.traits.count > 0 ? USES_ATTRIBUTES : 0);
}

static bool predict(const void *state, const Panel *panel, const Origin *origins, size_t count, double *mean,
                    GError **error)
{
    const Boosted *model = state;
    size_t horizon = model->design.horizon, width = design_width(&model->design);
    g_autofree float *table = TRY_NEW(float, (horizon * width), error);
    g_autofree float *corrections = TRY_NEW(float, horizon, error);
    g_auto(Rows) rows = {0};
    if (!table || !corrections || !rows_start(&rows, &model->design, panel, origins, count, error))
        return false;
    for (size_t o = 0; o < count; o++) {
        double scale = rows_read(&rows, o);
        size_t corrected = scale > 0 && model->forest.count > 0 ? horizon : 0;
        for (size_t step = 0; step < corrected; step++)
            rows_fill(&rows, step, table + step * width);
        forest_predict(&model->forest, table, corrected, width, corrections);
        for (size_t step = 0; step < horizon; step++)
            mean[o * horizon + step] = rows.base[step] + (corrected ? scale * corrections[step] : 0);
    }
    return true;
}

static json_t *describe(const void *state)
{
    const Boosted *model = state;
    return json_pack("{sI sI sf sb}", params[BOOSTED_ROUNDS].name, (json_int_t)model->rounds,
                     params[BOOSTED_DEPTH].name, (json_int_t)model->forest.depth, params[BOOSTED_RATE].name,
                     model->rate, params[BOOSTED_LINEAR].name, model->design.linear.kind != NULL);
}

static void transfer_design(Archive *archive, Design *design)
{
    archive_positive(archive, &design->lags.lookback, MODEL_MAX_LOOKBACK);
    for (size_t s = 0; s < LAGS_SEASONS; s++)
        archive_positive(archive, &design->lags.seasons[s], MODEL_MAX_LOOKBACK);
    archive_horizon(archive, &design->horizon, MODEL_MAX_HORIZON);
    archive_size(archive, &design->covariates, DESIGN_MOST_COVARIATES);
    archive_size(archive, &design->calendar, UINT8_MAX);
    ARCHIVE_REQUIRE_SHARED(archive,
                           design->covariates <= archive->shared->channels - archive->shared->targets);
    bool has_linear = design->linear.kind != NULL;
    archive_bool(archive, &has_linear);
    if (has_linear && archive->loading)
        design->linear = (Fitted){&plain_linear_kind, g_malloc0(plain_linear_kind.model_size)};
    if (has_linear)
        plain_linear_kind.transfer(archive, design->linear.state);
}

static void transfer_tables(Archive *archive, Design *design)
{
    rhythm_transfer(archive, &design->rhythm);
    archive_size(archive, &design->ahead_count, DESIGN_MOST_AHEAD);
    for (size_t k = 0; k < design->ahead_count; k++) {
        effect_term_transfer(archive, &design->ahead[k]);
        archive_require(archive, design->ahead[k].factor == TIMES_ONE);
    }
    peers_transfer(archive, &design->peers);
}

static void transfer(Archive *archive, void *state)
{
    Boosted *model = state;
    transfer_design(archive, &model->design);
    if (archive->format >= 2)
        transfer_tables(archive, &model->design);
    if (archive->format >= 3) {
        archive_bool(archive, &model->design.sees_documents);
        document_effects_transfer(archive, &model->design.documents);
    }
    forest_transfer(archive, &model->forest, design_width(&model->design));
    archive_size(archive, &model->rounds, MOST_ROUNDS);
    ARCHIVE_VALUE(archive, model->rate);
    bool has_shares = model->shares != NULL;
    if (archive->format >= 2)
        archive_bool(archive, &has_shares);
    if (archive->format >= 2 && has_shares)
        ARCHIVE_ARRAY(archive, model->shares, model->forest.count << model->forest.depth);
}

static void clear(void *state)
{
    Boosted *model = state;
    model_clear(&model->design.linear);
    peers_clear(&model->design.peers);
    document_effects_clear(&model->design.documents);
    forest_clear(&model->forest);
    g_free(model->shares);
}

static const ModelKind trees_kind = {
    .model_size = sizeof(Boosted),
    .cost = cost,
    .fit = fit,
    .lookback = lookback,
    .reads = reads,
    .predict = predict,
    .describe = describe,
    .explain = boosted_explain,
    .transfer = transfer,
    .clear = clear,
};

ADJUSTED_KIND(boosted_kind, trees_kind, false, .name = "boosted",
              .summary = "Gradient-boosted trees on lags, seasons, the calendar, covariates and attributes, "
                         "shared by all series.",
              .params = params, .param_count = G_N_ELEMENTS(params),
              .uses = USES_PAST_COVARIATES | USES_DOCUMENTS | USES_KNOWN_COVARIATES | USES_ATTRIBUTES,
              .memorises = true);
