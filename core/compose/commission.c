#include "core/compose/commission.h"

#include "core/compose/kinds.h"
#include "core/compose/outcome/runs.h"
#include "core/compose/outcome/training.h"
#include "core/compose/training/trial.h"

static bool run(void *context, size_t index G_GNUC_UNUSED, const Work *work, GError **error)
{
    Commission *commission = context;
    const Spec *spec = commission->materials.spec;
    const Snapshot *snapshot = commission->materials.snapshot;
    if (commission->folds)
        commission->report = train_trial(spec, snapshot, commission->folds, work, error);
    else
        train(spec, snapshot, commission->active, work, &commission->trained, error);
    commission->out_of_time = work_signal(work) == WORK_OUT_OF_TIME;
    return commission->report || commission->trained.version;
}

/* Which may be NULL. */
static void transfer_version(Archive *archive, Version **version)
{
    g_autoptr(GBytes) bytes = *version ? version_save(*version, NULL) : NULL;
    archive_bytes(archive, &bytes);
    if (archive->loading && bytes)
        *version = version_load(bytes, NULL);
    archive_require(archive, !bytes == !*version);
}

static void transfer_input(Archive *archive, void *context, size_t index G_GNUC_UNUSED)
{
    Commission *commission = context;
    Version *active = (Version *)commission->active;
    archive_size(archive, &commission->folds, TRIAL_MAX_FOLDS);
    transfer_version(archive, &active);
    if (archive->loading)
        commission->active = commission->own_active = active;
    materials_transfer(archive, &commission->materials);
}

static void transfer_result(Archive *archive, void *context, size_t index G_GNUC_UNUSED)
{
    Commission *commission = context;
    Trained *trained = &commission->trained;
    archive_bool(archive, &commission->out_of_time);
    if (commission->folds) {
        archive_json(archive, &commission->report);
        archive_require(archive, json_is_object(commission->report));
        return;
    }
    transfer_version(archive, &trained->version);
    archive_bool(archive, &trained->promote);
    archive_string(archive, &trained->reason);
    archive_require(archive, trained->version && trained->reason);
}

void commission_clear(Commission *commission)
{
    trained_clear(&commission->trained);
    json_decref(commission->report);
    version_unref(commission->own_active);
    materials_clear(&commission->materials);
}

static void clear(void *context)
{
    commission_clear(context);
}

static const PartType commission_type = {.name = "commission",
                                         .context_size = sizeof(Commission),
                                         .run = run,
                                         .transfer_input = transfer_input,
                                         .transfer_result = transfer_result,
                                         .clear = clear};

PartSet commission_parts(Commission *commission)
{
    return (PartSet){&commission_type, commission, {1, {1}}};
}

static const PartType *find_type(const char *name)
{
    const PartType *const own[] = {&commission_type, &fold_parts, &outcome_fold_parts, &learner_parts};
    for (size_t k = 0; k < G_N_ELEMENTS(own); k++)
        if (g_str_equal(own[k]->name, name))
            return own[k];
    for (size_t k = 0; k < model_kind_count; k++)
        if (model_kinds[k]->parts && g_str_equal(model_kinds[k]->parts->name, name))
            return model_kinds[k]->parts;
    return NULL;
}

GBytes *commission_perform(GBytes *input, size_t index, const Work *work)
{
    return part_perform(find_type, input, index, work);
}
