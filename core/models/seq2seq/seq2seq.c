#include "core/models/seq2seq/seq2seq.h"

#include "core/models/mixer/fitted.h"

enum { MOST_UNITS = 512, USUAL_UNITS = 32, MANY_UNITS = 64, MANY_VALUES = 100000 };
#define AMPLE_SECONDS 120

static const Param params[SEQ2SEQ_PARAM_COUNT] = {
    [SEQ2SEQ_ENCODER] = {"encoder", PARAM_CHOICE, 0, 0, sequence_cell_names,
                         "What reads the lookback. Default: gru."},
    [MIXER_HIDDEN] = {"hidden", PARAM_INTEGER, 1, MOST_UNITS, NULL,
                      "Units in the encoder and in the decoder. Default: 32, or 64 with much data and time."},
    [MIXER_DROPOUT] = {"dropout", PARAM_NUMBER, 0, 0.95, NULL,
                       "The share of units dropped while training. Default: 0.1."},
    MIXER_SHARED_PARAMS,
    [MIXER_CALENDAR] =
        {"calendar", PARAM_BOOLEAN, 0, 1, NULL,
         "Whether each step's place in the day, week, month and year is an input. Default: true."},
    [SEQ2SEQ_ATTENTION] = {"attention", PARAM_BOOLEAN, 0, 1, NULL,
                           "Whether the decoder attends to all the encoder's states. Default: true."},
};

static MixerPlan plan_of(const FitShape *shape)
{
    MixerPlan plan = mixer_plan_start(shape);
    Design *design = &plan.design;
    bool is_large = shape->steps >= MANY_VALUES && shape->seconds >= AMPLE_SECONDS;
    design->recurrent = true;
    design->cell = (SequenceCell)param_or(shape, SEQ2SEQ_ENCODER, SEQUENCE_GRU);
    design->attends = param_or(shape, SEQ2SEQ_ATTENTION, true) != 0;
    design->calendar = param_or(shape, MIXER_CALENDAR, true) != 0;
    design->hidden = (size_t)param_or(shape, MIXER_HIDDEN, is_large ? MANY_UNITS : USUAL_UNITS);
    design->dropout = param_or(shape, MIXER_DROPOUT, 0.1);
    mixer_plan_fit_into_budget(&plan, shape);
    return plan;
}

static FitCost cost(const FitShape *shape)
{
    FitShape seasonal = mixer_shape_unread(shape);
    return plan_of(&seasonal).cost;
}

static bool fit(const FitTask *task, void *model, GError **error)
{
    return mixer_fit(task, plan_of(&task->shape), model, error);
}

static json_t *describe(const void *model)
{
    const Design *design = &((const Mixer *)model)->networks->design;
    json_t *values[SEQ2SEQ_PARAM_COUNT] = {[SEQ2SEQ_ENCODER] = json_string(sequence_cell_names[design->cell]),
                                           [SEQ2SEQ_ATTENTION] = json_boolean(design->attends)};
    mixer_describe_shared(model, values);
    return params_object(params, values, SEQ2SEQ_PARAM_COUNT);
}

const ModelKind seq2seq_kind = {
    .name = "seq2seq",
    .summary = "A recurrent or convolutional encoder with a recurrent decoder that reads known covariates.",
    .params = params,
    .param_count = SEQ2SEQ_PARAM_COUNT,
    .uses = MIXER_USES,
    .cost = cost,
    .fit = fit,
    .describe = describe,
    MIXER_FITTED_MEMBERS,
};
