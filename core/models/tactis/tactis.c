#include "core/models/tactis/tactis.h"

#include "core/models/tactis/fit.h"
#include "core/models/tactis/inquiry.h"
#include "core/models/tactis/plan.h"

enum { MOST_COVARIATES = 1 << 20 };
#define ALWAYS_READ (USES_PAST_COVARIATES | USES_KNOWN_COVARIATES | USES_ALL_SERIES)
/* Nats per value that a copula must gain to have learnt anything. */
#define SOME_DEPENDENCE 0.01

static FitCost cost(const FitShape *shape)
{
    Tactis tactis = {0};
    FitCost planned =
        tactis_plan(shape, shape->series + shape->items * (shape->channels - shape->targets), &tactis).cost;
    tactis_network_clear(&tactis.network);
    return planned;
}

static bool fit(const FitTask *task, void *model, GError **error)
{
    return tactis_fit(task, model, error);
}

static size_t lookback(const void *model)
{
    return ((const Tactis *)model)->design.lookback;
}

static unsigned reads(const void *model)
{
    return ALWAYS_READ | (tactis_traits(model) ? USES_ATTRIBUTES : 0);
}

static size_t cohort_size(const void *model)
{
    return ((const Tactis *)model)->cohort;
}

static bool infer(const void *model, const Panel *panel, const Question *question, Answer *answer,
                  GError **error)
{
    const WindowDesign *design = &((const Tactis *)model)->design;
    const Layout *layout = panel->layout;
    if (design->covariates != layout->channel_count - layout->target_count ||
        design->known != layout->known_count || design->irregular != layout->irregular)
        return FAIL(error, ERROR_DAMAGED,
                    "the stored network does not match its fields; train the model again");
    return tactis_infer(model, panel, question, answer, error);
}

static json_t *describe(const void *model)
{
    return tactis_describe(model);
}

static json_t *report(const void *model)
{
    static const char *const names[] = {
        [TACTIS_MARGINALS] = "marginals", [TACTIS_COPULA] = "copula", [TACTIS_BOTH] = "joint"};
    const Tactis *tactis = model;
    json_t *stages = json_array();
    for (size_t s = 0; s < TACTIS_STAGES && tactis_stage(tactis, s); s++) {
        const StageRecord *stage = &tactis->stages[s];
        json_t *entry = json_pack("{ss sI so?}", "stage", names[tactis_stage(tactis, s)], "steps",
                                  (json_int_t)stage->kept, "loss", json_real(stage->loss));
        if (tactis_stage(tactis, s) == TACTIS_COPULA && stage->loss > -SOME_DEPENDENCE)
            json_object_set_new(entry, "note",
                                json_string("no dependence was learnt: samples are independent from step to "
                                            "step and between series"));
        json_array_append_new(stages, entry);
    }
    return json_pack("{so}", "stages", stages);
}

static bool design_transfer(Archive *archive, WindowDesign *design)
{
    archive_size(archive, &design->lookback, MODEL_MAX_LOOKBACK);
    archive_positive(archive, &design->context, design->lookback);
    archive_horizon(archive, &design->horizon, MODEL_MAX_HORIZON);
    archive_size(archive, &design->season_count, WINDOW_MOST_SEASONS);
    for (size_t s = 0; s < design->season_count; s++)
        archive_positive(archive, &design->seasons[s], MODEL_MAX_LOOKBACK);
    archive_size(archive, &design->covariates, MOST_COVARIATES);
    archive_size(archive, &design->known, design->covariates);
    archive_bool(archive, &design->irregular);
    archive_bool(archive, &design->anchored);
    return ARCHIVE_REQUIRE_SHARED(archive, design->covariates ==
                                                   archive->shared->channels - archive->shared->targets &&
                                               design->known == archive->shared->known);
}

static void transfer(Archive *archive, void *model)
{
    Tactis *tactis = model;
    if (!design_transfer(archive, &tactis->design))
        return;
    archive_size(archive, &tactis->bag, LESSONS_MOST_BAG);
    archive_size(archive, &tactis->cohort, TACTIS_MOST_COHORT);
    ARCHIVE_VALUE(archive, tactis->rate);
    ARCHIVE_VALUE(archive, tactis->widening.factors);
    for (StageRecord *stage = tactis->stages; stage < tactis->stages + TACTIS_STAGES; stage++) {
        archive_size(archive, &stage->planned, SIZE_MAX);
        archive_size(archive, &stage->kept, stage->planned);
        ARCHIVE_VALUE(archive, stage->loss);
    }
    traits_transfer(archive, &tactis->traits);
    if (archive->loading)
        tactis->design.traits = tactis_traits(tactis);
    frames_transfer(archive, &tactis->frames, &tactis->design);
    tactis_network_transfer(archive, &tactis->network, tactis->design.traits);
    const EncoderShape *encoder = &tactis->network.shape.encoder;
    archive_require(archive, tactis->bag > 0 && tactis->cohort > 0 && encoder->rows == tactis->frames.rows &&
                                 encoder->features == scene_features(&tactis->design));
}

static void clear(void *model)
{
    Tactis *tactis = model;
    traits_clear(&tactis->traits);
    frames_clear(&tactis->frames);
    tactis_network_clear(&tactis->network);
}

const ModelKind tactis_kind = {
    .name = "tactis",
    .summary = "A transformer with a copula over all series: joint forecasts, gaps and backcasts, on "
               "irregular times too (TACTiS).",
    .params = tactis_params,
    .param_count = TACTIS_PARAM_COUNT,
    .uses = ALWAYS_READ | USES_ATTRIBUTES,
    .model_size = sizeof(Tactis),
    .cost = cost,
    .fit = fit,
    .lookback = lookback,
    .reads = reads,
    .cohort_size = cohort_size,
    .infer = infer,
    .describe = describe,
    .report = report,
    .transfer = transfer,
    .clear = clear,
};
