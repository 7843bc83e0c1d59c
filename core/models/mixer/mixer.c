#include "core/models/mixer/mixer.h"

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

static json_t *describe(const void *model)
{
    const Mixer *mixer = model;
    json_t *values[MIXER_PARAM_COUNT] = {[MIXER_BLOCKS] =
                                             json_integer((json_int_t)mixer->network.design.blocks)};
    mixer_describe_shared(mixer, values);
    return params_object(mixer_params, values, MIXER_PARAM_COUNT);
}

#define SHARED_BY_MIXERS \
    .params = mixer_params, .param_count = MIXER_PARAM_COUNT, .describe = describe, MIXER_FITTED_MEMBERS

const ModelKind tsmixer_kind = {
    .name = "tsmixer",
    .summary = "A neural network that mixes along time and across an item's fields (TSMixer).",
    .uses = MIXER_USES,
    .cost = tsmixer_cost,
    .fit = tsmixer_fit,
    SHARED_BY_MIXERS,
};

const ModelKind air_kind = {
    .name = "air",
    .summary =
        "TSMixer in which documents set how strongly each path is used (Adaptive Information Routing).",
    .uses = MIXER_USES | USES_DOCUMENTS,
    .cost = air_cost,
    .fit = air_fit,
    SHARED_BY_MIXERS,
};
