#include "core/models/mixer/mixer.h"

#include "core/models/mixer/fitted.h"

static FitCost cost(const FitShape *shape)
{
    FitShape seasonal = mixer_shape_unread(shape);
    return mixer_plan(&seasonal, false).cost;
}

static bool fit(const FitTask *task, void *model, GError **error)
{
    return mixer_fit(task, mixer_plan(&task->shape, false), model, error);
}

static json_t *describe(const void *model)
{
    const Mixer *mixer = model;
    json_t *values[MIXER_PARAM_COUNT] = {[MIXER_BLOCKS] =
                                             json_integer((json_int_t)mixer->networks->design.blocks)};
    mixer_describe_shared(mixer, values);
    return params_object(mixer_params, values, MIXER_PARAM_COUNT);
}

const ModelKind tsmixer_kind = {
    .name = "tsmixer",
    .summary = "A neural network that mixes along time and across an item's fields (TSMixer).",
    .params = mixer_params,
    .param_count = MIXER_PARAM_COUNT,
    .uses = MIXER_USES,
    .cost = cost,
    .fit = fit,
    .describe = describe,
    MIXER_FITTED_MEMBERS,
};
