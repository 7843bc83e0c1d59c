#include "core/models/outcome/networks.h"

#include "core/models/outcome/committee.h"
#include "core/models/outcome/params.h"

static CaseDesign asked_design(CaseRole role, const OutcomeShape *shape)
{
    return (CaseDesign){.role = role,
                        .cell = (SequenceCell)outcome_param_or(shape, OUTCOME_ENCODER, SEQUENCE_GRU),
                        .pooling = (SequencePooling)outcome_param_or(shape, OUTCOME_POOLING, POOL_ATTENTION)};
}

static bool fit(CaseRole role, const OutcomeTask *task, Committee *committee, float *held_out, GError **error)
{
    return committee_fit(committee, asked_design(role, &task->shape), task, error) &&
           committee_run(committee, task->cases, task->folds, task->work.crew, held_out, error);
}

static FitCost encoder_cost(const OutcomeShape *shape)
{
    return committee_cost(asked_design(CASE_ENCODER, shape), shape);
}

static bool encoder_fit(const OutcomeTask *task, void *model, float *held_out, GError **error)
{
    return fit(CASE_ENCODER, task, model, held_out, error);
}

static FitCost stepwise_cost(const OutcomeShape *shape)
{
    return committee_cost(asked_design(CASE_STEPWISE, shape), shape);
}

static bool stepwise_fit(const OutcomeTask *task, void *model, float *held_out, GError **error)
{
    return fit(CASE_STEPWISE, task, model, held_out, error);
}

static bool predict(const void *model, const Cases *cases, Crew *crew, float *outputs, GError **error)
{
    return committee_run(model, cases, NULL, crew, outputs, error);
}

static json_t *report(const void *model)
{
    json_t *keys = json_object();
    committee_report(model, keys);
    return keys;
}

static void transfer(Archive *archive, void *model, size_t fields, size_t width)
{
    Committee *committee = model;
    committee_transfer(archive, committee, fields);
    archive_require(archive, committee->design.outputs == width);
}

const Learner encoder_learner = {.name = "encoder",
                                 .model_size = sizeof(Committee),
                                 .cost = encoder_cost,
                                 .fit = encoder_fit,
                                 .predict = predict,
                                 .report = report,
                                 .transfer = transfer,
                                 .clear = committee_clear};

const Learner stepwise_learner = {.name = "stepwise",
                                  .model_size = sizeof(Committee),
                                  .cost = stepwise_cost,
                                  .fit = stepwise_fit,
                                  .predict = predict,
                                  .report = report,
                                  .transfer = transfer,
                                  .clear = committee_clear};
