#include "core/models/mixer/mixer.h"

#include "core/models/mixer/attention.h"
#include "core/models/mixer/fitted.h"

static FitCost cost(const FitShape *shape, bool routed)
{
    FitShape seasonal = mixer_shape_unread(shape);
    return mixer_plan(&seasonal, routed).cost;
}

static FitCost tsmixer_cost(const FitShape *shape)
{
    return cost(shape, false);
}

static FitCost air_cost(const FitShape *shape)
{
    return cost(shape, true);
}

static bool tsmixer_fit(const FitTask *task, void *model, GError **error)
{
    return mixer_fit(task, mixer_plan(&task->shape, false), model, error);
}

static bool air_fit(const FitTask *task, void *model, GError **error)
{
    return mixer_fit(task, mixer_plan(&task->shape, true), model, error);
}

static json_t *describe(const Mixer *mixer, size_t count)
{
    const Design *design = &mixer->networks->design;
    json_t *values[AIR_PARAM_COUNT] = {[MIXER_BLOCKS] = json_integer((json_int_t)design->blocks)};
    mixer_describe_shared(mixer, values);
    if (count == AIR_PARAM_COUNT) {
        values[AIR_CODES] = json_integer((json_int_t)design->codes);
        values[AIR_MEMBERS] = json_integer((json_int_t)mixer->members);
    }
    return params_object(mixer_params, values, count);
}

static json_t *tsmixer_describe(const void *model)
{
    return describe(model, MIXER_PARAM_COUNT);
}

static json_t *air_describe(const void *model)
{
    return describe(model, AIR_PARAM_COUNT);
}

const ModelKind tsmixer_kind = {
    .name = "tsmixer",
    .summary = "A neural network that mixes along time and across an item's fields (TSMixer).",
    .uses = MIXER_USES,
    .cost = tsmixer_cost,
    .fit = tsmixer_fit,
    .params = mixer_params,
    .param_count = MIXER_PARAM_COUNT,
    .describe = tsmixer_describe,
    MIXER_FITTED_MEMBERS,
};

const ModelKind air_kind = {
    .name = "air",
    .summary =
        "TSMixer in which documents set how strongly each path is used (Adaptive Information Routing).",
    .uses = MIXER_USES | USES_DOCUMENTS,
    .cost = air_cost,
    .fit = air_fit,
    .params = mixer_params,
    .param_count = AIR_PARAM_COUNT,
    .describe = air_describe,
    .explain = mixer_explain_attention,
    MIXER_FITTED_MEMBERS,
};
