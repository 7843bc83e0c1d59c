/* The kind air: a mixer that documents route, on what is left of the targets once the documents' direct
 * effects are taken out. A few hundred documents can teach a regression what they add to a step, but not a
 * router. */
#include "core/models/effects/adjusted.h"
#include "core/models/mixer/attention.h"
#include "core/models/mixer/fitted.h"
#include "core/models/mixer/mixer.h"

/* The network has the time that the direct effects leave, and at least half. */
static MixerPlan plan_of(const FitShape *shape)
{
    FitShape rest = *shape;
    rest.seconds = fmax(shape->seconds - document_effects_cost(shape).seconds, shape->seconds / 2);
    return mixer_plan(&rest, true);
}

static FitCost cost(const FitShape *shape)
{
    FitShape seasonal = mixer_shape_unread(shape);
    FitCost network = plan_of(&seasonal).cost, direct = document_effects_cost(shape);
    return (FitCost){fmax(network.bytes, direct.bytes), network.seconds + direct.seconds};
}

static bool fit_alone(const FitTask *task, void *mixer, GError **error)
{
    return mixer_fit(task, plan_of(&task->shape), mixer, error);
}

static bool fit_beside_effects(const FitTask *task, void *mixer, GError **error)
{
    MixerPlan plan = plan_of(&task->shape);
    plan.documents_tell = true;
    return mixer_fit(task, plan, mixer, error);
}

static const ModelKind alone = {.fit = fit_alone, MIXER_FITTED_MEMBERS};
static const ModelKind beside_effects = {.fit = fit_beside_effects, MIXER_FITTED_MEMBERS};

/* The covariates' terms only keep their effects from being put down to documents: the network reads them
 * itself. */
static bool fit_documents(DocumentEffects *documents, const FitTask *task, GError **error)
{
    const Adjusted *previous = task->previous;
    if (task->shape.documents == 0 || (previous && previous->documents.count == 0))
        return true;
    g_auto(Effects) terms = {0};
    return effects_choose(&terms, task, error) &&
           adjusted_fit_documents(documents, previous ? &previous->documents : NULL, &terms, task, error);
}

static bool fit(const FitTask *task, void *model, GError **error)
{
    g_auto(DocumentEffects) documents = {0};
    bool given = task->effects && task->effects->documents;
    if (!given && !fit_documents(&documents, task, error))
        return false;
    Effects effects = {.documents = given ? task->effects->documents : &documents};
    FitTask own = *task;
    own.effects = &effects;
    return adjusted_fit(effects.documents->count ? &beside_effects : &alone, false, &own, model, error);
}

static const Mixer *mixer_of(const void *model)
{
    return ((const Adjusted *)model)->plain.state;
}

static bool score_documents(DocumentScores *scores, const Adjusted *model, const Panel *panel,
                            const Origin *origins, size_t count, GError **error)
{
    Window window = mixer_of(model)->networks->design.window;
    return document_scores_start(scores, &model->documents, panel,
                                 &(DocumentSpan){origins, count, window.lookback, window.horizon}, error);
}

/* Not adjusted_predict, which takes the effects out of one track: a mixer reads all its item's targets. */
static bool predict(const void *state, const Panel *panel, const Origin *origins, size_t count, double *mean,
                    GError **error)
{
    const Adjusted *model = state;
    if (model->documents.count == 0)
        return mixer_predict(mixer_of(model), panel, origins, count, mean, error);
    g_auto(DocumentScores) scores = {0};
    if (!score_documents(&scores, model, panel, origins, count, error) ||
        !mixer_predict_net(mixer_of(model), panel, &scores, origins, count, mean, error))
        return false;
    size_t horizon = mixer_of(model)->networks->design.window.horizon;
    for (size_t o = 0; o < count; o++)
        if (!document_scores_add(&scores, &origins[o], origins[o].index + 1, horizon, 1, mean + o * horizon,
                                 error))
            return false;
    return true;
}

static bool explain_direct_effects(const Adjusted *model, const Explanation *explanation, GError **error)
{
    g_auto(DocumentScores) scores = {0};
    if (!score_documents(&scores, model, explanation->panel, explanation->origins, explanation->count, error))
        return false;
    explain_in_words(explanation, "What documents add to a step directly is a part of its own. What they do "
                                  "by routing the network lies in the change.");
    size_t horizon = explanation->horizon;
    for (size_t o = 0; o < explanation->count; o++) {
        const Origin *origin = &explanation->origins[o];
        g_autofree double *direct = g_new0(double, horizon), *rest = g_new(double, horizon);
        if (!document_scores_add(&scores, origin, origin->index + 1, horizon, 1, direct, error))
            return false;
        for (size_t step = 0; step < horizon; step++)
            rest[step] = explanation->accounts[o].point[step] - direct[step];
        explain_change(explanation, o, rest);
        explain_part(explanation, o, "documents", direct);
    }
    return true;
}

static bool explain(const void *state, const Explanation *explanation, GError **error)
{
    const Adjusted *model = state;
    return mixer_explain_attention(mixer_of(model), explanation, error) &&
           (model->documents.count == 0 || explain_direct_effects(model, explanation, error));
}

static bool reads_known(const void *model, size_t channel)
{
    return mixer_reads_known(mixer_of(model), channel);
}

static json_t *describe(const void *model)
{
    const Mixer *mixer = mixer_of(model);
    const Design *design = &mixer->networks->design;
    json_t *values[AIR_PARAM_COUNT] = {[MIXER_BLOCKS] = json_integer((json_int_t)design->blocks),
                                       [AIR_CODES] = json_integer((json_int_t)design->codes),
                                       [AIR_MEMBERS] = json_integer((json_int_t)mixer->members)};
    mixer_describe_shared(mixer, values);
    return params_object(mixer_params, values, AIR_PARAM_COUNT);
}

static void transfer(Archive *archive, void *state)
{
    Adjusted *model = state;
    if (archive->loading)
        model->plain = (Fitted){&alone, g_new0(Mixer, 1)};
    mixer_transfer(archive, model->plain.state);
    if (archive->format >= 3)
        document_effects_transfer(archive, &model->documents);
}

const ModelKind air_kind = {
    .name = "air",
    .summary =
        "TSMixer in which documents set how strongly each path is used (Adaptive Information Routing).",
    .params = mixer_params,
    .param_count = AIR_PARAM_COUNT,
    .uses = MIXER_USES | USES_DOCUMENTS,
    .model_size = sizeof(Adjusted),
    .cost = cost,
    .fit = fit,
    .lookback = adjusted_lookback,
    .reads = adjusted_reads,
    .reads_known = reads_known,
    .predict = predict,
    .describe = describe,
    .explain = explain,
    .transfer = transfer,
    .clear = adjusted_clear,
};
